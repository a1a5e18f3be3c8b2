"""Metrics, breakdowns, and the comparison with an existing score."""

import numpy as np
import pytest
from sklearn import metrics

import kanhe
from kanhe.evaluation.breakdowns import existing_scores
from kanhe.evaluation.metrics import Resamples, measures
from tests import commands
from tests.manifests import rewritten


def test_the_measures_are_scikit_learn_s_under_ties_and_weights():
    generator = np.random.default_rng(0)
    forged = generator.random(300) < 0.2
    scores, resamples = generator.normal(forged).round(1), Resamples(np.arange(300) // 3, forged)
    for ours, weights in list(zip(measures(forged, scores, resamples), resamples, strict=True))[:5]:
        false, true, _ = metrics.roc_curve(
            forged, scores, sample_weight=weights, drop_intermediate=False
        )
        precise = metrics.average_precision_score(forged, scores, sample_weight=weights)
        recalls = [true[false <= each].max() for each in (0.01, 0.05)]
        assert ours == pytest.approx([metrics.auc(false, true), precise, *recalls])
        assert (weights.reshape(-1, 3) == weights[::3, None]).all()


def test_an_existing_score_and_breakdowns(small_demo, model, tmp_path):
    test = small_demo / "data/test/manifest.csv"
    perfect = {"Old Score": lambda row: "87,5%" if row["submission_label"] == "1" else "0.5"}
    manifest = rewritten(test, tmp_path / "m.csv", **perfect)
    result = kanhe.evaluate(manifest, model=model, existing_score="old score", by=["Forgery"])
    assert result.existing_score.roc_auc == 1 and result.gain_over_existing[1] <= 0
    borrowed = result.by["forgery"]["borrowed"]
    assert borrowed.against_all_genuine and borrowed.checks_alone.roc_auc == 1
    assert result.by["forgery"]["none"].model is None
    kinds = result.by["kind"]
    assert kinds["business_licence"].forged + kinds["id_card_front"].forged == result.forged
    words = (
        "evaluate",
        manifest,
        "--model",
        model,
        "--existing-score",
        "Old Score",
        "--by",
        "forgery",
    )
    said = commands.kanhe(*words).stdout
    assert "Existing score" in said and "borrowed" in said
    for column, message in (("absent", "no row has a value"), ("forgery", "is not a number")):
        with pytest.raises(kanhe.KanheError, match=message):
            kanhe.evaluate(manifest, model=model, existing_score=column)


def scores_of(tmp_path, *rows):
    lines = [f'{name},{number}.jpg,"{cell}"' for number, (name, cell) in enumerate(rows)]
    (tmp_path / "m.csv").write_text("\n".join(["submission,file,score", *lines]))
    return existing_scores(kanhe.read_manifest(tmp_path / "m.csv"), "score")


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (("1,250", "980.5", "n/a"), (1250, 980.5, -np.inf)),
        (("1,250", "1,250,000", "NULL"), (1250, 1250000, -np.inf)),
        (("1,250", "0,98", "2.500"), (1.25, 0.98, 2500)),
        (("1.250", "980", "1 250"), (1.25, 980, 1250)),
        (("８７％", "-1e-3", ".5"), (0.87, -0.001, 0.5)),
    ],
)
def test_a_comma_in_a_score_means_what_its_column_shows(tmp_path, cells, expected):
    assert tuple(scores_of(tmp_path, *enumerate(cells)).values()) == expected


def test_a_submission_s_highest_score_counts_and_a_doubtful_one_is_refused(tmp_path):
    assert scores_of(tmp_path, ("a", "0.1"), ("a", "n/a"), ("a", "0.9"), ("a", "0.2")) == {"a": 0.9}
    for cell, cause in (("1,250", "decimal comma or a thousands"), ("inf", "is not a number")):
        with pytest.raises(kanhe.KanheError, match=cause):
            scores_of(tmp_path, ("a", "980"), ("b", cell))
