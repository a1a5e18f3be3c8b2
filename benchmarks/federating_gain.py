"""What federating adds on real licences, with three parties that differ by source.

The parties train on the genuine originals of the `dev` split. Models and results are kept in
`--data`, and a run that has a result there is not repeated. So give a new folder after a change to
kanhe or to the options. The last lines give the mean and the range over the seeds.
"""

import argparse
import csv
import json
import os
import shlex
import shutil
import statistics
import subprocess
import sys
from pathlib import Path

from PIL import Image

import kanhe
from benchmarks.edit_figures import assessed, false_alarms, forged, rankings, show, spread
from kanhe.model.base import BASE

_LARGE = 1280  # The long side in pixels, which divides the uploads about in half.
_PARTIES = ("licences.csv", "small-uploads.csv", "large-uploads.csv")
_RUNS = {
    "base": None,
    "federation": ["simulate", *_PARTIES],
    "licences": ["train", "licences.csv"],
    "small-uploads": ["train", "small-uploads.csv"],
    "large-uploads": ["train", "large-uploads.csv"],
    "pooled": ["train", "pooled.csv"],
    "concatenation": ["simulate", *_PARTIES, "--fusion", "concatenation"],
    **{f"epsilon-{e}": ["simulate", *_PARTIES, "--epsilon", e] for e in ("8", "3", "1")},
    "uploads": ["train", "uploads.csv"],
}
_UNSEEN_SOURCE = {"licences": "uploads", "uploads": "licences"}
_IN_TABLE = ("all", "set=names", "set=short", "set=other", "source=licences", "source=uploads")


def write_manifests(originals, folder, limit):
    """A manifest for each party, for all uploads, and for everything."""
    shutil.copytree(originals, folder / "originals", dirs_exist_ok=True)
    parties = {name: [] for name in _PARTIES}
    with (originals / "manifest.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            with Image.open(originals / row["file"]) as picture:
                size = "large" if max(picture.size) >= _LARGE else "small"
            name = "licences.csv" if row["source"] == "licences" else f"{size}-uploads.csv"
            parties[name].append(row | {"file": f"originals/{row['file']}"})
    parties = {name: spread(rows, limit) for name, rows in parties.items()}
    licences, small, large = parties.values()
    joined = {"uploads.csv": small + large, "pooled.csv": licences + small + large}
    for name, rows in (parties | joined).items():
        with (folder / name).open("w", encoding="utf-8", newline="") as file:
            (writer := csv.DictWriter(file, rows[0])).writeheader()
            writer.writerows(rows)
    show("documents", {name: len(rows) for name, rows in parties.items()})


def trained(run, seed, options):
    """The path of the run's model. None stands for the model that comes with kanhe."""
    if _RUNS[run] is None:
        return options.model
    if not (path := options.data / f"{run}-{seed}.kanhe").exists():
        start = ["--from", options.model] if options.model else []
        words = [*_RUNS[run], "--seed", str(seed), "--out", path, *start, *options.training]
        command = [sys.executable, "-m", "kanhe", *words]
        subprocess.run(command, check=True, cwd=options.data, stdout=sys.stderr)
    return path


def measured(run, model, options):
    folder, limit = forged(options.pictures, options.split), options.limit
    with kanhe.Assessor(model or BASE) as assessor:
        pictures = assessed(assessor, folder, limit)
        originals = assessed(assessor, folder / "originals", limit)
        figures = rankings(pictures) | false_alarms(pictures + originals)
        if source := _UNSEEN_SOURCE.get(run):
            # One split has too few licences to measure 3%, and this model has seen neither.
            unseen = [each for each in originals if each.column("source") == source]
            if options.split != "dev":
                unseen += assessed(assessor, options.pictures / "dev/originals", limit, source)
            [figures["genuine originals of the unseen source"]] = false_alarms(unseen).values()
    return figures


def result_of(run, seed, options):
    path = options.data / f"{run}-{seed}.{options.split}.json"
    if not path.exists():
        figures = measured(run, trained(run, seed, options), options)
        (unfinished := path.with_suffix(".part")).write_text(json.dumps(figures, indent=1))
        unfinished.replace(path)
    return json.loads(path.read_text())


def table_row(results):
    """Each figure's mean over the seeds, then its lowest and highest value."""
    row = {"seeds": len(results)}
    for group, figures in results[0].items():
        wanted = ("roc_auc", "recall_at_5pct") if group in _IN_TABLE else ("share",)
        for figure in (each for each in wanted if each in figures):
            values = [each[group][figure] for each in results]
            row[f"{group}: {figure}"] = round(statistics.mean(values), 3), min(values), max(values)
    return row


def main():
    def absolute(text):  # Training runs in `--data`.
        return Path(text).absolute()

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="*", help=f"by default, all: {', '.join(_RUNS)}")
    parser.add_argument("--data", type=absolute, required=True)
    parser.add_argument("--pictures", type=absolute, help="holds dev/ and test/; by default --data")
    parser.add_argument("--model", type=absolute, help="start from this, not kanhe's own model")
    parser.add_argument("--split", choices=["dev", "test"], default="test", help="to measure on")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--limit", type=int, help="the most licences of each party, for a trial")
    parser.add_argument(
        "--training", type=shlex.split, default=[], help="such as --training='--rounds 8'"
    )
    options = parser.parse_args()
    if not set(runs := options.runs or _RUNS) <= set(_RUNS):
        parser.error(f"the runs are {', '.join(_RUNS)}")
    options.pictures = options.pictures or options.data
    os.environ.setdefault("KANHE_HOME", str(options.pictures / "home"))
    write_manifests(forged(options.pictures, "dev") / "originals", options.data, options.limit)
    results = {run: [] for run in runs}
    for seed in range(options.seeds):
        for run in (each for each in runs if _RUNS[each] or not seed):  # The base has no seed.
            results[run].append(figures := result_of(run, seed, options))
            show(f"{run}, seed {seed}", figures["all"])
    for run, each in results.items():
        show(run, table_row(each))


if __name__ == "__main__":
    main()
