"""Flower on its fastest path: legacy gRPC, no TLS, FedAvg. Runs in Flower's own environment.

Usage: flower.py server|client PORT PARAMETERS PARTIES ROUNDS
"""

import json
import os
import resource
import sys
import time

os.environ |= {"FLWR_TELEMETRY_ENABLED": "0", "FLWR_DISABLE_UPDATE_CHECK": "1"}

import flwr
import numpy as np
from flwr.compat.client.app import start_client
from flwr.compat.server.app import start_server

role, (port, parameters, parties, rounds) = sys.argv[1], map(int, sys.argv[2:])
vector = np.random.default_rng(0).standard_normal(parameters, np.float32)
began = []


class Idle(flwr.client.NumPyClient):
    def fit(self, weights, config):
        return [vector], 1, {}


def note_time(number):
    began.append(time.perf_counter())
    return {}


if role == "client":
    start_client(server_address=f"127.0.0.1:{port}", client=Idle().to_client(), insecure=True)
else:
    strategy = flwr.server.strategy.FedAvg(
        fraction_evaluate=0,
        min_fit_clients=parties,
        min_available_clients=parties,
        initial_parameters=flwr.common.ndarrays_to_parameters([vector]),
        on_fit_config_fn=note_time,
    )
    del vector
    config = flwr.server.ServerConfig(num_rounds=rounds)
    start_server(server_address=f"127.0.0.1:{port}", config=config, strategy=strategy)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
    print(json.dumps({"began": began, "peak_megabytes": peak}))
