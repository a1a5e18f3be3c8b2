"""Kanhe's own model in a federation of real processes."""

import msgspec
import numpy as np
import pytest

import kanhe
from kanhe._base.errors import InputError
from kanhe.federation.party.trainer import Trainer
from kanhe.model.file import ModelFile
from kanhe.training.data.dataset import Examples
from kanhe.training.plans import learner_for
from kanhe.training.train import LabelledManifest, prepare

ROUNDS = 6


@pytest.fixture(scope="module")
def federated(manifests, tmp_path_factory):
    folder = tmp_path_factory.mktemp("federated")
    kanhe.simulate(manifests, out=folder / "model", rounds=ROUNDS, state=folder / "state")
    return folder


def test_equals_pooled_training_on_the_same_batches(federated, manifests):
    plan = kanhe.make_plan(rounds=ROUNDS, synthetic=True)
    parties = [
        learner_for(plan, each) for each in prepare(list(map(LabelledManifest.read, manifests)))
    ]
    pooled = learner_for(plan, Examples())
    pooled.pool.detector_batch = lambda *how: [
        each for p in parties for each in p.pool.detector_batch(*how)
    ]
    pooled.batches.at = lambda step: [each for p in parties for each in p.batches.at(step)]
    actual, trainer = ModelFile.load(federated / "model").tensors, Trainer(plan, pooled)
    names = [
        pooled.tensor_name(name)
        for name, each in pooled.module.named_parameters()
        if each.requires_grad
    ]
    theirs = np.concatenate([actual[name].ravel() for name in names])
    moved, detector = theirs - trainer.weights, slice(pooled.detector_parameters)
    while not trainer.stop_reason:
        if len(trainer.history) == plan.optimiser.first_rounds:
            # Sums in another order differ in the last bit, which bfloat16 can round either way.
            error = np.linalg.norm((trainer.weights - theirs)[detector])
            assert error < 0.05 * np.linalg.norm(moved[detector])
            trainer.weights[detector] = theirs[detector]
        trainer.advance(*trainer.report(b""))
    np.testing.assert_allclose(trainer.weights, theirs, rtol=0, atol=1e-5)
    assert np.mean(np.abs(moved[detector.stop :]) > 1e-4) > 0.5


def test_every_party_writes_the_same_bytes(federated):
    files = [*federated.glob("state/party-*/model"), federated / "model"]
    assert len(files) == 4
    assert len({path.read_bytes() for path in files}) == 1


def test_the_same_inputs_give_the_same_weights(federated, model):
    first, second = ModelFile.load(federated / "model"), ModelFile.load(model)
    assert first.card.federated.job != second.card.federated.job
    assert all(
        np.array_equal(tensor, second.tensors[name]) for name, tensor in first.tensors.items()
    )


def test_continuing_from_an_earlier_model(manifests, model, tmp_path):
    earlier = ModelFile.load(model)
    card = kanhe.train(manifests[0], out=tmp_path / "later", rounds=1, start=model).card
    later = ModelFile.load(tmp_path / "later")
    assert card.plan.model.start != earlier.card.plan.model.start
    assert (
        max(np.abs(each - earlier.tensors[name]).max() for name, each in later.tensors.items())
        < 0.01
    )


def test_any_damage_to_a_model_file_is_noticed(model, tmp_path):
    data, generator = model.read_bytes(), np.random.default_rng(0)
    header = 8 + int.from_bytes(data[:8], "little")
    for place in [
        *generator.integers(header - 8, size=60),
        *generator.integers(header, len(data), 20),
    ]:
        (tmp_path / "m").write_bytes(data[:place] + bytes([data[place] ^ 1]) + data[place + 1 :])
        with pytest.raises(InputError, match="the model file"):
            ModelFile.load(tmp_path / "m")


def test_a_model_for_other_features_is_refused(model, tmp_path):
    loaded = ModelFile.load(model)
    other = ModelFile(msgspec.structs.replace(loaded.card, feature_version=99), loaded.tensors)
    (tmp_path / "m").write_bytes(other.to_bytes())
    with pytest.raises(InputError, match="needs feature version 99"):
        ModelFile.load(tmp_path / "m")
