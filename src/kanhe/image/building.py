"""From pinned inputs and this installation's trusted code to an image and its measurement."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec

from kanhe._base.errors import UsageError
from kanhe._base.files import read_file, write_file
from kanhe._base.formats import pretty_json
from kanhe._base.outputs import prepare_output
from kanhe.attestation.quoting import PACKAGE, source_measurement, trusted_sources
from kanhe.image import initramfs, measuring
from kanhe.image.inputs import Lock, read_inputs

_VSOCK = ("vsock", "vmw_vsock_virtio_transport_common")
_CONFIDENTIAL = (*_VSOCK, "vmw_vsock_virtio_transport", "configfs", "tsm")
_MODULES = {
    "simulated": (*_VSOCK, "vsock_loopback", "vmw_vsock_virtio_transport"),
    "tdx": (*_CONFIDENTIAL, "tdx-guest"),
    "sev-snp": (
        *_CONFIDENTIAL,
        "crypto_null",
        "gf128mul",
        "ghash-generic",
        "gcm",
        "sev-guest",
    ),
    "nitro": (),
}
# The host may neither seed the generator nor read a console, where a crash would print registers.
_COMMAND_LINE = "quiet panic=-1 oops=panic random.trust_cpu=on random.trust_bootloader=off"
_PLATFORM_LINES = {
    "simulated": "console=ttyS0",
    "nitro": "console=null reboot=k pci=off",
    "tdx": "console=null",  # Its ACPI tables are measured, in RTMR0.
    # The host writes the ACPI tables, nothing measures them, and the kernel would run their code.
    "sev-snp": "console=null acpi=off",
}


@dataclass(frozen=True)
class Target:
    protection: str
    kernel: Path | None = None
    """In place of the pinned one, with its `modules`."""
    modules: Sequence[Path] = ()
    firmware: Path | None = None
    vcpus: int = 2
    vcpu_type: str = "EPYC-v4"
    firmware_registers: str | None = None

    def __post_init__(self) -> None:
        if self.protection not in _MODULES:
            raise UsageError(f"an image is for one of {', '.join(_MODULES)}")
        if self.protection == "nitro" and not self.kernel:
            raise UsageError("nitro needs AWS's kernel: give --kernel bzImage --module nsm.ko")
        if self.protection == "sev-snp" and not self.firmware:
            raise UsageError("sev-snp measures its firmware too: give --firmware OVMF.fd")
        if not re.fullmatch(
            "[0-9a-f]{96}(:[0-9a-f]{96}){2}", self.firmware_registers or ":".join(["0" * 96] * 3)
        ):
            raise UsageError("give the firmware's registers as MRTD:RTMR0:RTMR1, in hexadecimal")


class Built(msgspec.Struct, frozen=True):
    format: int
    protection: str
    digest: str
    """SHA-256 over the kernel, the command line and the file system."""
    command_line: str
    measurements: list[str]
    """For the job. Empty for tdx until the firmware's registers are given."""


def build(
    target: Target,
    lock: Lock,
    inputs: Path,
    out: Path,
    *,
    fetch: bool = False,
    package: Path = PACKAGE,
) -> Built:
    prepare_output(out / "image.json")
    libraries: dict[str, initramfs.Entry] = {}
    for each, data in read_inputs(lock, inputs, fetch=fetch).items():
        if each.name.startswith("linux-image"):
            kernel, modules = initramfs.kernel_and_modules(data, _MODULES[target.protection])
        else:
            unpack = (
                initramfs.wheel_files if each.file.endswith(".whl") else initramfs.package_files
            )
            libraries.update(unpack(data))
    if target.kernel:
        kernel, modules = read_file(target.kernel, "the kernel"), []
    modules += [read_file(path, "the module") for path in target.modules]
    files = initramfs.file_system(libraries, trusted_sources(package), modules)
    platform = _PLATFORM_LINES[target.protection]
    line = f"{_COMMAND_LINE} {platform} KANHE_PROTECTION={target.protection}"
    boot = measuring.Boot(kernel, line, initramfs.archive_of(files))
    parts = (hashlib.sha256(part).digest() for part in (kernel, line.encode(), boot.initramfs))
    digest = hashlib.sha256(b"".join(parts)).hexdigest()
    built = Built(1, target.protection, digest, line, _measurements(target, boot, package))
    outputs = {"vmlinuz": kernel, "initramfs.cpio": boot.initramfs}
    if target.protection == "nitro":
        outputs = {"enclave.eif": measuring.nitro_image(boot)}
    for name, content in (outputs | {"image.json": pretty_json(built)}).items():
        write_file(out / name, content, private=False)
    return built


def _measurements(target: Target, boot: measuring.Boot, package: Path) -> list[str]:
    if target.protection == "nitro":
        return [measuring.nitro_pcr0(boot)]
    if target.protection == "sev-snp":
        assert target.firmware
        return [
            measuring.sev_snp_measurement(boot, target.firmware, target.vcpus, target.vcpu_type)
        ]
    if target.protection == "tdx":
        registers = target.firmware_registers
        return measuring.tdx_measurements(boot, registers) if registers else []
    return [source_measurement(package)]
