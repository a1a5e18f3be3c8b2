"""The time of a round in kanhe and in Flower: real processes, and a trainer that does no work.

Kanhe runs with TLS, sealing, receipts and durability on, for long enough to include checkpoints.
Both take the mean after two rounds of warming up, and both average and apply a whole vector.
"""

import argparse
import contextlib
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from kanhe.federation import Gradient, Optimiser, Plan, Stop, Validation, describe_model
from kanhe.federation.simulation import COORDINATOR, ENCLAVE, LocalFederation, local_job

ROOT = Path(__file__).parents[1]
WARM_UP = 2
# Parameters, parties, then timed rounds for kanhe and for Flower.
CASES = {
    "5m_x3": (5_000_000, 3, 50, 20),
    "5m_x10": (5_000_000, 10, 25, 8),
    "100k_x3": (100_000, 3, 300, 300),
}
SCALE = {
    "1m_x5": (10**6, 5),
    "1m_x50": (10**6, 50),
    "5m_x3": (5 * 10**6, 3),
    "50m_x3": (50 * 10**6, 3),
}


class Idle:
    def __init__(self, argument):
        parameters, self._clock = json.loads(argument)
        self._vector = np.random.default_rng(0).standard_normal(parameters, np.float32)
        self.model = describe_model("idle", {"w": [parameters]}, self._vector)
        self._began = []

    def initial_weights(self):
        return self._vector

    def gradient(self, weights, step):
        self._began.append(time.perf_counter())
        return Gradient(self._vector, 1.0, 1.0)

    def validate(self, weights):
        return Validation()

    def export(self, outcome):
        if self._clock:
            Path(self._clock).write_text(json.dumps(self._began))
        return outcome.weights.tobytes()


def mean_round(began):
    return round((began[-1] - began[WARM_UP]) / (len(began) - 1 - WARM_UP), 4)


def run_kanhe(parameters, parties, rounds, **options):
    optimiser = Optimiser(method="sgd", momentum=0, learning_rate=1)
    plan = Plan(
        Idle(f"[{parameters}, null]").model, optimiser, Stop(max_rounds=WARM_UP + rounds + 1)
    )
    peaks = {}
    # Beside the checkout, as a temporary folder may be in memory, where syncing costs nothing.
    with tempfile.TemporaryDirectory(prefix=".bench-", dir=ROOT) as scratch:
        folder, clock = Path(scratch), f"{scratch}/clock"
        arguments = [json.dumps([parameters, None if i else clock]) for i in range(parties)]
        job = local_job(plan, parties, folder, **options)
        with LocalFederation(job, folder, "benchmarks.federation:Idle", arguments) as federation:

            def note_memory(*_):
                for role in (COORDINATOR, ENCLAVE):
                    with contextlib.suppress(OSError, LookupError):
                        status = Path(f"/proc/{federation.processes[role].pid}/status").read_text()
                        peaks[role] = int(status.split("VmHWM:")[1].split()[0]) >> 10

            federation.start_all()
            federation.wait(note_memory)
        return {
            "seconds": mean_round(json.loads(Path(clock).read_text())),
            "peak_megabytes": sum(peaks.values()),
        }


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_for_port(port):
    for _ in range(300):
        with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return
        time.sleep(0.1)


def run_flower(python, parameters, parties, rounds):
    port = free_port()

    def start(role, **options):
        numbers = map(str, (port, parameters, parties, WARM_UP + rounds + 1))
        command = [python, ROOT / "benchmarks/peers/flower.py", role, *numbers]
        process = stack.enter_context(
            subprocess.Popen(command, stderr=subprocess.DEVNULL, **options)
        )
        stack.callback(process.kill)
        return process

    with contextlib.ExitStack() as stack:
        server = start("server", stdout=subprocess.PIPE)
        wait_for_port(port)
        for _ in range(parties):
            start("client")
        result = json.loads(server.communicate(timeout=900)[0].splitlines()[-1])
    return {"seconds": mean_round(result["began"]), "peak_megabytes": result["peak_megabytes"]}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--flower", help="the Python of an environment that has Flower")
    parser.add_argument("--scale", action="store_true", help="kanhe alone, on larger jobs")
    options = parser.parse_args()
    os.environ["PYTHONPATH"] = str(ROOT)
    if options.scale:
        for name, (parameters, parties) in SCALE.items():
            figures = run_kanhe(parameters, parties, 5)
            per_gigabyte = round(figures["seconds"] / (4e-9 * parameters * parties), 2)
            print(
                json.dumps({name: figures | {"seconds_per_gigabyte_sent": per_gigabyte}}),
                flush=True,
            )
        return
    results = {}
    for name, (parameters, parties, ours, theirs) in CASES.items():
        results[name] = {"kanhe": run_kanhe(parameters, parties, ours)}
        if options.flower:
            results[name]["flower"] = run_flower(options.flower, parameters, parties, theirs)
        print(name, results[name], file=sys.stderr)
    if options.flower:
        speedup = {
            n: round(r["flower"]["seconds"] / r["kanhe"]["seconds"], 2) for n, r in results.items()
        }
        print(json.dumps({"speedup": speedup, "cases": results}))


if __name__ == "__main__":
    main()
