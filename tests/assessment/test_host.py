"""Kanhe as a library leaves its host program as it was, and copes with its host machine."""

import subprocess
import sys

import pytest

import kanhe
from kanhe.documents.ocr import runtime
from tests import commands

SCRIPT = """
import sys, concurrent.futures, cv2, torch, PIL.Image
torch.set_num_threads(3)
cv2.setNumThreads(3)

def state():
    with concurrent.futures.ThreadPoolExecutor(1) as new_thread:
        in_new_thread = new_thread.submit(torch.get_num_threads).result()
    return (
        torch.get_num_threads(), in_new_thread, cv2.getNumThreads(), PIL.Image.MAX_IMAGE_PIXELS,
        torch.get_rng_state().tolist(), torch.backends.cudnn.deterministic,
    )

before = state()
import kanhe
manifest, model, out = sys.argv[1:]
with kanhe.Assessor(model, cache=False) as assessor:
    assert assessor.assess(kanhe.read_manifest(manifest)[0].uploads[0].path).risk
assert state() == before, "assessing"
kanhe.train(manifest, out=out, rounds=2)
assert state() == before, "training"
"""


def test_threads_limits_and_random_numbers_stay_as_they_were(manifests, model, tmp_path):
    subprocess.run([sys.executable, "-c", SCRIPT, manifests[0], model, tmp_path / "m"], check=True)


def test_assessing_goes_on_without_its_cache_and_training_says_that_it_cannot(
    manifests, model, tmp_path, monkeypatch
):
    files = sorted(manifests[0].parent.glob("files/00001-*"))
    expected = kanhe.assess(files, model=model).to_dict()
    (tmp_path / "cache").write_text("Nothing can be written below a file.")
    monkeypatch.setenv("KANHE_HOME", str(tmp_path))
    done = commands.kanhe("assess", *files, "--model", model, "--json")
    assert commands.json_lines(done) == [expected] and "going on without the cache" in done.stderr
    with pytest.raises(kanhe.KanheError, match="training needs the cache"):
        kanhe.train(manifests[0], out=tmp_path / "m", rounds=1)


def test_ocr_never_runs_in_float16(monkeypatch):
    class Arm:
        """Its default is float16."""

        def get_property(self, device, name):
            return runtime.openvino().Type.f16

        def compile_model(self, model, device, settings):
            asked.append(settings.get("INFERENCE_PRECISION_HINT"))
            return core.compile_model(model, device, settings)

    core, asked = runtime._core(), []
    picture = runtime.openvino().opset13.parameter([1, 3, 8, 8], runtime.openvino().Type.f32)
    monkeypatch.setattr(runtime, "_core", Arm)
    runtime.Network(runtime.openvino().Model([runtime.openvino().opset13.relu(picture)], [picture]))
    assert asked == [runtime.openvino().Type.f32]
