"""Flower's SecAgg+ at 5M parameters and 3 parties, with a trainer that does no work."""

import json
import time
from pathlib import Path

import flwr
import numpy as np
from flwr.client.mod import secaggplus_mod
from flwr.server.workflow import DefaultWorkflow, SecAggPlusWorkflow

PARAMETERS, PARTIES, ROUNDS = 5_000_000, 3, 2


def vector():
    return np.random.default_rng(0).standard_normal(PARAMETERS, np.float32)


class Idle(flwr.client.NumPyClient):
    def fit(self, weights, config):
        return weights, 1, {}


client = flwr.client.ClientApp(lambda context: Idle().to_client(), mods=[secaggplus_mod])
server = flwr.server.ServerApp()


@server.main()
def main(grid, context):
    ended = []

    def note_time(results):  # Called only when a round has been unmasked.
        ended.append(time.perf_counter())
        return {}

    strategy = flwr.server.strategy.FedAvg(
        fraction_evaluate=0,
        min_fit_clients=PARTIES,
        min_available_clients=PARTIES,
        initial_parameters=flwr.common.ndarrays_to_parameters([vector()]),
        fit_metrics_aggregation_fn=note_time,
    )
    legacy = flwr.server.LegacyContext(context, flwr.server.ServerConfig(ROUNDS), strategy)
    DefaultWorkflow(SecAggPlusWorkflow(PARTIES, 2))(grid, legacy)
    Path(context.run_config["clock"]).write_text(json.dumps(ended))
