"""The model on real documents: three parties that know no forgery, then edits made elsewhere.

The edits come from `benchmarks.forger`, which shares no routine or font with the practice edits.
"""

import argparse
import csv
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

import kanhe
from benchmarks import realdata
from kanhe.assessment.pipeline import LoadedModel, ScoringPipeline
from kanhe.documents.checks.recapture import LEAST_COLOUR, MOST_MOIRE, colour, document_area, moire
from kanhe.documents.loading import load_pages
from kanhe.documents.reader import read_page
from kanhe.documents.submission import Submission
from kanhe.documents.transcript import transcripts
from kanhe.evaluation.breakdowns import ScoredRow, compare
from kanhe.evaluation.scoring import check_score
from kanhe.features.visual.inputs import visual_inputs_of
from kanhe.model.file import ModelFile
from kanhe.model.scorer import load_network


def show(name, **figures):
    print(json.dumps({name: figures}), flush=True)


def training_manifests(folder, split):
    """The unedited documents outside `split`, dealt to three parties."""
    rows = []
    for part in ["train", "dev/originals"][: 1 + (split == "test")]:
        with (folder / part / "manifest.csv").open(encoding="utf-8") as file:
            rows += [row | {"file": f"{part}/{row['file']}"} for row in csv.DictReader(file)]
    for index in range(3):
        with (path := folder / f"party-{index + 1}.csv").open("w", encoding="utf-8") as file:
            (writer := csv.DictWriter(file, rows[0])).writeheader()
            writer.writerows(rows[index::3])
        yield path


def assess_and_detect(path, submissions):
    """Each submission, its assessment, and the detections in its first document."""
    models = [LoadedModel(ModelFile.load(path))]
    with kanhe.Assessor(path) as assessor:
        results = list(assessor.assess_all(submissions))
    with ScoringPipeline() as pipeline:
        detections = [
            each.scores[0].detections[0] for each in pipeline.score_all(submissions, models)
        ]
    return list(zip(submissions, results, detections, strict=True))


def ranked(assessed):
    rows = [
        ScoredRow(
            each.label,
            each.merchant,
            result.risk,
            check_score(result.all_findings),
            detections.visual[0],
        )
        for each, result, detections in assessed
    ]
    group = compare(rows)
    return {
        "edited": group.forged,
        "roc_auc": group.model.roc_auc,
        "interval": group.model.intervals["roc_auc"],
        "recall_at_5pct": group.model.recall_at_5pct_fpr,
        "detector_alone": group.existing_score.roc_auc,
        "checks_alone": group.checks_alone.roc_auc,
    }


def overlaps(one, other):
    return all(min(one[i + 2], other[i + 2]) > max(one[i], other[i]) for i in (0, 1))


def has_high(result, codes=None):
    return any(f.severity == "high" and f.code in (codes or [f.code]) for f in result.all_findings)


def edits(model, folder):
    assessed = assess_and_detect(model, kanhe.read_manifest(folder / "manifest.csv"))
    originals = assess_and_detect(model, kanhe.read_manifest(folder / "originals/manifest.csv"))
    for source in ("licence", "receipt"):
        own = [each for each in assessed if each[0].columns["source"] == source]
        genuine, edited = ([each for each in own if each[0].label == label] for label in (0, 1))
        show(source, **ranked(own))
        for column in ("edit", "care"):
            for value in sorted({each[0].columns[column] for each in edited}):
                chosen = [each for each in edited if each[0].columns[column] == value]
                show(f"{source}, {value}", **ranked(genuine + chosen))
        for saving in ("same_size", "resized"):
            chosen = [each for each in own if each[0].columns["saving"] == saving]
            show(f"{source}, {saving}", **ranked(chosen))
        limit = np.quantile([detections.visual[0] for *_, detections in genuine], 0.95)
        caught = {
            "with_a_finding": [e for e in edited if has_high(e[1], ["text_edited"])],
            "at_5pct": [e for e in edited if e[2].visual[0] > limit],
        }
        on_edit = {
            name: [
                sum(
                    overlaps(detections.suspects[0].box, json.loads(each.columns["box"]))
                    for each, _, detections in found
                ),
                len(found),
            ]
            for name, found in caught.items()
        }
        show(f"{source}, top box on the edit", **on_edit)
        first = {e[0].merchant: e for e in originals if e[0].columns["source"] == source}
        show(
            f"{source}, genuine",
            as_they_are=len(first),
            high=sum(has_high(result) for _, result, _ in first.values()),
            saved_again=len(genuine),
            high_saved_again=sum(has_high(result) for _, result, _ in genuine),
            edit_findings_saved_again=sum(
                has_high(e[1], ["text_edited", "picture_edited"]) for e in genuine
            ),
            saved_again_against_as_is=round(
                roc_auc_score(
                    [0] * len(first) + [1] * len(genuine),
                    [result.risk for _, result, _ in (*first.values(), *genuine)],
                ),
                3,
            ),
        )


def painted_lines(model, rows):
    """The lines that the data set's owner painted over, against the other lines."""
    detector, inside, peaks = load_network(ModelFile.load(model)).detector, [], []
    for row in rows:
        reading = read_page(next(load_pages(row["path"].read_bytes())))
        sight = visual_inputs_of(reading.page.pixels, next(transcripts(reading)))
        logits = detector.logits(sight.detector_input)
        for number, (strip, picture) in enumerate(sight.places):
            if not picture:
                x, y = strip.x * reading.page.scale, strip.y * reading.page.scale
                inside.append(any(a < x < c and b < y < d for a, b, c, d in row["replaced_boxes"]))
                peaks.append(logits[sight.detector_input.owners == number].max())
    show(
        "replaced_boxes",
        lines=sum(inside),
        others=inside.count(False),
        roc_auc=round(roc_auc_score(inside, peaks), 3),
    )


def other_sets(model):
    def assessed(pattern):
        files = sorted(realdata.DATA.glob(pattern))
        with kanhe.Assessor(model) as assessor:
            return files, list(assessor.assess_all(Submission.of_files([each]) for each in files))

    files, results = assessed("sidtd/*.jpg")
    forged = [each.name.startswith("fake") for each in files]
    show(
        "sidtd",
        roc_auc=roc_auc_score(forged, [each.risk for each in results]),
        edit_findings={
            f.name: has_high(r, ["text_edited"]) for f, r in zip(files, results, strict=True)
        },
    )
    for pattern in (
        "grey-copies/*",
        "recapture/screen-print/*",
        "recapture/real/*",
        "licences/*.jpg",
    ):
        files, results = assessed(pattern)
        codes = [{each.code for each in result.all_findings} for result in results]
        counts = {
            code: sum(code in each for each in codes)
            for code in ("photocopy", "screen_photo", "text_edited", "no_known_document")
        }
        if "licences" not in pattern:  # The two measures, even where no known kind was found.
            page_texts = (
                read_page(next(load_pages(each.read_bytes()))).page_text for each in files
            )
            measured = np.array([(colour(a), moire(a)) for a in map(document_area, page_texts)])
            counts["grey"] = int((measured[:, 0] < LEAST_COLOUR).sum())
            counts["moire"] = int((measured[:, 1] > MOST_MOIRE).sum())
        show(pattern, files=len(files), **counts)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["edits", "painted", "others"])
    parser.add_argument("--data", type=Path, help="a folder to keep the pictures and the model in")
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    parser.add_argument("--model", type=Path, help="measure this one, and train none")
    options = parser.parse_args()
    rows = (
        realdata.licences(held_out=True) if options.split == "test" else realdata.licences()[1::9]
    )
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.data or Path(scratch)
        os.environ.setdefault("KANHE_HOME", str(folder / "home"))
        for split in ("train", "dev", options.split):
            if not (folder / split / "manifest.csv").exists():
                forge = [
                    "-m",
                    "benchmarks.forger",
                    folder / split,
                    "--split",
                    split,
                    "--repeats",
                    "2",
                ]
                subprocess.run([sys.executable, *forge], check=True)
        if not (model := options.model):
            began, model = time.perf_counter(), folder / "model.kanhe"
            simulate = [
                "-m",
                "kanhe",
                "simulate",
                *training_manifests(folder, options.split),
                "--out",
                model,
            ]
            subprocess.run([sys.executable, *simulate], check=True, stdout=sys.stderr)
            show("simulate", minutes=round((time.perf_counter() - began) / 60, 1))
        if "edits" in options.parts:
            edits(model, folder / options.split)
        if "painted" in options.parts:
            painted_lines(model, rows)
        if "others" in options.parts:
            other_sets(model)


if __name__ == "__main__":
    main()
