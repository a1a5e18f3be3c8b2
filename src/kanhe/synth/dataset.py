"""A folder of manifests and pictures: several platforms, and a test set of other merchants."""

import csv
import random
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import msgspec

from kanhe._base.errors import KanheError, UsageError
from kanhe._base.outputs import prepare_output
from kanhe._base.processes.workers import Workers, run_ahead
from kanhe._base.progress import Progress, silent
from kanhe.synth.capture import STYLES
from kanhe.synth.policy import POLICY_NAME, write_policy
from kanhe.synth.submissions import FORGERIES, Drawn, Forgery, SubmissionSpec

DEFAULT_SUBMISSIONS = 120
_FORGED_SHARE = 0.45
_MARKER = ".kanhe-synthetic"
_HEADER = (
    *("submission", "file", "label", "submission_label", "merchant", "kind", "submitted_at"),
    *("declared_name", "declared_code", "declared_person", "source", "forgery"),
)


class _Platform(NamedTuple):
    size: float
    styles: tuple[str, ...]
    known_forgeries: tuple[Forgery, ...]


_PLATFORMS = (
    _Platform(1.3, ("phone",), ("retyped", "borrowed", "wrong_paper")),
    _Platform(1.0, ("scanner",), ("portrait", "seal", "wrong_ink")),
    _Platform(0.7, ("dim phone",), ("retyped", "portrait", "seal")),
)
_TEST = _Platform(1.0, tuple(STYLES), FORGERIES)


class SyntheticData(NamedTuple):
    parties: list[Path]
    test: Path

    @property
    def policy(self) -> Path:
        """A policy under which these documents are not reported for being specimens."""
        return self.test.parents[1] / POLICY_NAME


def synthesise(
    directory: Path | str,
    *,
    parties: int = 3,
    submissions: int = DEFAULT_SUBMISSIONS,
    seed: int = 0,
    progress: Progress = silent,
) -> SyntheticData:
    """Write fictional documents and a manifest for each party, and for a test set.

    Args:
        directory: Where to write the folders `party-1`, `party-2` and so on, `test`, and
            `policy.toml`.
        parties: The number of parties.
        submissions: The number of test submissions. Each party has 0.7 to 1.3 times as many.
        seed: The random seed. The same seed gives the same data.
        progress: Called as `progress(stage, done, total)`.

    Returns:
        The paths of the manifests, `parties` and `test`, and of a `policy` that allows specimens.

    Example:
        data = kanhe.synthesise("data", parties=2, submissions=40)
        manifests, test = data.parties, data.test
    """
    if parties < 1 or submissions < 2:
        raise UsageError("synthetic data needs at least one party and two submissions")
    directory = Path(directory)
    platforms = {f"party-{i + 1}": _PLATFORMS[i % len(_PLATFORMS)] for i in range(parties)}
    platforms["test"] = _TEST
    for folder in (directory / name for name in platforms):
        if folder.exists() and not (folder / _MARKER).exists():
            raise KanheError(
                f"{folder} exists and is not kanhe's synthetic data; choose another folder"
            )
    prepare_output(directory / _MARKER)
    specs = {name: _specs(name, each, submissions, seed) for name, each in platforms.items()}
    total, done = sum(map(len, specs.values())), 0
    with Workers("kanhe.synth.submissions:draw_packed", seconds=120, confined=False) as workers:
        for name, listed in specs.items():
            for _ in _write_folder(directory / name, listed, workers):
                progress("Drawing documents", done := done + 1, total)
    write_policy(directory)
    *manifests, test = (directory / name / "manifest.csv" for name in platforms)
    return SyntheticData(manifests, test)


def _specs(name: str, platform: _Platform, submissions: int, seed: int) -> list[SubmissionSpec]:
    rng, count = random.Random(f"{seed}/{name}"), max(2, round(platform.size * submissions))
    forged = round(_FORGED_SHARE * count)
    forgeries = [
        platform.known_forgeries[i % len(platform.known_forgeries)] if i < forged else None
        for i in range(count)
    ]
    rng.shuffle(forgeries)
    return [
        SubmissionSpec(f"{seed}/{name}/{index}", rng.choice(platform.styles), forgery)
        for index, forgery in enumerate(forgeries)
    ]


def _write_folder(folder: Path, specs: list[SubmissionSpec], workers: Workers) -> Iterator[None]:
    """Yields after each submission. The folder is moved into place only when it is complete."""
    with tempfile.TemporaryDirectory(prefix=".", dir=folder.parent) as scratch:
        staged = Path(scratch, folder.name)
        (staged / "files").mkdir(parents=True)
        (staged / _MARKER).touch()
        started = ((spec, workers.submit(msgspec.msgpack.encode(spec))) for spec in specs)
        with (staged / "manifest.csv").open("w", encoding="utf-8", newline="") as manifest:
            rows = csv.writer(manifest)
            rows.writerow(_HEADER)
            for number, (spec, future) in enumerate(run_ahead(started, 4 * workers.count), 1):
                drawn = msgspec.msgpack.decode(future.result(), type=Drawn)
                name = f"{folder.name}-{number:05}"
                for kind, picture in drawn.files.items():
                    (staged / (file := f"files/{number:05}-{kind}.jpg")).write_bytes(picture)
                    labels = (int(kind == drawn.forged), int(drawn.forged is not None))
                    facts = (f"m-{name}", kind, drawn.submitted_at, *drawn.declared)
                    rows.writerow(
                        (name, file, *labels, *facts, "synthetic", spec.forgery or "none")
                    )
                yield
        if folder.exists():
            for other in list(folder.iterdir()):  # Keep the user's own files, such as a model.
                if not (staged / other.name).exists():
                    other.rename(staged / other.name)
            shutil.rmtree(folder)
        staged.rename(folder)
