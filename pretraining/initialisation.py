"""The edit detector before the first step. Its backbone comes from a pretrained ResNet-18."""

from collections.abc import Mapping

import huggingface_hub
import numpy as np
import safetensors.numpy
import torch

from kanhe.model.backbone import Backbone, FoldedConvolution
from kanhe.model.detector import EditDetector
from kanhe.training.learners.torch_learner import initialise

BACKBONE = "timm/resnet18.a1_in1k"
_GAIN = 0.6  # Times a kernel's largest weight.


def untrained_detector() -> EditDetector:
    initialise(detector := EditDetector(), seed=0)
    with torch.no_grad():  # With zero weights, these layers add nothing at first.
        for head in detector.heads:
            head.weight.zero_()
        detector.page_along.weight.zero_()
    return detector


def download_resnet() -> dict[str, np.ndarray]:
    return safetensors.numpy.load_file(
        huggingface_hub.hf_hub_download(BACKBONE, "model.safetensors")
    )


def adopt(backbone: Backbone, tensors: Mapping[str, np.ndarray]) -> None:
    """Take the weights of a ResNet-18, named as in timm and torchvision."""
    _fold(backbone.stem, tensors, "conv1", "bn1")
    for name, block in (("layer1.0", backbone.shallow), ("layer2.0", backbone.deep)):
        _fold(block.first, tensors, f"{name}.conv1", f"{name}.bn1")
        _fold(block.second, tensors, f"{name}.conv2", f"{name}.bn2")
        if block.shortcut:
            _fold(block.shortcut, tensors, f"{name}.downsample.0", f"{name}.downsample.1")


def _fold(
    layer: FoldedConvolution, tensors: Mapping[str, np.ndarray], convolution: str, norm: str
) -> None:
    """Load a convolution, and fold its batch norm into it."""
    scale, shift, mean, variance = (
        tensors[f"{norm}.{name}"].astype(np.float64)
        for name in ("weight", "bias", "running_mean", "running_var")
    )
    scale = scale / np.sqrt(variance + 1e-5)
    kernels = tensors[f"{convolution}.weight"] * scale[:, None, None, None]
    gain = _GAIN * np.abs(kernels).max((1, 2, 3), keepdims=True) + 1e-12
    values = {"weight": kernels / gain, "bias": shift - mean * scale, "gain": gain}
    layer.load_state_dict({name: torch.from_numpy(each) for name, each in values.items()})
