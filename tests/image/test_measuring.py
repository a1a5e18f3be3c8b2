"""Measurements and formats, against the vendors' own descriptions."""

import hashlib
import struct
import uuid
import zlib

import pytest

from kanhe._base.errors import InputError
from kanhe.image import measuring
from kanhe.image.inputs import Input, Lock, read_inputs

BOOT = measuring.Boot(b"kernel", "quiet", b"kanhe's code")


def firmware(path, measures_kernel=True):
    """The least that passes for OVMF: SEV metadata, and the table of GUIDs at its end."""
    sections = [(0x800000, 0x1000, 1), *([(0x810000, 0x1000, 0x10)] * measures_kernel)]
    metadata = struct.pack("<4sIII", b"ASEV", 16 + 12 * len(sections), 1, len(sections))
    metadata += b"".join(struct.pack("<III", *each) for each in sections)

    def entry(data, guid):
        return data + struct.pack("<H", len(data) + 18) + uuid.UUID(guid).bytes_le

    table = entry(struct.pack("<II", 0x810C00, 0x400), "7255371f-3a3b-4b04-927b-1da6efa8d454")
    table += entry(struct.pack("<I", 0x80B004), "00f771de-1a7e-4fcb-890e-68c77e2fb44e")
    table += entry(struct.pack("<I", 4096), "dc886566-984a-4798-a75e-5585a7bf67cc")
    end = entry(table, "96b582de-1fb2-45f7-baea-a366c55a082d") + bytes(32)
    path.write_bytes(metadata.ljust(4096 - len(end), b"\0") + end)
    return path


def test_every_measurement_covers_kernel_command_line_and_code(tmp_path):
    def measurements(boot):
        snp = measuring.sev_snp_measurement(boot, firmware(tmp_path / "OVMF.fd"), 2, "EPYC-v4")
        return [measuring.nitro_pcr0(boot), snp, measuring.tdx_measurements(boot, "0:0:0")[0]]

    for change, covered in (
        ({"initramfs": b"kanhe's codE"}, 3),
        ({"command_line": "debug"}, 3),
        ({"kernel": b"other"}, 2),
    ):
        pairs = list(zip(measurements(BOOT), measurements(BOOT._replace(**change)), strict=True))
        assert all(one != other for one, other in pairs[:covered])  # TDX has the kernel in RTMR1.


def test_firmware_that_would_measure_only_itself_is_refused(tmp_path):
    with pytest.raises(InputError, match="would not measure the kernel and kanhe's code"):
        measuring.sev_snp_measurement(BOOT, firmware(tmp_path / "OVMF.fd", False), 2, "EPYC-v4")


def test_the_nitro_image_reads_back_by_its_specification():
    image = measuring.nitro_image(BOOT)
    assert (image[:6], int.from_bytes(image[0x1A:0x1C])) == (b".eif\0\4", 4)
    assert int.from_bytes(image[0x220:0x224]) == zlib.crc32(image[:0x220] + image[0x224:])
    sections = {}
    for offset, size in zip(
        *(struct.unpack_from(">4Q", image, at) for at in (0x1C, 0x11C)), strict=True
    ):
        kind, _, stated = struct.unpack_from(">HHQ", image, offset)
        assert stated == size
        sections[kind] = image[offset + 12 :][:size]
    content = hashlib.sha384(sections[1] + sections[2] + sections[3]).digest()
    assert hashlib.sha384(bytes(48) + content).hexdigest() == measuring.nitro_pcr0(BOOT)


def test_an_input_that_is_not_the_pinned_one_is_refused(tmp_path):
    lock = Lock(1, (Input("libc6", "1", "libc6.deb", hashlib.sha256(b"pinned").hexdigest()),))
    with pytest.raises(InputError, match="add --fetch"):
        read_inputs(lock, tmp_path, fetch=False)
    (tmp_path / "libc6.deb").write_bytes(b"other")
    with pytest.raises(InputError, match="not the file that the lock pins"):
        read_inputs(lock, tmp_path, fetch=False)
