import subprocess
import sys

import safetensors.torch
import torch
from sklearn.datasets import load_digits

from examples.digits import learner
from tests.conftest import ROOT


def test_someone_else_s_model_in_under_30_lines(tmp_path):
    script = ROOT / "examples/digits.py"
    assert len(script.read_text().splitlines()) < 30
    done = subprocess.run(
        [sys.executable, script], cwd=tmp_path, check=True, capture_output=True, text=True
    )
    model, digits = learner("0").module, load_digits()
    model.load_state_dict(safetensors.torch.load((tmp_path / done.stdout.strip()).read_bytes()))
    guesses = model(torch.tensor(digits.data[1500:] / 16).float()).argmax(1)
    assert (guesses.numpy() == digits.target[1500:]).mean() > 0.85
