"""The report on what federating gained."""

import stat

import pytest

import kanhe
from kanhe.federation import Optimiser
from kanhe.training.learners.risk_learner import RiskLearner
from tests import commands


def test_a_report_says_so_when_federating_gained_nothing(manifests, model, tmp_path, chromium):
    out = tmp_path / "report.html"
    done = commands.kanhe("report", manifests[0], "--model", model, "--alone", model, "--out", out)
    assert "did not measurably help" in done.stdout and stat.S_IMODE(out.stat().st_mode) == 0o600
    page, requests = chromium.new_page(viewport={"width": 420, "height": 800}), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(out.as_uri())
    assert page.locator("#conclusion").inner_text() == "Federating did not measurably help"
    assert "+0.000 to +0.000" in page.locator("#results").inner_text()
    assert "base model" in done.stdout and "base model" in page.locator("#base").inner_text()
    assert "m-party" not in page.content() and requests == [out.as_uri()]
    assert page.evaluate("document.documentElement.scrollWidth") <= 420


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
