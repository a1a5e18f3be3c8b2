"""Running the networks on OpenVINO, without its telemetry."""

import functools
import importlib.util
import sys
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kanhe.documents.geometry import Pixels

_CONVERTER = "openvino.tools.ovc"


@functools.cache
def openvino() -> Any:
    """The module. Only a worker that reads a page needs it, and it is slow to import."""
    # Importing OpenVINO's model converter reports to Intel. OpenVINO goes on if that import fails.
    was_loaded = _CONVERTER in sys.modules
    sys.modules.setdefault(_CONVERTER, None)  # type: ignore[arg-type]
    import openvino
    import openvino.opset13

    if not was_loaded:
        del sys.modules[_CONVERTER]
    return openvino


def read_network(file: str) -> Any:
    package = importlib.util.find_spec("rapidocr")  # Importing it would take most of a second.
    assert package and package.origin
    return _core().read_model(Path(package.origin).parent / "models" / file)


class Network:
    """Takes one RGB image. It uses bfloat16 where the processor has it, and one thread.

    Each new input shape costs tens of milliseconds of compilation, so callers keep to a few.
    """

    def __init__(self, model: Any) -> None:
        steps = openvino().preprocess.PrePostProcessor(model)
        steps.input().tensor().set_element_type(openvino().Type.u8).set_layout(
            openvino().Layout("NHWC")
        )
        steps.input().model().set_layout(openvino().Layout("NCHW"))
        steps.input().preprocess().convert_element_type(openvino().Type.f32).mean(127.5).scale(
            127.5
        )
        settings = {
            "INFERENCE_NUM_THREADS": 1,
            "ENABLE_CPU_PINNING": False,
            "INFERENCE_PRECISION_HINT": _precision(),
        }
        self._request = _core().compile_model(steps.build(), "CPU", settings).create_infer_request()

    def __call__(self, image: Pixels) -> NDArray[np.float32]:
        """The result is valid until the next call."""
        blue_first = np.ascontiguousarray(image[None, :, :, ::-1])
        outputs = self._request.infer([blue_first], share_inputs=True, share_outputs=True)
        result: NDArray[np.float32] = outputs[0]
        return result


def _precision() -> Any:
    """Never float16, OpenVINO's default on ARM, in which these networks lose text."""
    default = _core().get_property("CPU", "INFERENCE_PRECISION_HINT")
    return default if default == openvino().Type.bf16 else openvino().Type.f32


@functools.cache
def _core() -> Any:
    return openvino().Core()
