"""Ways of fusing, each modality alone, and two baselines, over five seeds.

All share the edit detector of `--model`. A seed changes the fusion's start and its batches.
"""

import argparse
from pathlib import Path

import numpy as np
import torch
from msgspec.structs import replace
from scipy import stats
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import roc_auc_score

import kanhe
from kanhe.assessment.pipeline import LoadedModel, ScoringPipeline
from kanhe.evaluation.scoring import score
from kanhe.features.text import text_features
from kanhe.federation.party.trainer import train_alone
from kanhe.model.file import ModelFile
from kanhe.model.inputs import Inputs, batch, group_maximum
from kanhe.model.scorer import load_network
from kanhe.training.config.settings import Settings
from kanhe.training.data.dataset import Examples
from kanhe.training.data.variants import Variants
from kanhe.training.learners.initialisation import initial_model
from kanhe.training.learners.risk_learner import RiskLearner
from kanhe.training.train import LabelledManifest, prepare

SEEDS = range(5)
NETWORKS = {
    "Tensor fusion": ("tensor", Inputs._fields),
    "Low-rank fusion": ("low_rank", Inputs._fields),
    "Concatenation": ("concatenation", Inputs._fields),
    **{f"{each.capitalize()} alone": ("concatenation", [each]) for each in Inputs._fields},
}


def test_inputs(model, submissions):
    features, sizes = [], []
    with ScoringPipeline() as pipeline:
        for extracted, (scores,), _ in pipeline.score_all(submissions, [LoadedModel(model)]):
            sizes.append(len(extracted.documents))
            parts = zip(extracted.documents, scores.detections, extracted.structured, strict=True)
            features += [
                (detections.visual, text_features(document.transcript), row)
                for document, detections, row in parts
            ]
    return batch(features, torch.device("cpu")), sizes


def learner_of(examples, detector, seed, fusion, kept=Inputs._fields):
    plan = kanhe.make_plan(detector_rounds=0, seed=seed, fusion=fusion)
    initial = initial_model(replace(Settings.of(plan), batch_size=144))
    initial.network.detector = detector
    terms = initial.network.terms
    initial.network.terms = lambda given: terms(
        Inputs(*(each * (name in kept) for name, each in given._asdict().items()))
    )
    learner = RiskLearner(examples, initial, plan.optimiser)
    return learner, replace(plan, model=learner.model)


def boosted(examples, model, detector, seed, inputs):
    """It learns from the same draws as the networks."""
    learner, _ = learner_of(examples, detector, seed, "tensor")
    variants = Variants(detector, model.detector_digest)
    draws = [each for step in range(30) for each in learner.batches.at(step)]
    table = [np.max([variants.features(each)[2] for each in draw.variants], 0) for draw in draws]
    trees = HistGradientBoostingClassifier(max_depth=3, max_features=0.7, random_state=seed)
    trees.fit(table, [each.truth > 0 for each in draws])
    return torch.from_numpy(trees.decision_function(inputs.structured.numpy()))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("training", nargs="+", type=Path, help="manifests, which are pooled")
    parser.add_argument("--test", type=Path, required=True)
    parser.add_argument("--model", type=Path, required=True)
    options = parser.parse_args()
    model, submissions = ModelFile.load(options.model), kanhe.read_manifest(options.test)
    gathered = prepare([LabelledManifest.read(each) for each in options.training])
    examples = Examples([each for party in gathered for each in party.training])
    detector, (inputs, sizes) = load_network(model).detector, test_inputs(model, submissions)

    def row(name, scores):
        values = [roc_auc_score([each.label for each in submissions], one) for one in scores]
        reach = stats.t.ppf(0.975, len(values) - 1) * stats.sem(values) if len(values) > 1 else 0
        print(f"{name:<22}{np.mean(values):.3f} ± {reach:.3f}", flush=True)

    for name, how in NETWORKS.items():
        scores = []
        for seed in SEEDS:
            learner, plan = learner_of(examples, detector, seed, *how)
            logits = learner.load(train_alone(plan, learner).weights)(inputs).detach()
            scores.append(group_maximum(logits, sizes))
        row(name, scores)
    trees = (boosted(examples, model, detector, seed, inputs) for seed in SEEDS)
    row("Gradient boosting", [group_maximum(each, sizes) for each in trees])
    with kanhe.Assessor("none") as assessor:
        row("Checks alone", [score("test", submissions, assessor).check_scores])


if __name__ == "__main__":
    main()
