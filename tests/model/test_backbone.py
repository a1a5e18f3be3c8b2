"""Taking the weights of a ResNet-18 into the detector."""

import numpy as np
import torch
from torch.nn import functional

from kanhe.model.backbone import Backbone
from pretraining.initialisation import adopt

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
    adopt(backbone := Backbone(), tensors)
    torch.testing.assert_close(backbone(levels), (first, second), rtol=1e-4, atol=1e-4)
