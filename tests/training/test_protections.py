"""Kanhe's own model under each protection."""

import numpy as np
import pytest

import kanhe
from kanhe.model.base import base_model
from kanhe.model.file import ModelFile
from kanhe.training.data.dataset import Examples
from kanhe.training.plans import learner_for
from kanhe.training.train import LabelledManifest, prepare
from tests import commands
from tests.federation.leak import demonstrate


@pytest.mark.parametrize("protection", ["simulated", "masked"])
def test_a_plain_gradient_leaks_its_example_and_the_transcript_does_not(
    manifests, tmp_path, protection
):
    found = demonstrate(manifests, tmp_path, protection)
    assert found["error_from_plain_gradient"] < 1e-5 and found["match_in_plain_gradient"] > 0.9999
    assert found["transcript_bytes"] > 40_000
    assert found["match_in_transcript"] < found["match_in_random_numbers"] + 0.1 < 0.95


@pytest.mark.slow
def test_masked_gives_the_enclave_s_model(manifests, model, tmp_path):
    kanhe.simulate(manifests, out=tmp_path / "m", rounds=6, protection="masked")
    masked, enclave = ModelFile.load(tmp_path / "m"), ModelFile.load(model)
    assert masked.card.federated.protection == "masked"
    assert (
        max(np.abs(each - enclave.tensors[name]).max() for name, each in masked.tensors.items())
        < 2e-3
    )


@pytest.mark.slow
def test_the_model_file_records_the_budget_and_no_loss(manifests, tmp_path):
    done = commands.kanhe(
        "simulate", *manifests[1:], "--out", tmp_path / "m", "--rounds", 3, "--epsilon", 3
    )
    card = ModelFile.load(tmp_path / "m").card
    assert (card.plan.privacy.epsilon, card.plan.privacy.delta, card.synthetic) == (3, 1e-5, True)
    assert (card.training_loss, card.validation_loss) == ((), ())
    assert ModelFile.load(tmp_path / "m").detector_digest == base_model().detector_digest
    assert card.calibration.edit_threshold >= base_model().card.calibration.edit_threshold
    assert "after 3 rounds: the privacy budget was spent" in done.stdout


def test_under_privacy_a_merchant_s_gradient_owes_nothing_to_another_s_documents(manifests):
    plan = kanhe.make_plan(rounds=2, detector_rounds=1)
    (examples,) = prepare([LabelledManifest.read(manifests[0])], private=True)
    merchant = next(each.merchant for each in examples.training if not each.forged)
    own = [each for each in examples.training if each.merchant == merchant]
    crowd, alone = (
        learner_for(plan, Examples(own + rest))
        for rest in ([e for e in examples.training if e.merchant != merchant], [])
    )
    weights = crowd.initial_weights().copy()
    weights += np.random.default_rng(0).normal(0, 0.01, len(weights))
    for step in (0, 1):
        gradient = crowd.merchant_gradient(weights, 0, step)
        assert gradient.any() and np.array_equal(
            gradient, alone.merchant_gradient(weights, 0, step)
        )


def test_privacy_needs_merchants(manifests, tmp_path):
    (tmp_path / "m.csv").write_text("submission,file,label\ns1,a.jpg,0\n")
    with pytest.raises(
        kanhe.KanheError, match="differential privacy needs a merchant, and s1 has none"
    ):
        kanhe.simulate([tmp_path / "m.csv", manifests[0]], out=tmp_path / "m", rounds=2, epsilon=3)
