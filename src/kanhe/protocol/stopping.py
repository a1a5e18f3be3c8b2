"""When training ends: a pure function of the job and the released sums."""

from collections.abc import Sequence

from kanhe.protocol.job import Plan, Stop
from kanhe.protocol.receipts import Tally


def stop_reason(plan: Plan, history: Sequence[Tally]) -> str | None:
    """Why training is over after the rounds in `history`, or None while it goes on."""
    stop = plan.stop
    if stop.target_loss is not None or stop.patience is not None:
        losses = watched_losses(history[plan.optimiser.first_rounds :])
        if losses and stop.target_loss is not None and losses[-1][1] <= stop.target_loss:
            return f"the loss reached the target of {stop.target_loss:g}"
        if losses and stop.patience and _rounds_without_gain(stop, losses) >= stop.patience:
            return f"the loss did not improve for {stop.patience} rounds"
    if len(history) >= stop.max_rounds:
        return (
            "the privacy budget was spent"
            if plan.privacy
            else f"the limit of {stop.max_rounds} rounds was reached"
        )
    return None


def watched_losses(history: Sequence[Tally]) -> list[tuple[int, float]]:
    """Round and validation loss; the training loss if no party has validation data."""
    rounds = list(enumerate(history, 1))
    validated = [
        (number, tally.validation_loss / tally.validation_weight)
        for number, tally in rounds
        if tally.validation_weight > 0
    ]
    return validated or [(n, tally.loss / tally.weight) for n, tally in rounds if tally.weight > 0]


def _rounds_without_gain(stop: Stop, losses: Sequence[tuple[int, float]]) -> int:
    best_round, best = losses[0]
    for number, loss in losses:
        if loss < best - stop.min_improvement:
            best_round, best = number, loss
    return losses[-1][0] - best_round
