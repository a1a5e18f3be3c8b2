"""Where the network runs, and how precisely."""

import contextlib
import threading
from collections.abc import Iterator

import torch

_SETTING_THREADS = threading.Lock()


def best_device() -> torch.device:
    """A GPU if there is one. An empty CUDA_VISIBLE_DEVICES hides it."""
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def use_one_core() -> None:
    """Limit torch to one core in the calling thread, which must be one that kanhe started.

    Its results then do not depend on how many cores there are.
    """
    with _SETTING_THREADS:
        if (usual := torch.get_num_threads()) > 1:
            torch.set_num_threads(1)
            # That also changed the default for new threads. Restore it for the calling program.
            (other := threading.Thread(target=torch.set_num_threads, args=(usual,))).start()
            other.join()
    torch.set_flush_denormal(True)  # Denormal numbers are a hundred times slower to multiply.


@contextlib.contextmanager
def repeatable() -> Iterator[None]:
    """Make cuDNN deterministic, because a gradient must be the same when computed after a crash."""
    before, torch.backends.cudnn.deterministic = torch.backends.cudnn.deterministic, True
    try:
        yield
    finally:
        torch.backends.cudnn.deterministic = before


@contextlib.contextmanager
def reduced_precision(device: torch.device) -> Iterator[torch.dtype]:
    """Use bfloat16 where the hardware has it. Elsewhere it would be slower than float32."""
    if device.type == "cuda":
        fast = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        fast = torch.cpu._is_avx512_bf16_supported()
    with torch.autocast(device.type, torch.bfloat16, enabled=fast):
        yield torch.bfloat16 if fast else torch.float32
