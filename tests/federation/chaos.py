"""Jobs with processes killed at random. `python -m tests.federation.chaos 100` runs many."""

import json
import os
import random
import shutil
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from kanhe.federation import audit
from tests.federation.support import MASKED, make_federation, make_plan, model_of

ROUNDS = 55  # Past two checkpoints.
SHAPES = {"everyone": {"count": 3}, "quorum": {"count": 4, "quorum": 3}, "masked": MASKED}


class Reference:
    """An undisturbed run, and the job and keys with which to run it again."""

    def __init__(self, folder, shape):
        self._folder, self._options = folder, {"plan": make_plan(rounds=ROUNDS), **SHAPES[shape]}
        with make_federation(folder / "fresh", **self._options):
            pass
        with self._federation("reference") as run:
            began = time.monotonic()
            run.start_all()
            run.wait()
            self.seconds, self.model = time.monotonic() - began, model_of(run).read_bytes()

    def disturbed(self, seed):
        """Kills one to three processes. Returns each, with the round that the job had reached."""
        rng, killed = random.Random(seed), []
        with self._federation(f"run-{seed}") as run:
            run.start_all()
            began = time.monotonic()
            for moment in sorted(rng.uniform(0.15, 1.05) for _ in range(rng.randint(1, 3))):
                time.sleep(max(0, began + moment * self.seconds - time.monotonic()))
                servers = [each for each in run.processes if each not in run.job.names]
                role = rng.choice([*servers, rng.choice(run.job.names)])
                run.processes[role].kill()
                journal = run.directory / "party-1/journal.json"
                killed.append(
                    (role, json.loads(journal.read_text())["round"] if journal.exists() else 0)
                )
                time.sleep(rng.uniform(0, 0.2))
                run.start(role)
            run.wait()
            for name in run.job.names:
                assert model_of(run, name).read_bytes() == self.model, (seed, killed)
                audit(run.job, model_of(run, name))
        shutil.rmtree(run.directory)
        return killed

    def _federation(self, name):
        return make_federation(
            shutil.copytree(self._folder / "fresh", self._folder / name), **self._options
        )


def main(runs):
    os.environ["PYTHONPATH"] = str(Path(__file__).parents[2])
    kills = Counter()
    for offset, shape in enumerate(SHAPES):
        with tempfile.TemporaryDirectory() as scratch:
            reference = Reference(Path(scratch), shape)
            for seed in range(offset, runs, len(SHAPES)):
                for role, number in reference.disturbed(seed):
                    phase = (
                        "starting" if number == 0 else "ending" if number > ROUNDS else "training"
                    )
                    kills.update([role.partition("-")[0], phase])
    print(json.dumps({"identical_runs": runs, "kills": kills}))


if __name__ == "__main__":
    main(int(sys.argv[1]))
