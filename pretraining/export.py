"""Turning the trained edit detector into the base model's file."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from msgspec.structs import replace

from kanhe.assessment.pipeline import LoadedModel, ScoringPipeline
from kanhe.assessment.rules import RULES
from kanhe.documents.manifest import read_manifest
from kanhe.features import FEATURE_VERSION
from kanhe.features.structured import FINDING_CODES, FINDING_VALUE
from kanhe.model import calibration
from kanhe.model.calibration import Calibration, Predictions, Truth
from kanhe.model.file import Card, ModelFile, Pretraining
from kanhe.model.network import FINDING_COLUMNS, RiskNetwork, stored_name
from kanhe.protocol.job import Plan, Stop
from kanhe.training.config.defaults import MODEL_NAME
from kanhe.training.config.settings import Settings
from kanhe.training.learners.torch_learner import TorchLearner, initialise
from pretraining.initialisation import BACKBONE
from pretraining.samples import RENDERED, SCANS
from pretraining.trainer import Trainer

_SOURCES = (
    "Forms with invented content, rendered in Fandol, Noto CJK, LXGW WenKai and URW fonts",
    "Scanned receipts from JensWalter/my-receipts (CC0)",
    "Scanned receipts from softmatic/vision-data (CC BY 4.0, Softmatic GmbH)",
    f"The first layers of {BACKBONE} (Apache-2.0), which was trained on ImageNet",
)
_CALIBRATION = "Three numbers were fitted on real licences and edited copies. No weight saw them."
# Rendered pages have no findings to learn from. So this is set by hand.
_HIGH_FINDING_LOGIT = 4.0
_LOSSES_KEPT = 100


def model_file(trainer: Trainer) -> ModelFile:
    """With an untrained fusion, which adds nothing to the detector's score."""
    initialise(network := RiskNetwork(), seed=0)
    network.detector.load_state_dict(trainer.detector.state_dict())
    high = [
        all(code in RULES and RULES[code].severity == "high" for code in FINDING_CODES[column])
        for column in FINDING_COLUMNS
    ]
    with torch.no_grad():
        network.head.weight.zero_()
        network.findings.weight[0] = torch.tensor(high) * _HIGH_FINDING_LOGIT / FINDING_VALUE
    learner, steps = (
        TorchLearner(network, name=MODEL_NAME, settings=Settings().for_job()),
        trainer.steps,
    )
    losses = np.array_split(trainer.losses, min(steps, _LOSSES_KEPT))
    card = Card(
        1,
        FEATURE_VERSION,
        Calibration(),
        synthetic=False,
        plan=Plan(learner.model, stop=Stop(steps)),
        stop_reason="max_rounds",
        rounds=steps,
        training_loss=tuple(round(float(each.mean()), 3) for each in losses),
        validation_loss=(),
        federated=None,
        base=Pretraining(RENDERED * steps, SCANS * steps, _SOURCES, _CALIBRATION),
    )
    tensors = learner.tensors(learner.initial_weights())
    return ModelFile(card, {stored_name(name): each for name, each in tensors.items()})


def calibrated(model: ModelFile, manifests: Sequence[Path]) -> ModelFile:
    """Fit the risk and the edit threshold to the scores that assessing gives `manifests`."""
    submissions = [each for manifest in manifests for each in read_manifest(manifest)]
    with ScoringPipeline() as pipeline:
        scores = [each.scores[0] for each in pipeline.score_all(submissions, [LoadedModel(model)])]
    risks = np.array([max(each.risks) for each in scores])
    predictions = Predictions(
        np.array([int(bool(each.label)) for each in submissions]),
        np.log(risks / (1 - risks)),
        np.array([max(found.visual[0] for found in each.detections) for each in scores]),
        np.ones(len(scores)),
    )
    fitted = calibration.fit(calibration.histograms(predictions), calibration.ASSUMED_BASE_RATE)
    genuine = predictions.edit_logits[predictions.truth == Truth.GENUINE]
    threshold = round(float(np.quantile(genuine, 1 - calibration.FALSE_EDIT_RATE)), 1)
    card = replace(model.card, calibration=replace(fitted, edit_threshold=threshold))
    return ModelFile(card, model.tensors)
