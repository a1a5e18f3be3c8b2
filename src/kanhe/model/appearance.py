"""The convolutional part of the edit detector: what each column of a line strip looks like."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from kanhe.features.visual.detector_input import CHANNELS
from kanhe.features.visual.line_strip import COLUMN, HEIGHT
from kanhe.model.backbone import DEEP, SHALLOW, Backbone
from kanhe.model.devices import reduced_precision

WIDTH = 64
_FINE, _COARSE = 64, 96
_PADDED_TO = 32  # Columns. Each new shape costs the convolutions some milliseconds of set-up.
# Weights of the rows of each map: for the mean over the text, and the sum over the margins.
_LOW_ROWS = [[0, *[1 / 3] * 3, 0], [1, 0, 0, 0, 1]]
_HIGH_ROWS = [[0, 0, *[1 / 6] * 6, 0, 0], [1, 1, *[0] * 6, 1, 1]]


class Appearance(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.backbone = Backbone()
        self.fine = nn.Sequential(_Layer(CHANNELS, 32, 4), _Layer(32, _FINE, 3))
        self.coarse = _Layer(_FINE, _COARSE, 3)
        self.shape = nn.Linear((_COARSE + DEEP) * HEIGHT // COLUMN, WIDTH)
        self.style = nn.Linear(2 * (_COARSE + DEEP + _FINE + SHALLOW), WIDTH)

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        """Two embeddings for each column: its shape and its style.

        The shape keeps the rows apart, so it can tell what is printed. The style pools the rows of
        the text and those of the margins, so it can tell how it is printed.
        """
        count = pixels.shape[1] // COLUMN
        width = (count + -count % _PADDED_TO) * COLUMN
        padded = torch.cat([pixels] * -(-width // pixels.shape[1]), 1)[:, :width].contiguous()
        with reduced_precision(pixels.device) as number_type:
            levels = padded[None].permute(0, 3, 1, 2).to(number_type)
            # The backbone sees red, green and blue only. The `fine` layers see every channel.
            shallow, deep = self.backbone(
                levels[:, :3].contiguous(memory_format=torch.channels_last)
            )
            fine = self.fine((levels - 128) / 40)
            # From here on, the axes are rows, columns and channels. The `low` maps have one
            # position for each column, and the `high` maps have two.
            low, high = (
                torch.cat([each.permute(0, 2, 3, 1) for each in maps], 3).squeeze(0)
                for maps in ((self.coarse(fine), deep), (fine, shallow))
            )
            low_pools, high_pools = (
                (each.new_tensor(rows) @ each.flatten(1)).view(2, -1, *sides, each.shape[2])
                for each, rows, sides in ((low, _LOW_ROWS, ()), (high, _HIGH_ROWS, (2,)))
            )
            pools = [each[:count] for each in (*low_pools, *high_pools.sum(2))]
            shape = self.shape(_instance_norm(low.transpose(0, 1).flatten(1)[:count]))
            style = self.style(_instance_norm(torch.cat(pools, 1)))
        return _instance_norm(shape.float()), _instance_norm(style.float())


class _Layer(nn.Module):
    def __init__(self, inputs: int, outputs: int, size: int) -> None:
        super().__init__()
        self.convolution = nn.Conv2d(inputs, outputs, size, 2, 1, bias=False)
        self.bias = nn.Parameter(torch.zeros(outputs))

    def forward(self, maps: Tensor) -> Tensor:
        return _instance_norm(self.convolution(maps), self.bias).relu_()


def _instance_norm(values: Tensor, bias: Tensor | None = None) -> Tensor:
    """Normalise each channel by its mean and deviation over the document.

    This is instance norm, because a batch is one document and no statistics are kept. The
    batch-norm kernel computes it without reordering the memory.
    """
    return functional.batch_norm(values, None, None, None, bias, training=True, eps=1e-3)
