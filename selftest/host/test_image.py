"""The stick image, judged by tools other than those that wrote it."""

import filecmp
import mmap
import os
import struct
import subprocess
import uuid
import zlib

import pytest

from harness import BUILD, pmucheck
from pmucheck.disk import Volume
from pmucheck.files import program

IMAGE = BUILD / "pmucheck.img"
SECTOR = 512
ESP_TYPE = uuid.UUID("c12a7328-f81f-11d2-ba4b-00a0c93ec93b")


def partition(image, header_sector):
    """The only partition in the GPT whose header is there (UEFI specification, 5.3)."""
    header = image[header_sector * SECTOR : header_sector * SECTOR + 92]
    assert header.startswith(b"EFI PART")
    assert zlib.crc32(header[:16] + bytes(4) + header[20:]).to_bytes(4, "little") == header[16:20]
    table_sector, count, size, checksum = struct.unpack_from("<QIII", header, 72)
    table = image[table_sector * SECTOR : table_sector * SECTOR + count * size]
    assert zlib.crc32(table) == checksum
    assert not any(table[size:])
    assert uuid.UUID(bytes_le=table[:16]) == ESP_TYPE
    first, last = struct.unpack_from("<QQ", table, 32)
    return slice(first * SECTOR, (last + 1) * SECTOR)


def stick_file(image, name):
    with image.open("rb") as file:
        return Volume(file, 1 << 20).read(f"EFI/BOOT/{name}")


@pytest.mark.parametrize(
    ("size", "bits"),
    [(None, 12), ("8M", 12), ("130M", 12), ("131 MiB", 16), ("2050M", 16), ("2.5g", 32)],
)
def test_the_stick_is_gpt_with_a_clean_partition(tmp_path, size, bits):
    path = tmp_path / "stick.img" if size else IMAGE
    if size:
        assert pmucheck("image", "--size", size, path).returncode == 0
    volume = tmp_path / "volume"
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as image:
        extent = partition(image, 1)
        assert partition(image, len(image) // SECTOR - 1) == extent
        volume.write_bytes(image[extent.start : min(extent.stop, 8 << 20)])
    os.truncate(volume, extent.stop - extent.start)
    check = subprocess.check_output([program("fsck.fat", "dosfstools"), "-nv", volume], text=True)
    assert f"{bits} bit entries" in check and "32768 bytes per cluster" in check
    assert stick_file(path, "BOOTX64.EFI") == (BUILD / "pmucheck.efi").read_bytes()


def test_the_image_is_reproducible_and_replaces_an_older_one(tmp_path, monkeypatch):
    monkeypatch.setenv("TZ", "Asia/Tokyo")
    out = tmp_path / "a stick, @@2.img"
    assert pmucheck("image", "--boot", BUILD / "pmusim.efi", out).returncode == 0
    assert pmucheck("image", out).returncode == 0
    assert filecmp.cmp(out, IMAGE, shallow=False)
    assert list(tmp_path.iterdir()) == [out]


def test_a_config_is_copied_byte_for_byte(tmp_path):
    config = tmp_path / "lab.cfg"
    config.write_bytes("label=rack 4\r\n".encode("utf-16"))
    assert pmucheck("image", "--config", config, tmp_path / "out.img").returncode == 0
    assert stick_file(tmp_path / "out.img", "pmucheck.cfg") == config.read_bytes()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["special"], "not a regular file"),
        (["link"], "not a regular file"),
        (["."], "is a folder"),
        (["absent/out.img"], "No such file"),
        (["--config", "kept", "kept"], "would overwrite the input"),
        (["--config", "absent.cfg", "kept"], "cannot read the config file"),
        (["--size", "512", "out.img"], "not a size from 8M to 32G"),
        (["--size", "1T", "out.img"], "not a size from 8M to 32G"),
        (["--size", "1G", "--iso", "out.iso"], "not allowed with"),
        (["--iso", "special"], "not a regular file"),
        (["--iso", "--boot", "kept", "out.iso"], "is no EFI program"),
    ],
)
def test_a_refused_image_loses_nothing(tmp_path, arguments, cause):
    os.mkfifo(tmp_path / "special")  # stands in for a device, which only root could make
    (tmp_path / "link").symlink_to("special")
    (tmp_path / "kept").write_text("label=kept")
    done = pmucheck("image", *arguments, cwd=tmp_path)
    assert done.returncode == 2
    assert cause in done.stderr
    assert (tmp_path / "link").is_fifo()
    assert (tmp_path / "kept").read_text() == "label=kept"
    assert len(list(tmp_path.iterdir())) == 3
