"""The network as it is before the first round."""

from pathlib import Path
from typing import NamedTuple

import torch

from kanhe._base.errors import InputError
from kanhe.model.base import BASE_PATH, base_model
from kanhe.model.file import ModelFile
from kanhe.model.network import RiskNetwork
from kanhe.model.scorer import load_network
from kanhe.training.config.settings import Settings
from kanhe.training.learners.torch_learner import initialise

Source = Path | str | None
"""The model file to start from. None is the base model."""


class InitialModel(NamedTuple):
    network: RiskNetwork
    settings: Settings
    earlier: ModelFile | None = None
    """The model that its weights came from."""


def starting_model(start: Source) -> ModelFile:
    return ModelFile.load(start) if start else base_model()


def initial_model(settings: Settings, start: Source = None) -> InitialModel:
    """Raises if `settings` record another starting model than `start`."""
    earlier = starting_model(start)
    if settings.start_digest not in ("", earlier.digest):
        raise InputError(_wrong_start(settings, start, earlier))
    network = load_network(earlier)
    if settings.fusion != Settings.of(earlier.card.plan).fusion:
        network = _with_other_fusion(network, settings)
    return InitialModel(network, settings, earlier)


def _with_other_fusion(earlier: RiskNetwork, settings: Settings) -> RiskNetwork:
    """Keep the detector and the encoders. With a zero head, the score is the detector's own."""
    with torch.random.fork_rng(devices=[]):  # The calling program's generator stays as it is.
        network = RiskNetwork(settings.fusion)
    initialise(network, settings.seed)
    for name, part in earlier.named_children():
        if name not in ("fusion", "head"):
            network.get_submodule(name).load_state_dict(part.state_dict())
    with torch.no_grad():
        for parameter in network.head.parameters():
            parameter.zero_()
    return network


def _wrong_start(settings: Settings, start: Source, found: ModelFile) -> str:
    wanted = f"Its file's SHA-256 is {settings.start_digest}"
    if start:
        return f"{start} is not the model that the job starts from. {wanted}, not {found.digest}"
    if settings.continues_from:
        return f"the job continues from an earlier model; give it with --from. {wanted}"
    return (
        "the job starts from another base model than this kanhe's. Install the version that made "
        f"the job, or give that version's kanhe/model/{BASE_PATH.name} with --from. {wanted}"
    )
