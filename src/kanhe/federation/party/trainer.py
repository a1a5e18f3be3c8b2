"""The training loop's steps, shared by a party in a federation and a platform training alone."""

import secrets

import numpy as np

from kanhe._base.errors import KanheError
from kanhe._base.progress import Progress, silent
from kanhe.federation.learner import Learner, Outcome, check_model
from kanhe.federation.optimisers.adam import Adam
from kanhe.federation.optimisers.local_steps import run_local_steps
from kanhe.federation.optimisers.momentum import Momentum
from kanhe.federation.optimisers.schedule import learning_rate, trained_part
from kanhe.federation.privacy.accounting import check_budget
from kanhe.federation.privacy.mechanism import Mechanism, PrivateLearner
from kanhe.protocol.job import Plan
from kanhe.protocol.receipts import Tally
from kanhe.protocol.stopping import stop_reason
from kanhe.protocol.vectors import Vector, blocks

_METHODS: dict[str, type[Adam | Momentum]] = {"adam": Adam, "sgd": Momentum}


class Trainer:
    def __init__(self, plan: Plan, learner: Learner, quorum: int = 1) -> None:
        check_model(learner.model, plan.model)
        self._plan, self._learner = plan, learner
        self._method = _METHODS[plan.optimiser.method](plan.optimiser, plan.model.parameters)
        self._mechanism = None
        if plan.privacy:
            if not isinstance(learner, PrivateLearner):
                raise KanheError("the job asks for differential privacy, which this learner lacks")
            check_budget(plan)
            self._mechanism = Mechanism(plan.privacy, learner, quorum)
        self.weights: Vector = np.array(learner.initial_weights(), np.float32)
        self.history: list[Tally] = []

    @property
    def round(self) -> int:
        """The round that comes next."""
        return len(self.history) + 1

    @property
    def stop_reason(self) -> str | None:
        return stop_reason(self._plan, self.history)

    @property
    def arrays(self) -> dict[str, Vector]:
        return {"weights": self.weights, **self._method.state}

    @property
    def _into_last_stage(self) -> int:
        return len(self.history) - self._plan.optimiser.first_rounds

    def report(self, seed: bytes) -> tuple[Vector, Tally]:
        """This machine's vector and tally for the next round. After training stops, no vector."""
        if self._mechanism and self.stop_reason:
            counts = self._mechanism.statistics(self.weights, self._plan.model.statistics, seed)
            return np.empty(0, np.float32), counts
        if self._mechanism:
            part = trained_part(self._plan, self.round)
            return self._mechanism.gradient(self.weights, len(self.history), seed, part)
        if self.stop_reason:
            weight, loss, statistics = self._learner.validate(self.weights)
            tally = Tally(0.0, 0.0, *_weighted(weight, loss), tuple(map(float, statistics)))
            return np.empty(0, np.float32), tally
        validated = (0.0, 0.0)
        if (
            self._into_last_stage >= 0
            and not self._into_last_stage % self._plan.stop.validate_every
        ):
            validated = _weighted(*self._learner.validate(self.weights)[:2])
        gradient = run_local_steps(self._learner, self._plan.optimiser, self.weights, self.round)
        vector = np.ascontiguousarray(gradient.vector, np.float32)
        if vector.shape != self.weights.shape:
            raise KanheError(f"the gradient has shape {vector.shape}, not {self.weights.shape}")
        return vector, Tally(*_weighted(gradient.weight, gradient.loss), *validated, ())

    def advance(self, update: Vector, tally: Tally) -> None:
        rate = learning_rate(self._plan, self.round)
        settings = self._plan.optimiser
        stage = (
            settings.first_stage if settings.first_stage and self._into_last_stage < 0 else settings
        )
        shrink = np.float32(1 - rate * stage.weight_decay)
        self._method.begin_round(new_stage=self._into_last_stage == 0)
        part = trained_part(self._plan, self.round)
        for block in blocks(part.stop, part.start):
            weights = self.weights[block]
            if shrink != 1:
                weights *= shrink
            weights -= np.float32(rate) * self._method.direction(update[block], block)
        self.history.append(tally)
        if not any(each.weight for each in reversed(self.history)) and self.stop_reason:
            raise KanheError(
                f"nothing was trained: every gradient in {len(self.history)} rounds had weight 0, "
                "which means that it came from no examples"
            )


def train_alone(plan: Plan, learner: Learner, progress: Progress = silent) -> Outcome:
    trainer = Trainer(plan, learner)
    while not (reason := trainer.stop_reason):
        vector, tally = trainer.report(secrets.token_bytes(32))
        if not np.isfinite(vector).all():
            raise KanheError(f"training diverged in round {trainer.round}; lower the learning rate")
        trainer.advance(vector, tally)
        progress("Training", len(trainer.history), plan.stop.max_rounds)
    return Outcome(
        plan, trainer.weights, trainer.history, trainer.report(secrets.token_bytes(32))[1], reason
    )


def _weighted(weight: float, mean: float) -> tuple[float, float]:
    return float(weight), float(weight * mean)
