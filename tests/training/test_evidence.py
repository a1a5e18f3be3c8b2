"""Evaluating, calibrating, and the report on what federating gained."""

import csv
import stat

import numpy as np
import pytest
from sklearn import metrics

import kanhe
from kanhe.evaluation.breakdowns import existing_scores
from kanhe.evaluation.metrics import Resamples, measures
from kanhe.federation import Optimiser
from kanhe.model.file import ModelFile
from kanhe.training.learners.risk_learner import RiskLearner
from tests import commands


def rewritten(manifest, path, **columns):
    """A copy, in which each of `columns` is a function of the row."""
    with manifest.open(encoding="utf-8") as file:
        rows = [row | {"file": manifest.parent / row["file"]} for row in csv.DictReader(file)]
    rows = [row | {name: cell(row) for name, cell in columns.items()} for row in rows]
    with path.open("w", encoding="utf-8") as file:
        (writer := csv.DictWriter(file, rows[0])).writeheader()
        writer.writerows(rows)
    return path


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


@pytest.mark.slow
def test_a_calibrated_model_reviews_what_its_budget_allows(small_demo, model, tmp_path):
    test, out = small_demo / "data/test/manifest.csv", tmp_path / "local"
    genuine = [each for each in kanhe.read_manifest(test) if not each.label]

    def results(base_rate, budget):
        kanhe.calibrate(
            test, model=model, out=out, base_rate=base_rate, review_budget=budget, unseen=True
        )
        with kanhe.Assessor(out, policy=kanhe.Policy(trust_synthetic_model=True)) as assessor:
            found = list(assessor.assess_all(genuine))
        return np.mean([each.risk for each in found]), np.mean(
            [each.decision == "review" for each in found]
        )

    (low_risk, few), (high_risk, many) = results(0.002, 0.1), results(0.1, 0.7)
    assert low_risk < 0.01 < high_risk and few <= 0.2 and many >= 0.5
    local, shared = ModelFile.load(out), ModelFile.load(model)
    assert (local.card.calibrated_from, local.detector_digest) == (
        shared.digest,
        shared.detector_digest,
    )
    words = (
        "calibrate",
        test,
        "--model",
        model,
        "--out",
        out,
        "--review-budget",
        0.1,
        "--base-rate",
    )
    assert "such as 0.02 for 2%" in commands.the_error(commands.kanhe(*words, 2, status=2))
    assert "nothing is held out" in commands.the_error(commands.kanhe(*words, 0.02, status=1))


def test_a_report_says_so_when_federating_gained_nothing(manifests, model, tmp_path, chromium):
    out = tmp_path / "report.html"
    done = commands.kanhe("report", manifests[0], "--model", model, "--alone", model, "--out", out)
    assert "did not measurably help" in done.stdout and stat.S_IMODE(out.stat().st_mode) == 0o600
    page, requests = chromium.new_page(viewport={"width": 420, "height": 800}), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(out.as_uri())
    assert page.locator("#verdict").inner_text() == "Federating did not measurably help"
    assert "+0.000 to +0.000" in page.locator("#results").inner_text()
    assert "m-party" not in page.content() and requests == [out.as_uri()]
    assert page.evaluate("document.documentElement.scrollWidth") <= 420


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


@pytest.mark.slow
def test_the_report_s_own_model_takes_as_many_steps_as_the_job(manifests, tmp_path, monkeypatch):
    steps, gradient = [], RiskLearner.gradient
    plan = {"rounds": 2, "detector_rounds": 0, "optimiser": Optimiser(local_steps=5)}
    shared = kanhe.train(manifests[1], out=tmp_path / "m", **plan).path
    monkeypatch.setattr(
        RiskLearner, "gradient", lambda *given: steps.append(given[2]) or gradient(*given)
    )
    kanhe.report(manifests[0], model=shared, out=tmp_path / "report.html")
    assert steps == list(range(10))
