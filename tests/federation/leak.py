"""What a gradient gives away. Run it with `python -m tests.federation.leak`.

In a linear layer, a row of the weight's gradient divided by that row's bias gradient is the input.
So a single example's gradient holds its features exactly.
"""

import json
import os
import tempfile
from pathlib import Path

import numpy as np
import torch

import kanhe
from kanhe.features.text import text_features
from kanhe.federation import Aggregation
from kanhe.federation.simulation import LocalFederation, local_job
from kanhe.model.network import RiskNetwork
from kanhe.protocol.job import Plan, Stop
from kanhe.training.train import LabelledManifest, prepare

LAYER = "0"


def learner(manifest):
    """It sends the gradient of one document for the layer that takes the text features."""
    (examples,) = prepare([LabelledManifest.read(manifest)])
    text = torch.from_numpy(text_features(examples.training[0].documents[0].transcript()))
    encoder = kanhe.initialise(RiskNetwork().text, 0)
    victim = kanhe.TorchLearner(encoder, lambda module, _: (module(text).square().sum(), 1))
    victim.features = text.numpy()
    return victim


def best_match(data, features):
    """Tries every byte offset for a run of float32 numbers in proportion to `features`.

    Returns the highest cosine between such a run and the features. 1 is perfect recovery.
    """
    unit, best = torch.from_numpy(features / np.linalg.norm(features)).double(), 0.0
    for offset in range(4):
        with np.errstate(invalid="ignore"):
            numbers = np.frombuffer(data, np.float32, (len(data) - offset) // 4, offset).astype(
                float
            )
        for part in (
            torch.from_numpy(numbers).nan_to_num(0, 0, 0).unfold(0, len(unit), 1).split(1 << 16)
        ):
            best = max(best, float((part @ unit / part.norm(dim=1)).abs().nan_to_num(0).max()))
    return best


def demonstrate(manifests, folder, protection):
    victim = learner(manifests[0])
    features = victim.features
    gradient = victim.gradient(victim.initial_weights(), 0).vector
    weight, bias = (victim.tensors(gradient)[f"{LAYER}.{name}"] for name in ("weight", "bias"))
    row = np.abs(bias).argmax()
    bounds = Aggregation(clip_norm=100.0, max_weight=2.0)
    job = local_job(
        Plan(victim.model, stop=Stop(1)), 3, folder, protection=protection, aggregation=bounds
    )
    (folder / "taps").mkdir()
    with LocalFederation(
        job, folder, "tests.federation.leak:learner", list(map(str, manifests))
    ) as run:
        run.start("coordinator", "tests.federation.taps:coordinator")
        for role in ("enclave", *job.names):
            run.start(role)
        run.wait()
    transcript = b"".join(path.read_bytes() for path in (folder / "taps").iterdir())
    as_integers = [
        np.frombuffer(transcript, np.int32, len(transcript) // 4 - 1, i) for i in range(4)
    ]
    readings = transcript + np.concatenate(as_integers).astype(np.float32).tobytes()
    # The same search on random bytes shows what chance alone achieves.
    noise = (
        np.random.default_rng(0).integers(-(2**31), 2**31, len(readings) // 4).astype(np.float32)
    )
    return {
        "error_from_plain_gradient": float(np.abs(weight[row] / bias[row] - features).max()),
        "match_in_plain_gradient": best_match(gradient.tobytes(), features),
        "match_in_transcript": best_match(readings, features),
        "match_in_random_numbers": best_match(noise.tobytes(), features),
        "transcript_bytes": len(transcript),
    }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ |= {
            "PYTHONPATH": str(Path(__file__).parents[2]),
            "KANHE_HOME": f"{scratch}/home",
        }
        data = kanhe.synthesise(scratch, submissions=3)
        for protection in ("simulated", "masked"):
            Path(scratch, protection).mkdir()
            print(
                json.dumps(
                    {protection: demonstrate(data.parties, Path(scratch, protection), protection)}
                )
            )
