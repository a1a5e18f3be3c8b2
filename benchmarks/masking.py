"""A masked round against Flower's SecAgg+ and its unprotected legacy round: 5M parameters x 3.

SecAgg+ runs on a SuperLink with SuperNodes, the only way that Flower deploys it. Its second round
is timed.
"""

import contextlib
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.federation import CASES, ROOT, free_port, run_flower, run_kanhe, wait_for_port
from kanhe.federation import Aggregation


def run_secagg(programs):
    with tempfile.TemporaryDirectory() as scratch, contextlib.ExitStack() as stack:
        link, clock = free_port(), Path(scratch, "clock")
        config = '[superlink]\ndefault = "here"\n[superlink.here]\ninsecure = true\n'
        config += f'address = "127.0.0.1:{link}"\n'
        Path(scratch, "config.toml").write_text(config)
        quiet = {
            "FLWR_TELEMETRY_ENABLED": "0",
            "FLWR_DISABLE_UPDATE_CHECK": "1",
            "FLWR_HOME": scratch,
        }
        environment = os.environ | quiet | {"PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"}
        log = stack.enter_context(Path(scratch, "log").open("w+"))

        def start(*command):
            options = {"env": environment, "stdout": log, "stderr": log, "start_new_session": True}
            process = subprocess.Popen(list(map(str, command)), **options)
            stack.callback(end_group, process)

        start(
            "flower-superlink",
            "--insecure",
            "--port",
            link,
            "--disable-runtime-dependency-installation",
        )
        wait_for_port(link)
        for _ in range(3):
            start(
                "flower-supernode",
                "--insecure",
                "--superlink",
                f"127.0.0.1:{link}",
                "--port",
                free_port(),
            )
        start(
            "flwr",
            "run",
            ROOT / "benchmarks/peers/secagg",
            "here",
            "--stream",
            "-c",
            f'clock="{clock}"',
        )
        deadline = time.monotonic() + 240
        while not (clock.exists() and clock.read_text()):
            if time.monotonic() > deadline or "Traceback" in Path(log.name).read_text():
                raise SystemExit(f"SecAgg+ did not finish:\n{Path(log.name).read_text()[-3000:]}")
            time.sleep(1)
        first, second = json.loads(clock.read_text())
        return round(second - first, 2)


def end_group(process):
    with contextlib.suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def main(python):
    os.environ["PYTHONPATH"] = str(ROOT)
    parameters, parties, ours, theirs = CASES["5m_x3"]
    bounds = Aggregation(clip_norm=100.0, max_weight=1.0)
    seconds = {
        "masked": run_kanhe(parameters, parties, ours, protection="masked", aggregation=bounds)[
            "seconds"
        ],
        "flower_legacy": run_flower(python, parameters, parties, theirs)["seconds"],
        "flower_secagg": run_secagg(Path(python).absolute().parent),
    }
    ratios = {
        "speedup_over_secagg": round(seconds["flower_secagg"] / seconds["masked"], 1),
        "time_over_legacy": round(seconds["masked"] / seconds["flower_legacy"], 2),
    }
    print(json.dumps(ratios | {"seconds": seconds}))


if __name__ == "__main__":
    main(sys.argv[1])
