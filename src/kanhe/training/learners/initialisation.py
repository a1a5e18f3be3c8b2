"""The network as it is before the first round."""

from pathlib import Path
from typing import NamedTuple

import msgspec
import torch

from kanhe._base.errors import InputError
from kanhe.model.file import ModelFile
from kanhe.model.network import RiskNetwork
from kanhe.model.pretrained import NO_BACKBONE, Pretrained, download_pretrained, load_pretrained
from kanhe.model.scorer import load_network
from kanhe.training.config.settings import Settings
from kanhe.training.learners.torch_learner import initialise

Source = Path | str | None


class InitialModel(NamedTuple):
    network: RiskNetwork
    settings: Settings
    """With the name and digest of the backbone that this machine really loaded."""
    earlier: ModelFile | None = None


def initial_model(
    settings: Settings, start: Source = None, backbone: Source = None
) -> InitialModel:
    """From the model file `start`, or else from the backbone that the user or `settings` names."""
    if start:
        earlier = ModelFile.load(start)
        kept = Settings.of(earlier.card.plan)
        inherited = {
            name: getattr(kept, name) for name in ("fusion", "backbone", "backbone_digest")
        }
        settings = msgspec.structs.replace(settings, **inherited)
        return InitialModel(load_network(earlier), settings, earlier)
    if settings.continues_from:
        raise InputError(
            "the job continues from an earlier model; give it with --from. Its file's SHA-256 is "
            f"{settings.continues_from}"
        )
    with torch.random.fork_rng(devices=[]):  # The calling program's generator stays as it is.
        network = RiskNetwork(settings.fusion)
    initialise(network, settings.seed)
    with torch.no_grad():  # With zero weights, an untrained head adds nothing to the score.
        for layer in (network.head, *network.detector.heads):
            layer.weight.zero_()
    if pretrained := _pretrained(settings, backbone):
        try:
            network.detector.appearance.backbone.adopt(pretrained.tensors)
        except (KeyError, ValueError, RuntimeError):
            raise InputError("the pretrained weights are not those of a ResNet-18") from None
        # A party's folder may replace the download, and the digest shows that it is the same.
        name = pretrained.name if settings.backbone == NO_BACKBONE else settings.backbone
        settings = msgspec.structs.replace(
            settings, backbone=name, backbone_digest=pretrained.digest
        )
    return InitialModel(network, settings)


def _pretrained(settings: Settings, backbone: Source) -> Pretrained | None:
    if backbone is not None:
        return None if backbone == NO_BACKBONE else load_pretrained(backbone)
    return None if settings.backbone == NO_BACKBONE else download_pretrained(settings.backbone)
