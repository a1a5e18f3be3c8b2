"""The pretrained weights that the edit detector starts from. This is kanhe's only download."""

import hashlib
import logging
import os
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
import safetensors
import safetensors.numpy

from kanhe._base.errors import InputError, KanheError
from kanhe._base.files import read_file

_log = logging.getLogger(__name__)

DEFAULT_BACKBONE, NO_BACKBONE, IN_FOLDER = "timm/resnet18.a1_in1k", "none", "folder"
_FILE, _MAX_BYTES = "model.safetensors", 1 << 30
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")
_OTHER_WAYS = f"give --backbone a folder that holds its {_FILE}"


class Pretrained(NamedTuple):
    name: str
    """On Hugging Face, or `IN_FOLDER`: a path means nothing to the other parties."""
    digest: str
    tensors: dict[str, np.ndarray]


def load_pretrained(source: str | Path) -> Pretrained:
    """`source` is what this machine's user gave: a folder, or a name on Hugging Face."""
    if isinstance(source, Path) or Path(source).is_dir() or not _HUB_NAME.fullmatch(source):
        return _read(IN_FOLDER, Path(source, _FILE))
    return download_pretrained(source)


def download_pretrained(name: str) -> Pretrained:
    """From Hugging Face's cache on this machine if it is there, with no request at all."""
    if not _HUB_NAME.fullmatch(name):
        raise InputError(f"the job's pretrained weights came from a folder; {_OTHER_WAYS}")
    # Its client would otherwise look up, and report, what software is running it.
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    import huggingface_hub

    if isinstance(cached := huggingface_hub.try_to_load_from_cache(name, _FILE), str):
        return _read(name, Path(cached))
    _log.info("downloading the pretrained weights %s from Hugging Face", name)
    try:
        path = huggingface_hub.hf_hub_download(name, _FILE)
    except Exception as error:  # Its errors have no common type.
        raise KanheError(
            f"cannot download {name} from Hugging Face ({type(error).__name__}); {_OTHER_WAYS}"
        ) from None
    return _read(name, Path(path))


def _read(name: str, path: Path) -> Pretrained:
    data = read_file(path, "the pretrained weights", limit=_MAX_BYTES)
    try:
        tensors = safetensors.numpy.load(data)
    except (safetensors.SafetensorError, KeyError, TypeError):
        raise InputError(f"the pretrained weights {path} are damaged, or not float32") from None
    return Pretrained(name, hashlib.sha256(data).hexdigest(), tensors)
