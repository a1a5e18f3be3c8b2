"""Kanhe's own model in a federation of real processes."""

import msgspec
import numpy as np
import pytest

import kanhe
from kanhe._base.errors import InputError
from kanhe._base.progress import silent
from kanhe.federation.course import train_alone
from kanhe.model.file import ModelFile
from kanhe.training.risk_learner import RiskLearner, Settings
from kanhe.training.runs import prepare

ROUNDS = 12


@pytest.fixture(scope="module")
def federated(manifests, tmp_path_factory):
    folder = tmp_path_factory.mktemp("federated")
    kanhe.simulate(manifests, out=folder / "model", rounds=ROUNDS, state=folder / "state")
    return folder


def test_equals_pooled_training_on_the_same_batches(federated, manifests, tmp_path):
    plan = kanhe.make_plan(rounds=ROUNDS)
    parties = [
        RiskLearner(each, Settings.of(plan)) for each in prepare(manifests, tmp_path / "x", silent)
    ]
    assert len({party.loss(party.batch_at(0))[1] for party in parties}) > 1, "weights must differ"
    pooled = RiskLearner(parties[0]._examples, Settings.of(plan))
    pooled.batch_at = lambda step: [each for party in parties for each in party.batch_at(step)]
    expected = pooled.tensors(train_alone(plan, pooled).weights)
    actual, initial = (
        ModelFile.load(federated / "model").tensors,
        parties[0].tensors(pooled.initial_weights()),
    )
    for name, tensor in actual.items():
        np.testing.assert_allclose(tensor, expected[name], rtol=0, atol=1e-5, err_msg=name)
        assert np.abs(tensor - initial[name]).max() > 1e-3, f"{name} was not trained"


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
        *generator.integers(header - 8, size=150),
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
