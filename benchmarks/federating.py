"""The federation against each party on the forgeries that it has not met, and against pooling.

It measures on what `kanhe demo` left in a folder.
"""

import argparse
import json
from pathlib import Path

import numpy as np
from msgspec.structs import replace
from sklearn.metrics import roc_auc_score

import kanhe
from kanhe.evaluation.scoring import score
from kanhe.federation.party.trainer import train_alone
from kanhe.model.file import ModelFile
from kanhe.training.config.settings import Settings
from kanhe.training.data.dataset import Examples
from kanhe.training.learners.initialisation import initial_model
from kanhe.training.learners.risk_learner import RiskLearner
from kanhe.training.train import LabelledManifest, prepare


def pool(listings, plan, out):
    """One trainer with all the data, and batches as large as the parties' together."""
    gathered, settings = prepare(listings), Settings.of(plan)
    examples = Examples(
        *(
            [each for party in gathered for each in getattr(party, part)]
            for part in ("training", "held_out")
        )
    )
    sizes = {name: len(listings) * getattr(settings, name) for name in ("pages", "batch_size")}
    learner = RiskLearner(examples, initial_model(replace(settings, **sizes)), plan.optimiser)
    out.write_bytes(learner.export(train_alone(replace(plan, model=learner.model), learner)))
    return out


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    listings = [
        LabelledManifest.read(each) for each in sorted(folder.glob("data/party-*/manifest.csv"))
    ]
    test = kanhe.read_manifest(folder / "data/test/manifest.csv")
    kinds = np.array([each.columns["forgery"] for each in test])

    def auc(model, forgeries):
        with kanhe.Assessor(model) as assessor:
            risks, chosen = (
                score("test", test, assessor).risks,
                np.isin(kinds, [*forgeries, "none"]),
            )
        return round(roc_auc_score(kinds[chosen] != "none", risks[chosen]), 4)

    shared = folder / "model.kanhe"
    for manifest, submissions in listings:
        name, unmet = manifest.parent.name, set(kinds) - {e.columns["forgery"] for e in submissions}
        alone = auc(folder / f"{name}-alone.kanhe", unmet)
        print(
            json.dumps(
                {name: {"unmet": sorted(unmet), "alone": alone, "federated": auc(shared, unmet)}}
            )
        )
    pooled = pool(listings, ModelFile.load(shared).card.plan, folder / "pooled.kanhe")
    print(
        json.dumps({"all kinds": {"pooled": auc(pooled, kinds), "federated": auc(shared, kinds)}})
    )


if __name__ == "__main__":
    main()
