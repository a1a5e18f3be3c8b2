"""What each platform will report for an image, computed without the hardware."""

import hashlib
import json
import struct
import tempfile
import zlib
from pathlib import Path
from typing import NamedTuple

from kanhe._base.errors import InputError


class Boot(NamedTuple):
    kernel: bytes
    command_line: str
    initramfs: bytes


def extended(*contents: bytes) -> str:
    """A register that starts at zero, after each of `contents` has been measured into it."""
    register = bytes(48)
    for content in contents:
        register = hashlib.sha384(register + hashlib.sha384(content).digest()).digest()
    return register.hex()


def nitro_pcr0(boot: Boot) -> str:
    return extended(boot.kernel + boot.command_line.encode() + boot.initramfs)


def nitro_image(boot: Boot) -> bytes:
    """Version 4 of AWS's Enclave Image File."""
    unknown = dict.fromkeys(("BuildToolVersion", "OperatingSystem", "KernelVersion"), "")
    built = {"BuildTime": "1970-01-01T00:00:00+00:00", "BuildTool": "kanhe", **unknown}
    metadata = {"ImageName": "kanhe", "ImageVersion": "1", "BuildMetadata": built}
    described = json.dumps(metadata | {"DockerInfo": {}, "CustomMetadata": {}}).encode()
    sections = [
        (1, boot.kernel),
        (2, boot.command_line.encode()),
        (5, described),
        (3, boot.initramfs),
    ]
    body, offsets, sizes = bytearray(), [0] * 32, [0] * 32
    for index, (kind, data) in enumerate(sections):
        offsets[index], sizes[index] = 548 + len(body), len(data)
        body += struct.pack(">HHQ", kind, 0, len(data)) + data
    header = struct.pack(
        ">4sHHQQ2xH64Q4x", b".eif", 4, 0, 1 << 30, 2, len(sections), *offsets, *sizes
    )
    return header + zlib.crc32(body, zlib.crc32(header)).to_bytes(4) + body


def tdx_measurements(boot: Boot, firmware_registers: str) -> list[str]:
    """`firmware_registers` is MRTD:RTMR0:RTMR1. RTMR2 covers the command line and kanhe's code."""
    # OVMF adds this to the command line: at the end before 2025, and at the start since.
    lines = (f"{boot.command_line} initrd=initrd", f"initrd=initrd {boot.command_line}")
    registers = (extended(f"{line}\0".encode("utf-16-le"), boot.initramfs) for line in lines)
    return [f"{firmware_registers}:{rtmr2}:{extended()}" for rtmr2 in registers]


def sev_snp_measurement(boot: Boot, firmware: Path, vcpus: int, vcpu_type: str) -> str:
    from sevsnpmeasure import guest, sev_mode, vcpu_types

    if vcpu_type not in vcpu_types.CPU_SIGS:
        raise InputError(f"the vCPU type must be one of {', '.join(vcpu_types.CPU_SIGS)}")
    with tempfile.TemporaryDirectory() as scratch:
        (kernel := Path(scratch, "kernel")).write_bytes(boot.kernel)
        (initramfs := Path(scratch, "initramfs")).write_bytes(boot.initramfs)
        machine = (sev_mode.SevMode.SEV_SNP, vcpus, vcpu_types.CPU_SIGS[vcpu_type], str(firmware))
        try:
            digest = guest.calc_launch_digest(
                *machine, str(kernel), str(initramfs), boot.command_line, 1
            )
        except (RuntimeError, ValueError) as error:
            raise InputError(
                f"{firmware} would not measure the kernel and kanhe's code ({error}); "
                "use OVMF built from AmdSevX64.dsc"
            ) from None
    return str(digest.hex())
