"""Marketplaces jointly train a detector of forged merchant documents without sharing one."""

from typing import TYPE_CHECKING

from kanhe._base.exports import lazy

if TYPE_CHECKING:
    from kanhe._base.errors import KanheError as KanheError
    from kanhe.assessment.assessor import Assessor as Assessor
    from kanhe.assessment.assessor import assess as assess
    from kanhe.assessment.export import export as export
    from kanhe.assessment.policy import Policy as Policy
    from kanhe.assessment.result import Assessment as Assessment
    from kanhe.documents.manifest import read_manifest as read_manifest
    from kanhe.documents.submission import Declared as Declared
    from kanhe.synth.dataset import synthesise as synthesise
    from kanhe.training.budget import Budget as Budget
    from kanhe.training.calibrating import calibrate as calibrate
    from kanhe.training.demo import demo as demo
    from kanhe.training.evaluation import evaluate as evaluate
    from kanhe.training.gain import report as report
    from kanhe.training.joining import join as join
    from kanhe.training.plans import make_plan as make_plan
    from kanhe.training.runs import train as train
    from kanhe.training.simulation import simulate as simulate
    from kanhe.training.torch_learner import TorchLearner as TorchLearner
    from kanhe.training.torch_learner import initialise as initialise

_MODULES = {
    "KanheError": "._base.errors",
    "Assessment": ".assessment.result",
    "Declared": ".documents.submission",
    "Policy": ".assessment.policy",
    "Budget": ".training.budget",
    "calibrate": ".training.calibrating",
    "report": ".training.gain",
    "demo": ".training.demo",
    "evaluate": ".training.evaluation",
    "export": ".assessment.export",
    "join": ".training.joining",
    "make_plan": ".training.plans",
    "simulate": ".training.simulation",
    "train": ".training.runs",
    "read_manifest": ".documents.manifest",
    "synthesise": ".synth.dataset",
    **dict.fromkeys(("Assessor", "assess"), ".assessment.assessor"),
    **dict.fromkeys(("TorchLearner", "initialise"), ".training.torch_learner"),
}
__all__ = sorted(_MODULES)
__getattr__ = lazy(__name__, _MODULES)
