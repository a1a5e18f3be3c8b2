"""Marketplaces jointly train a detector of forged merchant documents without sharing one."""

from typing import TYPE_CHECKING

from kanhe._base.exports import lazy

if TYPE_CHECKING:
    from kanhe import plugins as plugins
    from kanhe._base.errors import KanheError as KanheError
    from kanhe.assessment.assessor import Assessor as Assessor
    from kanhe.assessment.assessor import assess as assess
    from kanhe.assessment.export import export as export
    from kanhe.assessment.policy import Policy as Policy
    from kanhe.assessment.result import Assessment as Assessment
    from kanhe.documents.manifest import read_manifest as read_manifest
    from kanhe.documents.submission import Declared as Declared
    from kanhe.evaluation.evaluation import evaluate as evaluate
    from kanhe.reports.demo import demo as demo
    from kanhe.reports.gain import report as report
    from kanhe.synth.dataset import synthesise as synthesise
    from kanhe.training.budget import Budget as Budget
    from kanhe.training.calibrate import calibrate as calibrate
    from kanhe.training.join import join as join
    from kanhe.training.learners.torch_learner import TorchLearner as TorchLearner
    from kanhe.training.learners.torch_learner import initialise as initialise
    from kanhe.training.plans import make_plan as make_plan
    from kanhe.training.simulate import simulate as simulate
    from kanhe.training.train import train as train

_MODULES = {
    "KanheError": "._base.errors",
    "Assessment": ".assessment.result",
    "Declared": ".documents.submission",
    "Policy": ".assessment.policy",
    "Budget": ".training.budget",
    "calibrate": ".training.calibrate",
    "report": ".reports.gain",
    "demo": ".reports.demo",
    "evaluate": ".evaluation.evaluation",
    "export": ".assessment.export",
    "join": ".training.join",
    "make_plan": ".training.plans",
    "simulate": ".training.simulate",
    "train": ".training.train",
    "read_manifest": ".documents.manifest",
    "synthesise": ".synth.dataset",
    **dict.fromkeys(("Assessor", "assess"), ".assessment.assessor"),
    **dict.fromkeys(("TorchLearner", "initialise"), ".training.learners.torch_learner"),
}
__all__ = sorted(_MODULES)
__getattr__, __dir__ = lazy(__name__, _MODULES, ["plugins"])
