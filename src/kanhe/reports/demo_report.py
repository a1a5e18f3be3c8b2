"""The demo's report: one HTML page that loads nothing."""

import base64
import io
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image
from sklearn import metrics

from kanhe.assessment.result import Assessment
from kanhe.documents.manifest import read_manifest
from kanhe.documents.submission import Submission
from kanhe.evaluation.evaluation import Evaluation
from kanhe.evaluation.metrics import roc_points
from kanhe.evaluation.scoring import Scored
from kanhe.federation.job.ledger import Ledger
from kanhe.model.file import Card
from kanhe.protocol.channel import payload_size
from kanhe.protocol.job import Job
from kanhe.reports.charts import Chart, curve, round_ceiling
from kanhe.reports.html import render_page

_DESCRIPTIONS = {
    "none": "Honest",
    "retyped": "A field retyped",
    "portrait": "Portrait swapped",
    "seal": "Seal pasted",
    "borrowed": "ID card borrowed",
    "wrong_paper": "Paper wrong for its year",
    "wrong_ink": "Seal ink wrong for its code",
}


class ComparedModel(NamedTuple):
    name: str
    scored: Scored
    evaluation: Evaluation


class CoordinatorView(NamedTuple):
    job: Job
    ledger: Ledger
    ciphertext: bytes
    model_digests: dict[str, str]


def render(
    models_compared: Sequence[ComparedModel],
    card: Card,
    view: CoordinatorView,
    manifests: Sequence[Path],
) -> bytes:
    """`models_compared` has the federation's, the parties' in order, and the base model."""
    _, *alone, base = models_compared
    test = models_compared[0].scored
    kinds = np.array([each.columns["forgery"] for each in test.submissions])
    forgeries = [kind for kind in _DESCRIPTIONS if kind != "none" and kind in kinds]
    scores = {each.name: each.scored.scores for each in models_compared} | {
        "Checks alone": test.check_scores
    }
    met = [Counter(each.columns["forgery"] for each in read_manifest(path)) for path in manifests]

    def auc_on(kind: str, values: np.ndarray) -> float:
        chosen = np.isin(kinds, (kind, "none"))
        return float(metrics.roc_auc_score(test.forged[chosen], values[chosen]))

    return render_page(
        "demo.html",
        federation=models_compared[0].evaluation,
        base=base.evaluation,
        mean_alone=np.mean([each.evaluation.roc_auc for each in alone]),
        rankings={each.name: each.evaluation for each in models_compared}
        | {"Checks alone": models_compared[0].evaluation.checks_alone},
        met={each.name: counts for each, counts in zip(alone, met, strict=True)},
        by_forgery={
            name: {kind: auc_on(kind, each) for kind in forgeries} for name, each in scores.items()
        },
        forgeries=forgeries,
        stories=_DESCRIPTIONS,
        charts=[_loss_chart(card), *_ranking_charts(test.forged, scores)],
        samples=list(_samples(test)),
        card=card,
        view=view,
        sealed_bytes=payload_size(view.job, closing=False),
    )


def _loss_chart(card: Card) -> Chart:
    rounds, held_out = len(card.training_loss), card.validation_loss
    first = card.plan.optimiser.first_rounds
    curves = [
        curve("Edit detector", "s4", range(first), card.training_loss[:first]),
        curve("Fusion", "faint", range(first, rounds), card.training_loss[first:]),
        curve("Held-out merchants", "s0", (n for n, _ in held_out), (loss for _, loss in held_out)),
    ]
    curves = [each for each in curves if each.points]
    top = round_ceiling(y for each in curves for _, y in each.points)
    return Chart("Loss by round", "Round", "Loss, over all parties", curves, rounds, top)


def _ranking_charts(forged: np.ndarray, scores: dict[str, np.ndarray]) -> list[Chart]:
    roc, precision_recall = [], []
    for index, (name, values) in enumerate(scores.items()):
        roc.append(curve(name, f"s{index}", *roc_points(forged, values)))
        precision, recall, _ = metrics.precision_recall_curve(forged, values)
        steps = np.repeat(recall, 2)[1:], np.repeat(precision, 2)[:-1]
        precision_recall.append(curve(name, f"s{index}", *steps))
    return [
        Chart("ROC", "Honest merchants flagged", "Forgeries caught", roc),
        Chart(
            "Precision and recall", "Forgeries caught", "Flagged that are forged", precision_recall
        ),
    ]


def _samples(test: Scored) -> Iterator[tuple[str, Assessment, list[str]]]:
    """The first test submission of each type in `_DESCRIPTIONS`, whatever its score."""
    for kind, story in _DESCRIPTIONS.items():
        for submission, assessment in zip(test.submissions, test.assessments, strict=True):
            if submission.columns["forgery"] == kind:
                yield story, assessment, _thumbnails(submission)
                break


def _thumbnails(submission: Submission) -> list[str]:
    encoded = []
    for upload in submission.uploads[:2]:
        with Image.open(upload.path) as picture:
            picture.thumbnail((520, 520))
            picture.save(file := io.BytesIO(), "JPEG", quality=80)
        encoded.append(base64.b64encode(file.getvalue()).decode())
    return encoded
