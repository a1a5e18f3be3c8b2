"""Federated training of any model that can be written as one flat vector."""

from typing import TYPE_CHECKING

from kanhe._base.exports import lazy

if TYPE_CHECKING:
    from kanhe.federation.coordinator.server import run_coordinator as run_coordinator
    from kanhe.federation.job.audit import audit as audit
    from kanhe.federation.job.identity import Identity as Identity
    from kanhe.federation.job.identity import load_member as load_member
    from kanhe.federation.job.jobfile import load_job as load_job
    from kanhe.federation.job.jobfile import new_job as new_job
    from kanhe.federation.job.jobfile import save_job as save_job
    from kanhe.federation.learner import Gradient as Gradient
    from kanhe.federation.learner import Learner as Learner
    from kanhe.federation.learner import Outcome as Outcome
    from kanhe.federation.learner import Validation as Validation
    from kanhe.federation.learner import describe_model as describe_model
    from kanhe.federation.party.client import run_party as run_party
    from kanhe.federation.privacy.accounting import with_privacy as with_privacy
    from kanhe.federation.simulation import run_locally as run_locally
    from kanhe.protocol.job import Aggregation as Aggregation
    from kanhe.protocol.job import Hardware as Hardware
    from kanhe.protocol.job import Optimiser as Optimiser
    from kanhe.protocol.job import Plan as Plan
    from kanhe.protocol.job import Stop as Stop
    from kanhe.protocol.job import Timing as Timing

_MODULES = {
    "audit": ".job.audit",
    "run_coordinator": ".coordinator.server",
    "run_locally": ".simulation",
    "run_party": ".party.client",
    "with_privacy": ".privacy.accounting",
    **dict.fromkeys(("Identity", "load_member"), ".job.identity"),
    **dict.fromkeys(("load_job", "new_job", "save_job"), ".job.jobfile"),
    **dict.fromkeys(("Gradient", "Learner", "Outcome", "Validation", "describe_model"), ".learner"),
    **dict.fromkeys(
        ("Aggregation", "Hardware", "Optimiser", "Plan", "Stop", "Timing"), "kanhe.protocol.job"
    ),
}
__all__ = sorted(_MODULES)
__getattr__, __dir__ = lazy(__name__, _MODULES)
