"""The learning rate by round: linear warm-up (Goyal et al. 2017, arXiv:1706.02677), then decay."""

from kanhe.protocol.job import Plan


def learning_rate(plan: Plan, number: int) -> float:
    settings = plan.optimiser
    rate = settings.learning_rate * min(1.0, number / (settings.warmup_rounds + 1))
    if settings.schedule == "linear":
        rate *= 1 - (number - 1) / plan.stop.max_rounds
    return rate
