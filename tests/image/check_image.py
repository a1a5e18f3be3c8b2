"""The built image. This needs apt, QEMU and OVMF, so only `make test-image` runs it.

A host without /dev/vhost-vsock cannot dial a guest, so a second archive adds a relay to the guest:
from a serial port to vsock loopback, by the coordinator's own `connect`. The image is unchanged.
"""

import json
import re
import shutil
import socket
import struct
import subprocess
import warnings

import numpy as np
import pytest

from kanhe._base.errors import KanheError
from kanhe.attestation.quoting import PACKAGE
from kanhe.federation import audit
from kanhe.image import building, initramfs, inputs
from tests.commands import kanhe
from tests.federation.learners import weights_of
from tests.federation.support import eventually, make_federation, model_of, pooled_weights
from tests.image.test_measuring import firmware

RELAY = b"""#!/usr/bin/python3.11 -IB
import os, threading, time
if os.fork():
    os.execv("/init", ["/init"])
from kanhe.protocol.transport import Disconnected, connect
while True:
    try:
        connect("vsock:1:7444", 5).close()
        break
    except Disconnected:
        time.sleep(1)
port = os.open("/dev/vport0p1", os.O_RDWR)
print("relay ready", flush=True)
while not (first := os.read(port, 1 << 15)):  # Empty until the host connects.
    time.sleep(0.1)
enclave = connect("vsock:1:7444", 600)
enclave.sendall(first)
def upwards():
    while data := memoryview(enclave.recv(1 << 15)):
        while data := data[os.write(port, data):]:
            pass
threading.Thread(target=upwards).start()
while data := os.read(port, 1 << 15):
    enclave.sendall(data)
"""
UEFI = ("-machine", "q35", "-smp", "2", "-bios", "/usr/share/ovmf/OVMF.fd")


@pytest.fixture(scope="module")
def pinned(tmp_path_factory):
    """The options that name the inputs."""
    folder, lock = tmp_path_factory.mktemp("inputs"), inputs.DEFAULT_LOCK
    try:
        inputs.read_inputs(inputs.load_lock(lock), folder, fetch=True)
    except KanheError as error:  # Debian's mirrors drop a package once it is superseded.
        warnings.warn(f"testing with today's packages, not the pinned ones: {error}", stacklevel=1)
        kanhe("image", "lock", "--out", lock := folder / "lock.json", "--inputs", folder)
    return lock, folder


def build(pinned, out, *options):
    kanhe("image", "build", "--lock", pinned[0], "--inputs", pinned[1], "--out", out, *options)
    return json.loads((out / "image.json").read_text())


@pytest.mark.parametrize("protection", ["simulated", "tdx", "nitro"])
def test_two_builds_agree_and_one_byte_of_code_changes_them(pinned, tmp_path, protection):
    (kernel := tmp_path / "bzImage").write_bytes(b"stand-in")
    registers = ":".join(["a" * 96] * 3)
    options = ("--protection", protection, "--kernel", kernel, "--firmware-registers", registers)
    first, second = (build(pinned, tmp_path / name, *options) for name in "ab")
    assert first == second
    assert all(
        path.read_bytes() == (tmp_path / "b" / path.name).read_bytes()
        for path in (tmp_path / "a").iterdir()
    )

    def build_copy():
        target = building.Target(protection, kernel, firmware_registers=registers)
        return building.build(
            target, inputs.load_lock(pinned[0]), pinned[1], tmp_path / "c", package=package
        )

    package = shutil.copytree(PACKAGE, tmp_path / "elsewhere")
    assert build_copy().digest == first["digest"]
    source = package / "enclave/rounds.py"
    source.write_text(source.read_text().replace("1e15", "1e16", 1))
    changed = build_copy()
    assert changed.digest != first["digest"] and set(changed.measurements).isdisjoint(
        first["measurements"]
    )


def boot(image, archive, command_line, console):
    return [
        *(
            "qemu-system-x86_64",
            "-accel",
            "tcg",
            "-cpu",
            "max",
            "-m",
            "512",
            "-nodefaults",
            "-no-reboot",
        ),
        *("-display", "none", "-serial", f"file:{console}", "-kernel", image / "vmlinuz"),
        *("-initrd", archive, "-append", command_line),
    ]


@pytest.mark.parametrize("protection", ["tdx", "sev-snp"])
def test_a_hardware_image_gets_as_far_as_its_hardware_s_driver(pinned, tmp_path, protection):
    built = build(
        pinned, tmp_path, "--protection", protection, "--firmware", firmware(tmp_path / "OVMF.fd")
    )
    archive, console = tmp_path / "initramfs.cpio", tmp_path / "console"
    line = built["command_line"].replace("console=null", "console=ttyS0")
    subprocess.run(boot(tmp_path, archive, line, console), check=True, timeout=240)
    driver = max(re.findall(rb"modules/\d\d\.ko", archive.read_bytes())).decode()
    assert f"[Errno 19] cannot set up /{driver}" in console.read_text()  # No such device.


def test_the_nitro_image_starts_before_the_kernel_has_random_numbers(pinned, tmp_path):
    """As on nitro-cli's 4.14 kernel. Here it is Debian's, on a processor with no RDRAND."""
    build(pinned, tmp_path, "--protection", "simulated")
    built = build(pinned, tmp_path, "--protection", "nitro", "--kernel", tmp_path / "vmlinuz")
    image = (tmp_path / "enclave.eif").read_bytes()
    (archive := tmp_path / "nitro.cpio").write_bytes(image[image.rindex(b"07070100000001") :])
    line, console = built["command_line"].replace("=null", "=ttyS0"), tmp_path / "console"
    qemu = [*boot(tmp_path, archive, line, console), "-cpu", "max,-rdrand,-rdseed"]
    subprocess.run(qemu, check=True, timeout=240)
    said = console.read_text()  # This kernel has no vsock, which is the last thing that it needs.
    assert "in listen" in said and "Address family not supported" in said, said


def acpi_table():
    """Its code writes "!" to port 0xE9 as it is loaded. A host's would write to memory."""
    code = b"\x5b\x80PORT\x01\x0a\xe9\x01"  # OperationRegion (PORT, SystemIO, 0xE9, 1)
    code += b"\x5b\x81\x0bPORT\x01BYTE\x08"  # Field (PORT, ByteAcc) { BYTE, 8 }
    code += b"\x70\x0a!BYTE"  # Store ("!", BYTE)
    names = (b"KANHE ", b"TEST    ", 1, b"TEST", 1)
    table = bytearray(struct.pack("<4sIBB6s8sI4sI", b"SSDT", 36 + len(code), 2, 0, *names) + code)
    table[9] = -sum(table) % 256
    return table


def test_an_sev_snp_guest_runs_no_acpi_table_of_its_host_s(pinned, tmp_path):
    options = ("--protection", "sev-snp", "--firmware", firmware(tmp_path / "OVMF.fd"))
    line = build(pinned, tmp_path, *options)["command_line"].replace("=null", "=ttyS0")
    (tmp_path / "table").write_bytes(acpi_table())
    console, port = tmp_path / "console", tmp_path / "port"
    for each, written in ((line.replace("acpi=off", ""), "!"), (line, "")):
        qemu = [*boot(tmp_path, tmp_path / "initramfs.cpio", each, console), *UEFI]
        qemu += ["-acpitable", f"file={tmp_path / 'table'}", "-debugcon", f"file:{port}"]
        subprocess.run(qemu, check=True, timeout=240)
        assert "cannot set up /modules" in console.read_text() and port.read_text() == written


@pytest.mark.parametrize("acpi", [True, False])
def test_a_whole_job_with_the_enclave_in_its_image_over_vsock(pinned, tmp_path, acpi):
    """With no ACPI it boots as an SEV-SNP guest does, and must still find its PCI devices."""
    built = build(pinned, image := tmp_path / "image", "--protection", "simulated")
    line = f"{built['command_line']} rdinit=/relay{'' if acpi else ' acpi=off'}"
    relay = initramfs.archive_of({"relay": (initramfs.PROGRAM, RELAY)})
    (tmp_path / "both.cpio").write_bytes((image / "initramfs.cpio").read_bytes() + relay)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    console = tmp_path / "console"
    qemu = [
        *boot(image, tmp_path / "both.cpio", line, console),
        *(() if acpi else UEFI),
        *("-chardev", f"socket,id=c,host=127.0.0.1,port={port},server=on,wait=off,nodelay=on"),
        *("-device", "virtio-serial-pci", "-device", "virtserialport,chardev=c,nr=1"),
    ]
    with subprocess.Popen(qemu) as guest, make_federation(tmp_path / "job") as run:
        try:
            eventually(
                lambda: (
                    guest.poll() is not None
                    or (console.exists() and "relay ready" in console.read_text())
                ),
                240,
            )
            assert guest.poll() is None, console.read_text()
            assert list(run.job.measurements) == built["measurements"]
            run.addresses["enclave"] = f"127.0.0.1:{port}"
            for role in ("coordinator", *run.job.names):
                run.start(role)
            assert [run.processes[name].wait(60) for name in run.job.names] == [0] * 3, (
                console.read_text()
            )
        finally:
            guest.kill()
        audit(run.job, model_of(run))
        np.testing.assert_allclose(
            weights_of(model_of(run)), pooled_weights(run.job.plan), atol=1e-5
        )
    said = [line for line in console.read_text().splitlines() if line.startswith("INFO")]
    assert f"new instance for job {run.job.hash.hex()}" in said[-1] or "keys are gone" in said[-1]
    assert len(said) <= 4, "it logs nothing about rounds"
