"""The first block of the first two stages of ResNet-18 (He et al. 2016), batch norm folded in."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

SHALLOW, DEEP = 64, 128
_MEAN, _DEVIATION = 0.45, 0.225  # Of ImageNet's pixels.
_LEARNING_RATE_SCALE = 0.6  # Pretrained kernels learn more slowly than the rest.


class FoldedConvolution(nn.Module):
    """A convolution with its batch norm folded in.

    Each kernel is stored at the same scale, with a fixed gain, so that one learning rate suits all.
    """

    gain: Tensor

    def __init__(self, inputs: int, outputs: int, size: int, stride: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(outputs, inputs, size, size))
        self.bias = nn.Parameter(torch.zeros(outputs))
        self.register_buffer("gain", torch.ones(outputs, 1, 1, 1))
        self._stride, self._padding = stride, size // 2

    def forward(self, pictures: Tensor) -> Tensor:
        kernels = self.weight * self.gain
        return functional.conv2d(pictures, kernels, self.bias, self._stride, self._padding)

    def adopt(self, tensors: Mapping[str, np.ndarray], convolution: str, norm: str) -> None:
        """Load a pretrained convolution, and fold its batch norm into it.

        This uses only exactly rounded operations, because every party must get the same bits.
        """
        scale, shift, mean, variance = (
            tensors[f"{norm}.{name}"].astype(np.float64)
            for name in ("weight", "bias", "running_mean", "running_var")
        )
        scale = scale / np.sqrt(variance + 1e-5)
        kernels = tensors[f"{convolution}.weight"] * scale[:, None, None, None]
        gain = _LEARNING_RATE_SCALE * np.abs(kernels).max((1, 2, 3), keepdims=True) + 1e-12
        values = {"weight": kernels / gain, "bias": shift - mean * scale, "gain": gain}
        self.load_state_dict({name: torch.from_numpy(each) for name, each in values.items()})


class _Block(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: int) -> None:
        super().__init__()
        self.first = FoldedConvolution(inputs, outputs, 3, stride)
        self.second = FoldedConvolution(outputs, outputs, 3, 1)
        self.shortcut = FoldedConvolution(inputs, outputs, 1, stride) if stride > 1 else None

    def forward(self, pictures: Tensor) -> Tensor:
        passed = self.shortcut(pictures) if self.shortcut else pictures
        summed: Tensor = self.second(self.first(pictures).relu_()) + passed
        return summed.relu_()


class Backbone(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.stem = FoldedConvolution(3, SHALLOW, 7, 2)
        self.shallow, self.deep = _Block(SHALLOW, SHALLOW, 1), _Block(SHALLOW, DEEP, 2)

    def forward(self, levels: Tensor) -> tuple[Tensor, Tensor]:
        """The maps of both stages, from levels between 0 and 255."""
        stem = self.stem((levels - 255 * _MEAN) / (255 * _DEVIATION))
        shallow = self.shallow(functional.max_pool2d(stem, 3, 2, 1).relu_())
        return shallow, self.deep(shallow)

    def adopt(self, tensors: Mapping[str, np.ndarray]) -> None:
        """Take the weights of a ResNet-18, named as in timm and torchvision."""
        self.stem.adopt(tensors, "conv1", "bn1")
        for name, block in (("layer1.0", self.shallow), ("layer2.0", self.deep)):
            block.first.adopt(tensors, f"{name}.conv1", f"{name}.bn1")
            block.second.adopt(tensors, f"{name}.conv2", f"{name}.bn2")
            if block.shortcut:
                block.shortcut.adopt(tensors, f"{name}.downsample.0", f"{name}.downsample.1")
