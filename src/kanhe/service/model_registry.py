"""The live model, the shadow model that is scored beside it, and how the two compare."""

import hashlib
import logging
from pathlib import Path
from typing import Literal

import msgspec
import numpy as np

from kanhe._base.errors import KanheError
from kanhe._base.extras import require
from kanhe._base.files import write_file
from kanhe._base.paths import private_directory
from kanhe.assessment.pipeline import base_model_can_run
from kanhe.model.base import BASE, NONE, base_model
from kanhe.model.file import ModelFile
from kanhe.service.storage.queries import statistics
from kanhe.service.storage.records import TO_REVIEW
from kanhe.service.storage.store import Connection, Store, record, set_setting, setting

_log = logging.getLogger(__name__)
_COMPARED = 50_000


class ModelSelection(msgspec.Struct, frozen=True):
    """Each value names a model: a stored file's digest, `BASE`, or `NONE` for the checks alone.

    The base model is not stored, so it changes when kanhe is upgraded.
    """

    live: str = BASE
    shadow: str = ""
    """Empty if there is none."""
    earlier: tuple[str, ...] = ()
    given: str = ""
    """What `kanhe serve --model` last made live."""


class ModelResults(msgspec.Struct):
    reviewed: float
    """The share of cases that it sends to review or rejects."""
    caught: int
    false_alarms: int
    roc_auc: float | None


class ShadowComparison(msgspec.Struct):
    cases: int
    same_decision: float
    forged: int
    genuine: int
    live: ModelResults
    shadow: ModelResults


def selection(store: Store) -> ModelSelection:
    return _decoded(store.setting("models"))


def digest_of(name: str) -> str:
    """The digest of the model that scores under `name` on this machine. Empty if none does."""
    if name == BASE:
        return base_model().digest if base_model_can_run() else ""
    return "" if name == NONE else name


def load(store: Store, name: str) -> ModelFile | None:
    """The model that scores under `name` on this machine, if one does."""
    if not digest_of(name):
        return None
    return base_model() if name == BASE else ModelFile.load(_path(store, name))


def start_with(store: Store, source: Path | str) -> None:
    """Apply `--model`: make it live if it is the first, or both its path and content are new.

    So a restart with the same options never changes the live model, even if the file has changed.
    """
    if by_name := source in (BASE, NONE):
        name = place = str(source)
    else:
        ModelFile.load(path := Path(source))
        name, place = _keep(store, path.read_bytes()), str(path.absolute())
    with store.locked() as connection:
        now, last_place = _selection(connection), setting(connection, "model path")
        set_setting(connection, "model path", place)
        if name != now.given and (by_name or not now.given or last_place not in ("", place)):
            earlier = (*now.earlier, now.live) if now.live != name else now.earlier
            changed = ModelSelection(name, "" if now.shadow == name else now.shadow, earlier, name)
            _save(connection, changed, "operator", "promoted", name)
        elif name != now.live:
            how = "shadow` with it, then `kanhe admin model promote" if name != NONE else "rollback"
            _log.warning(
                "--model %s is not the live one, and a restart does not change that. To make "
                "it live, run `kanhe admin model %s`",
                *(source, how),
            )


def shadow(store: Store, model: bytes | Literal["base"] | None, actor: str) -> None:
    """Run a model file's content, or the base model, beside the live one. None stops that."""
    if model == BASE:
        require("model")
    digest = _keep(store, model) if isinstance(model, bytes) else model or ""
    with store.locked() as connection:
        changed = msgspec.structs.replace(_selection(connection), shadow=digest)
        _save(connection, changed, actor, "shadowed" if digest else "stopped the shadow", digest)


def promote(store: Store, actor: str) -> None:
    with store.locked() as connection:
        if not (now := _selection(connection)).shadow:
            raise KanheError("no model is in shadow")
        changed = ModelSelection(now.shadow, "", (*now.earlier, now.live), now.given)
        _save(connection, changed, actor, "promoted", now.shadow)


def roll_back(store: Store, actor: str) -> None:
    with store.locked() as connection:
        if not (now := _selection(connection)).earlier:
            raise KanheError("there is no earlier model to go back to")
        changed = ModelSelection(now.earlier[-1], now.shadow, now.earlier[:-1], now.given)
        _save(connection, changed, actor, "rolled back", changed.live)


def compare(store: Store, name: str) -> ShadowComparison | None:
    """Compare the live and shadow results on the latest cases that the shadow model scored."""
    rows = statistics.shadowed(store, digest_of(name), _COMPARED)
    if not rows:
        return None
    verdicts, *columns = (np.array(each) for each in zip(*rows, strict=True))
    forged, genuine = verdicts == "forged", verdicts == "genuine"

    def results(decisions: np.ndarray, risks: np.ndarray) -> ModelResults:
        flagged, risks = np.isin(decisions, TO_REVIEW), risks.astype(float)
        known, roc_auc = (forged | genuine) & ~np.isnan(risks), None
        if (known & forged).any() and (known & genuine).any():
            from sklearn.metrics import roc_auc_score

            roc_auc = float(roc_auc_score(forged[known], risks[known]))
        return ModelResults(
            float(flagged.mean()), int(flagged[forged].sum()), int(flagged[genuine].sum()), roc_auc
        )

    same = float(np.mean(columns[0] == columns[2]))
    return ShadowComparison(
        len(rows),
        same,
        int(forged.sum()),
        int(genuine.sum()),
        results(*columns[:2]),
        results(*columns[2:]),
    )


def _keep(store: Store, data: bytes) -> str:
    """Check that the model loads, store it, and return its digest."""
    require("model")
    from kanhe.model.scorer import load_network

    load_network(ModelFile.parse(data, "the model file"))
    path = _path(store, digest := hashlib.sha256(data).hexdigest())
    private_directory(path.parent)
    write_file(path, data)
    return digest


def _path(store: Store, digest: str) -> Path:
    return store.folder / "models" / f"{digest}.kanhe"


def _selection(connection: Connection) -> ModelSelection:
    return _decoded(setting(connection, "models"))


def _decoded(text: str) -> ModelSelection:
    stored = msgspec.json.decode(text or "{}", type=ModelSelection)
    # Stores of 0.1.0 have an empty name where no model had been made live.
    earlier = tuple(each or BASE for each in stored.earlier)
    return msgspec.structs.replace(stored, live=stored.live or BASE, earlier=earlier)


def _save(
    connection: Connection, new: ModelSelection, actor: str, action: str, digest: str
) -> None:
    set_setting(connection, "models", msgspec.json.encode(new).decode())
    record(connection, actor, action, digest)
