"""Train the base model and write it into the package. If it is interrupted, run it again."""

import argparse
import logging
import os
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
import torch
from torch.utils.data import DataLoader, Dataset

from kanhe.documents.submission import Submission
from kanhe.features.arrays import unpack
from kanhe.features.pipeline.extractor import FeatureExtractor
from kanhe.features.practice.originals import Original
from kanhe.features.practice.samples import PracticeSample
from kanhe.model.base import BASE_PATH
from kanhe.model.devices import use_one_core
from pretraining.export import calibrated, model_file
from pretraining.initialisation import adopt, download_resnet, untrained_detector
from pretraining.samples import samples_of
from pretraining.trainer import Trainer

_log = logging.getLogger(__name__)
_STEPS, _STEPS_PER_CHECKPOINT, _FEWEST_LINES = 6000, 100, 6


class _Steps(Dataset[list[PracticeSample]]):
    def __init__(self, scans: Sequence[Original]) -> None:
        self._scans = scans

    def __getitem__(self, step: int) -> list[PracticeSample]:
        return samples_of(step, self._scans)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m pretraining", description=__doc__)
    parser.add_argument("scans", type=Path, help="a folder of genuine pages that may be trained on")
    parser.add_argument("tuning", type=Path, nargs="+", help="manifests to set the threshold on")
    parser.add_argument("--steps", type=int, default=_STEPS)
    parser.add_argument("--checkpoints", type=Path, default=Path("build/pretraining"))
    parser.add_argument("--out", type=Path, default=BASE_PATH)
    options = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    use_one_core()
    cv2.setNumThreads(1)
    options.checkpoints.mkdir(parents=True, exist_ok=True)
    trainer = Trainer(untrained_detector(), options.steps)
    if (checkpoint := options.checkpoints / f"{options.steps}-steps.safetensors").exists():
        trainer.resume(checkpoint)
    else:
        adopt(trainer.detector.appearance.backbone, download_resnet())
    if len(trainer.losses) < trainer.steps:
        _train(trainer, _read(options.scans), checkpoint)
    model = calibrated(model_file(trainer), options.tuning)
    options.out.write_bytes(model.to_bytes())
    _log.info("wrote %s with %s", options.out, model.card.calibration)


def _read(folder: Path) -> list[Original]:
    submissions = (Submission.of_files([each]) for each in sorted(folder.iterdir()))
    with FeatureExtractor() as extractor:
        packed = [
            each for _, originals in extractor.for_training(submissions) for each in originals
        ]
    originals = (unpack(each, Original) for each in packed)
    return [each for each in originals if len(each.segments) >= _FEWEST_LINES]


def _train(trainer: Trainer, scans: Sequence[Original], checkpoint: Path) -> None:
    # Making a step's samples takes about as long as training on them takes one core.
    workers = max(1, (os.cpu_count() or 1) - 1) if torch.cuda.is_available() else 1
    steps = range(len(trainer.losses), trainer.steps)
    for samples in DataLoader(
        _Steps(scans), None, sampler=steps, num_workers=workers, collate_fn=list, prefetch_factor=32
    ):
        trainer.step(samples)
        if (done := len(trainer.losses)) % _STEPS_PER_CHECKPOINT == 0 or done == trainer.steps:
            trainer.save(checkpoint)
            loss = np.mean(trainer.losses[-_STEPS_PER_CHECKPOINT:])
            _log.info("step %d of %d, loss %.3f", done, trainer.steps, loss)


if __name__ == "__main__":
    main()
