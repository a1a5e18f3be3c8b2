"""A job across network namespaces, with loss, delay and a partition that heals.

Needs root, and Debian's iproute2, nftables, vde-switch and vde-wirefilter. Every address is in
namespaces that it makes, with no route out of them.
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

from kanhe.federation import audit
from kanhe.federation.monitor import read_status
from kanhe.federation.simulation import local_job
from tests.federation.support import LEARNER, eventually, make_plan

HUB, COORDINATOR_ADDRESS = f"kanhe-hub-{os.getpid()}", "10.77.0.1"
DELAY_MS, LOSS_PERCENT, PARTITION_SECONDS = 20, 2, 40
ROUNDS, PARAMETERS = 30, 20_000


def run(namespace, *lines):
    for line in lines:
        subprocess.run(["ip", "netns", "exec", namespace, "sh", "-c", line], check=True)


def start(stack, namespace, *command):
    quiet = {
        "stdin": subprocess.DEVNULL,
        "stdout": subprocess.DEVNULL,
        "stderr": subprocess.DEVNULL,
    }
    process = subprocess.Popen(
        ["ip", "netns", "exec", namespace, *command], start_new_session=True, **quiet
    )

    def end():
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)

    stack.callback(end)
    return process


def add_namespace(stack, name):
    subprocess.run(["ip", "netns", "add", name], check=True)
    stack.callback(subprocess.run, ["ip", "netns", "delete", name])
    run(name, "ip link set lo up")


def add_host(stack, number, folder):
    """Host 1 is the coordinator. Each other host's link passes through a delay."""
    add_namespace(stack, name := f"kanhe-{number}-{os.getpid()}")
    run(HUB, f"ip link add v{number} up type veth peer name eth0 netns {name}")
    run(name, f"ip addr add 10.77.0.{number}/24 dev eth0", "ip link set eth0 up")
    run(
        name,
        "nft add table inet t",
        "nft 'add chain inet t in { type filter hook input priority 0; }'",
    )
    if number == 1:
        run(HUB, "ip link set v1 master net")
        return name
    run(name, f"nft add rule inet t in iifname eth0 numgen random mod 100 '<' {LOSS_PERCENT} drop")
    run(HUB, f"ip link add b{number} up type bridge", f"ip link set v{number} master b{number}")
    for tap, bridge in ((f"near{number}", f"b{number}"), (f"far{number}", "net")):
        run(HUB, f"ip tuntap add {tap} mode tap", f"ip link set {tap} up master {bridge}")
    switch = folder / f"switch{number}"
    start(
        stack,
        HUB,
        "sh",
        "-c",
        f"sleep infinity | vde_switch --hub --tap near{number} --sock {switch}",
    )
    eventually((switch / "ctl").exists)
    start(
        stack,
        HUB,
        "sh",
        "-c",
        f"sleep infinity | wirefilter -v {switch}:tap://far{number} -d {DELAY_MS}+5",
    )
    return name


def main():
    os.environ["PYTHONPATH"] = str(Path(__file__).parents[1])
    with tempfile.TemporaryDirectory() as scratch, contextlib.ExitStack() as stack:
        folder, address = Path(scratch), f"{COORDINATOR_ADDRESS}:7443"
        job = local_job(make_plan(PARAMETERS, ROUNDS), 3, folder)
        add_namespace(stack, HUB)
        run(HUB, "ip link add net up type bridge")
        host, *others = (add_host(stack, number, folder) for number in range(1, 5))
        kanhe, state = [sys.executable, "-m", "kanhe"], folder / "coordinator"
        start(stack, host, *kanhe, "enclave")
        where = ("--listen", address, "--key", state / "identity.key", "--state", state)
        start(stack, host, *kanhe, "coordinator", folder / "job.toml", *where)
        script = (
            "import sys, kanhe.federation.simulation as local; local.party_process(*sys.argv[1:])"
        )
        parties = [
            start(
                stack,
                namespace,
                sys.executable,
                "-c",
                script,
                folder / name,
                address,
                LEARNER,
                json.dumps({"seed": seed, "parameters": PARAMETERS}),
            )
            for seed, (namespace, name) in enumerate(zip(others, job.names, strict=True))
        ]
        began = time.monotonic()
        eventually(lambda: getattr(read_status(folder / "party-1"), "rounds", 0) >= 10, 300)
        run(HUB, "ip link set far3 nomaster")
        time.sleep(PARTITION_SECONDS)
        during = {name: read_status(folder / name).detail for name in job.names[:2]}
        run(HUB, "ip link set far3 master net")
        if any(party.wait(300) for party in parties):
            raise SystemExit("a party failed")
        audit(job, folder / "party-2/model")
        identical = len({(folder / name / "model").read_bytes() for name in job.names}) == 1
        seconds = round(time.monotonic() - began)
        print(
            json.dumps(
                {"identical_models": identical, "seconds": seconds, "during_partition": during}
            )
        )


if __name__ == "__main__":
    main()
