"""What each protection costs the model, on synthetic merchants: masking, poisoning and privacy.

Every run starts from one edit detector, trained on other merchants, and trains the fusion.
"""

import argparse
import csv
import json
import os
import random
import tempfile
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

import kanhe
from kanhe.evaluation.scoring import score
from kanhe.federation import Aggregation, run_locally
from kanhe.training.config.defaults import aggregation_for
from kanhe.training.plans import learner_for
from kanhe.training.train import LabelledManifest, prepare

PARTIES, POISONERS = 7, 2
METHODS = ("mean", "multi_krum", "trimmed_mean")
FACTORS = {"none": 1, "sign flip": -1, "scaling": -10, "label flip": 1}


def learner(argument):
    manifest, attack, start = json.loads(argument)
    (examples,) = prepare([LabelledManifest.read(manifest)])
    if attack == "label flip":
        examples.training = [each._replace(forged=not each.forged) for each in examples.training]
    made = learner_for(kanhe.make_plan(start=start, detector_rounds=0), examples, start)
    honest = made.gradient
    made.gradient = lambda *at: (g := honest(*at))._replace(
        vector=g.vector * np.float32(FACTORS[attack])
    )
    return made


def dealt(manifests, folder):
    """The same merchants, dealt at random to seven parties."""
    hands = [[] for _ in range(PARTIES)]
    for manifest in manifests:
        with manifest.open(encoding="utf-8") as file:
            for row in csv.DictReader(file):
                hand = random.Random(row["merchant"]).choice(hands)
                hand.append(row | {"file": manifest.parent.resolve() / row["file"]})
    for index, rows in enumerate(hands):
        with (path := folder / f"hand-{index}.csv").open("w", encoding="utf-8") as file:
            (writer := csv.DictWriter(file, rows[0])).writeheader()
            writer.writerows(rows)
        yield str(path)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["masking", "privacy", *METHODS])
    parser.add_argument("--data", type=Path, help="the same data, if it has been made already")
    options = parser.parse_args()
    os.environ["PYTHONPATH"] = str(Path(__file__).parents[1])
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        if options.data is None:
            os.environ["KANHE_HOME"] = str(folder / "home")
            kanhe.synthesise(folder / "data")
        manifests = sorted((data := options.data or folder / "data").glob("party-*/manifest.csv"))

        others = kanhe.synthesise(folder / "others", parties=1, submissions=30, seed=106).parties[0]
        start = str(folder / "start")
        kanhe.train(others, out=start, rounds=201, detector_rounds=200)
        plan = {"start": start, "detector_rounds": 0}

        def report(name, model):
            with kanhe.Assessor(model) as assessor:
                scored = score("test", kanhe.read_manifest(data / "test/manifest.csv"), assessor)
            print(
                json.dumps({name: round(roc_auc_score(scored.forged, scored.risks), 4)}), flush=True
            )

        runs = {}
        if "masking" in options.parts:
            runs |= {"enclave": {}, "masked": {"protection": "masked"}}
        if "privacy" in options.parts:
            runs |= {f"epsilon {each}": {"epsilon": each} for each in (8, 3, 1)}
        for name, settings in runs.items():
            report(name, kanhe.simulate(manifests, out=folder / "model", **plan, **settings).path)
        if methods := [each for each in METHODS if each in options.parts]:
            hands = list(dealt(manifests, folder))
            for method in methods:
                wanted = Aggregation(method, 0 if method == "mean" else POISONERS)
                rules = aggregation_for("simulated", wanted, kanhe.make_plan(**plan))
                for attack in FACTORS:
                    arguments = [
                        json.dumps([hand, attack if i < POISONERS else "none", start])
                        for i, hand in enumerate(hands)
                    ]
                    name = f"{method}, {attack}"
                    report(
                        name,
                        run_locally(
                            kanhe.make_plan(**plan),
                            learner,
                            arguments,
                            directory=folder / name,
                            aggregation=rules,
                        ),
                    )


if __name__ == "__main__":
    main()
