"""The first block of the first two stages of ResNet-18 (He et al. 2016), batch norm folded in."""

import torch
from torch import Tensor, nn
from torch.nn import functional

SHALLOW, DEEP = 64, 128
_MEAN, _DEVIATION = 0.45, 0.225  # Of ImageNet's pixels.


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
        # Its edge filters need no training, which would take a third of the time.
        self.stem = FoldedConvolution(3, SHALLOW, 7, 2).requires_grad_(False)
        self.shallow, self.deep = _Block(SHALLOW, SHALLOW, 1), _Block(SHALLOW, DEEP, 2)

    def forward(self, levels: Tensor) -> tuple[Tensor, Tensor]:
        """The maps of both stages, from levels between 0 and 255."""
        stem = self.stem((levels - 255 * _MEAN) / (255 * _DEVIATION))
        shallow = self.shallow(_max_pooled(stem.relu_()))
        return shallow, self.deep(shallow)


def _max_pooled(maps: Tensor) -> Tensor:
    """As `max_pool2d(maps, 3, 2, 1)` for even sides, and several times as fast on a CPU."""
    for _ in range(2):
        pooled = torch.maximum(maps[:, :, ::2], maps[:, :, 1::2])
        pooled[:, :, 1:].clamp_min_(maps[:, :, 1:-1:2])
        maps = pooled.transpose(2, 3)
    return maps
