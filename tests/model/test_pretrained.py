"""The one download, from a hub of the test's own, and the weights that come of it."""

import hashlib
import http.server
import os
import threading

import numpy as np
import pytest
import safetensors.numpy
import torch
from torch.nn import functional

import kanhe
from kanhe.federation.learner import check_model
from kanhe.model.backbone import Backbone
from kanhe.model.file import ModelFile
from kanhe.training.data.dataset import Examples
from kanhe.training.plans import learner_for
from tests import commands

LAYERS = {
    ("conv1", "bn1"): (64, 3, 7, 7),
    ("layer1.0.conv1", "layer1.0.bn1"): (64, 64, 3, 3),
    ("layer1.0.conv2", "layer1.0.bn2"): (64, 64, 3, 3),
    ("layer2.0.conv1", "layer2.0.bn1"): (128, 64, 3, 3),
    ("layer2.0.conv2", "layer2.0.bn2"): (128, 128, 3, 3),
    ("layer2.0.downsample.0", "layer2.0.downsample.1"): (128, 64, 1, 1),
}
NORM = ("running_mean", "running_var", "weight", "bias")


def resnet(seed=0):
    generator, tensors = np.random.default_rng(seed), {}
    for (convolution, norm), shape in LAYERS.items():
        tensors[f"{convolution}.weight"] = generator.normal(0, 0.05, shape)
        tensors |= {f"{norm}.{each}": generator.uniform(0.1, 1, shape[0]) for each in NORM}
    return {name: each.astype(np.float32) for name, each in tensors.items()}


def folder_with(tensors, folder):
    folder.mkdir()
    safetensors.numpy.save_file(tensors, folder / "model.safetensors")
    return folder


@pytest.fixture
def hub(tmp_path):
    """Gives the environment that leads to it, and the paths that it was asked for."""
    data, asked = safetensors.numpy.save(resnet()), []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_HEAD(self):
            asked.append(self.path)
            self.send_response(200 if "resnet18" in self.path else 404)
            self.send_header("X-Repo-Commit", "0" * 40)
            self.send_header("ETag", hashlib.sha256(data).hexdigest())
            self.send_header("Content-Length", len(data))
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            self.wfile.write(data)

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        own = {"HF_ENDPOINT": address, "HF_HOME": str(tmp_path / "hub"), "HF_HUB_OFFLINE": "0"}
        yield os.environ | own | {"NO_PROXY": "127.0.0.1"}, asked
        server.shutdown()


def test_folding_batch_norm_changes_nothing():
    tensors, levels = resnet(), 255 * torch.rand(1, 3, 40, 64, generator=torch.Generator())

    def layer(index, maps, stride):
        convolution, norm = [*LAYERS][index]
        kernels = torch.from_numpy(tensors[f"{convolution}.weight"])
        maps = functional.conv2d(maps, kernels, None, stride, kernels.shape[2] // 2)
        return functional.batch_norm(
            maps, *(torch.from_numpy(tensors[f"{norm}.{n}"]) for n in NORM)
        )

    stem = functional.max_pool2d(layer(0, (levels / 255 - 0.45) / 0.225, 2).relu(), 3, 2, 1)
    first = (layer(2, layer(1, stem, 1).relu(), 1) + stem).relu()
    second = (layer(4, layer(3, first, 2).relu(), 1) + layer(5, first, 2)).relu()
    (backbone := Backbone()).adopt(tensors)
    torch.testing.assert_close(backbone(levels), (first, second), rtol=1e-4, atol=1e-4)


def test_training_downloads_the_one_file_once_and_the_model_records_it(hub, manifests, tmp_path):
    environment, asked = hub
    file = manifests[0].parent / "files/00001-business_licence.jpg"
    (manifest := tmp_path / "m.csv").write_text(f"submission,file,label\ns1,{file},0")
    train = ("train", manifest, "--out", tmp_path / "m", "--rounds", 2)
    assert "downloading" in commands.kanhe(*train, env=environment).stderr
    assert set(asked) == {"/timm/resnet18.a1_in1k/resolve/main/model.safetensors"}
    settings = ModelFile.load(tmp_path / "m").card.plan.model.settings
    assert (
        settings["backbone_digest"] == hashlib.sha256(safetensors.numpy.save(resnet())).hexdigest()
    )
    asked.clear()
    commands.kanhe(*train, env=environment)
    assert asked == []
    failed = commands.kanhe(*train, "--backbone", "no/such", env=environment, status=1)
    assert "give --backbone a folder" in commands.the_error(failed)


def test_a_party_s_folder_must_hold_the_job_s_weights(tmp_path):
    ours, same, other = (folder_with(resnet(int(name == "c")), tmp_path / name) for name in "abc")
    plan = kanhe.make_plan(backbone=ours)
    assert str(tmp_path) not in str(plan)
    check_model(learner_for(plan, Examples(), backbone=same).model, plan.model)
    with pytest.raises(kanhe.KanheError, match="the backbone_digest is"):
        check_model(learner_for(plan, Examples(), backbone=other).model, plan.model)
    with pytest.raises(kanhe.KanheError, match="came from a folder"):
        learner_for(plan, Examples())
    with pytest.raises(kanhe.KanheError, match="not those of a ResNet-18"):
        kanhe.make_plan(backbone=folder_with({"x": np.zeros(1)}, tmp_path / "d"))
