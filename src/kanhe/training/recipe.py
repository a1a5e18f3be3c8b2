"""The plan for training kanhe's own model."""

from kanhe.protocol.job import Optimiser, Stop

MODEL_NAME = "kanhe-tfn"
DEFAULT_ROUNDS = 200
DEFAULT_OPTIMISER = Optimiser(learning_rate=0.01, weight_decay=0.1, warmup_rounds=10)
DEFAULT_STOP = Stop(max_rounds=DEFAULT_ROUNDS)
