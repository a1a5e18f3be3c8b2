"""The code that builds the base model, with kanhe's own font in place of Debian's."""

import numpy as np
import pytest
import torch

from kanhe.assessment.rules import RULES
from kanhe.features.practice.fonts import Face
from kanhe.features.structured import FINDING_CODES, FINDING_VALUE, STRUCTURED_FEATURES
from kanhe.features.text import TEXT_FEATURES
from kanhe.model.detections import VISUAL_FEATURES
from kanhe.model.file import ModelFile
from kanhe.model.inputs import Inputs
from kanhe.model.scorer import load_network
from pretraining import typefaces
from pretraining.capture import picture_of_form
from pretraining.export import model_file
from pretraining.initialisation import untrained_detector
from pretraining.samples import samples_of
from pretraining.trainer import Trainer


class Scan:
    """A rendered page in place of a scan."""

    def __init__(self, seed):
        rng = np.random.default_rng(seed)
        self._page = picture_of_form(typefaces.typeface_in("song", rng), None, rng).page

    def crop(self):
        return self._page


@pytest.fixture(scope="module")
def scans():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(typefaces, "_face", lambda name: Face())
        yield [Scan(seed) for seed in range(2)]


def test_samples_depend_on_the_step_alone(scans):
    first, other, again = (samples_of(step, scans) for step in (0, 1, 0))
    for one, same, different in zip(first, again, other, strict=True):
        assert np.array_equal(one.detector_input.pixels, same.detector_input.pixels)
        assert np.array_equal(one.marks, same.marks)
        assert not np.array_equal(one.detector_input.pixels, different.detector_input.pixels)
    assert {bool(each.ways) for each in first + other} == {True, False}


def test_a_resumed_run_gives_the_same_weights(scans, tmp_path):
    steps = [samples_of(step, scans)[:1] for step in range(4)]
    whole, resumed = Trainer(untrained_detector(), 4), Trainer(untrained_detector(), 4)
    for number, samples in enumerate(steps):
        if number == 2:
            whole.save(tmp_path / "checkpoint")
        whole.step(samples)
    resumed.resume(tmp_path / "checkpoint")
    for samples in steps[len(resumed.losses) :]:
        resumed.step(samples)
    assert whole.detector.head.weight.any()
    torch.testing.assert_close(
        resumed.detector.state_dict(), whole.detector.state_dict(), rtol=0, atol=0
    )


def test_only_high_findings_add_to_the_detectors_score():
    (trainer := Trainer(untrained_detector(), 1)).losses.append(1.0)
    network = load_network(ModelFile.parse(model_file(trainer).to_bytes(), "the model"))
    rows = STRUCTURED_FEATURES
    visual, text = torch.full((rows, VISUAL_FEATURES), -2.0), torch.ones(rows, TEXT_FEATURES)
    added = network(Inputs(visual, text, FINDING_VALUE * torch.eye(rows))) + 2
    raising = {
        code for codes, each in zip(FINDING_CODES, added, strict=True) for code in codes if each
    }
    assert {"credit_code_invalid", "holder_mismatch", "seal_missing"} <= raising
    assert {RULES[code].severity for code in raising} == {"high"}
    assert set(added.detach().numpy().round(4)) == {0, 4}
