import json
import time

import numpy as np
from msgspec.structs import replace

from kanhe.federation import Aggregation, Identity, Optimiser, Plan, Stop, new_job
from kanhe.federation.monitor import read_status
from kanhe.federation.party.local_update import LocalUpdate
from kanhe.federation.party.trainer import Trainer
from kanhe.federation.simulation import MODEL_NAME, LocalFederation, local_job
from kanhe.protocol import receipts
from kanhe.protocol.job import Privacy
from kanhe.protocol.messages import Aggregate
from kanhe.protocol.receipts import Tally
from kanhe.protocol.vectors import to_wire
from tests.federation.learners import PARAMETERS, Quadratic

LEARNER = "tests.federation.learners:quadratic"
MASKED = {"protection": "masked", "aggregation": Aggregation(clip_norm=2000.0, max_weight=16.0)}


def make_plan(parameters=PARAMETERS, rounds=5, optimiser=None, **stop):
    optimiser = optimiser or Optimiser(learning_rate=0.1)
    return Plan(Quadratic(0, parameters).model, optimiser, Stop(max_rounds=rounds, **stop))


def private(plan):
    """With so much noise that any short job is within the budget."""
    return replace(plan, privacy=Privacy(8.0, 1e-5, 0.5, 1.0, 9.0, 9.0, 4.0))


def make_federation(directory, *, count=3, plan=None, each=None, special=None, **options):
    plan = plan or make_plan()
    directory.mkdir(exist_ok=True)
    job = local_job(plan, count, directory, **options)
    common = {"parameters": plan.model.parameters} | (each or {})
    arguments = [{"seed": seed} | common | (special or {}).get(seed, {}) for seed in range(count)]
    return LocalFederation(job, directory, LEARNER, list(map(json.dumps, arguments)))


def model_of(federation, party="party-1"):
    return federation.directory / party / MODEL_NAME


def pooled_weights(plan, count=3):
    """What one machine holding everyone's data would compute."""
    learners = [Quadratic(seed, plan.model.parameters) for seed in range(count)]
    trainer = Trainer(plan, learners[0])
    for step in range(plan.stop.max_rounds):
        gradients = [learner.gradient(trainer.weights, step) for learner in learners]
        mean = np.average([g.vector for g in gradients], 0, [g.weight for g in gradients])
        trainer.advance(mean.astype(np.float32), Tally(1, 1, 0, 0, ()))
    return trainer.weights


def eventually(condition, seconds=300):
    """The limit is for a slow machine that has a queue of documents to read."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.01)
    return result


def status_of(federation, role):
    return read_status(federation.directory / role)


def wait_for_round(federation, number, role="party-1"):
    journal = federation.directory / role / "journal.json"
    eventually(lambda: journal.exists() and json.loads(journal.read_text())["round"] >= number)


def last_words(federation, role):
    """What `role` printed as it failed."""
    process = federation.processes[role]
    assert process.wait(60) == 1
    return process.stdout.read().decode()


class HonestParties:
    """Honest parties, without a network, for tests that play the coordinator."""

    def __init__(self, count=3, parameters=8, plan=None, protection="simulated", **options):
        self.identities = {name: Identity.generate(name) for name in "abcdefg"[:count]}
        self.job = new_job(
            plan or make_plan(parameters),
            coordinator=Identity.generate("host").member,
            parties=[identity.member for identity in self.identities.values()],
            address="127.0.0.1:0",
            protection=protection,
            **options,
        )
        self.state = receipts.first_state(self.job)

    def vector(self, name):
        return np.full(self.job.plan.model.parameters, ord(name) - 96, np.float32)

    def contribution(self, name, enclave, *, vector=None, keys=None, **changes):
        data = to_wire(self.job, self.vector(name) if vector is None else vector)
        offer = LocalUpdate(name, 1, self.job.hash, self.state, data, Tally(1.0, 0.5, 0.0, 0.0, ()))
        keys = keys or self.identities[name].keys
        message, chunks = offer._replace(**changes).seal(self.job, keys, enclave)
        return message, b"".join(map(bytes, chunks))

    def votes(self, members, number=1, parent=None):
        statement = receipts.vote_statement(self.job, number, parent or self.job.hash, members)
        return {name: self.identities[name].keys.sign(statement) for name in members}


def request_of(contributions, votes=None):
    payload = b"".join(payload for _, payload in contributions)
    return Aggregate(tuple(message for message, _ in contributions), votes or {}), payload
