"""The learning rate by round: linear warm-up (Goyal et al. 2017, arXiv:1706.02677), then decay."""

from kanhe.protocol.job import Plan


def learning_rate(plan: Plan, number: int) -> float:
    """Each stage has a schedule of its own."""
    settings, first = plan.optimiser, plan.optimiser.first_stage
    if first and number <= first.rounds:
        rate, length = first.learning_rate, first.rounds
    else:
        rate, length = settings.learning_rate, plan.stop.max_rounds - settings.first_rounds
        number -= settings.first_rounds
    rate *= min(1.0, number / (settings.warmup_rounds + 1))
    if settings.schedule == "linear":
        rate *= 1 - (number - 1) / length
    return rate


def trained_part(plan: Plan, number: int) -> slice:
    """The parameters that round `number` changes."""
    first, count = plan.optimiser.first_stage, plan.model.parameters
    boundary = min(first.parameters, count) if first else 0
    return slice(0, boundary) if number <= plan.optimiser.first_rounds else slice(boundary, count)
