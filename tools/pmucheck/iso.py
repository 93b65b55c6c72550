"""A CD image for a BMC's virtual media. UEFI boots the FAT volume that El Torito points to."""

import os
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from .disk import FIXED_CLOCK, LABEL, Volume
from .files import MIB, File, call, child_path, program

BOOT_IMAGE = "efi.img"
SPARE_MIB = 2  # for rounding, and FAT's own tables
VOLUME_DESCRIPTOR = 16 * 2048  # ECMA-119, 8.4
VOLUME_LABEL = slice(40, 72)


def is_iso(file: File) -> bool:
    """Whether build() made it."""
    descriptor = os.pread(file.fileno(), VOLUME_LABEL.stop, VOLUME_DESCRIPTOR)
    label = descriptor[VOLUME_LABEL].rstrip()
    return descriptor.startswith(b"\x01CD001") and label == LABEL.encode()


def build(file: File, contents: Mapping[str, bytes]) -> None:
    xorriso = program("xorriso", "xorriso")
    size = (sum(map(len, contents.values())) // MIB + SPARE_MIB) * MIB
    with TemporaryDirectory() as folder:
        with Path(folder, BOOT_IMAGE).open("x+b") as boot_image:
            boot_image.truncate(size)
            volume = Volume(boot_image)
            volume.create(LABEL, size)
            volume.make_boot_folder()
            for path, content in contents.items():
                volume.write(path, content)
        # Rock Ridge would record the owner and the umask.
        command = [xorriso, "-no_rc", "-as", "mkisofs", "-quiet", "--norock", "-V", LABEL]
        command += ["--set_all_file_dates", f"={FIXED_CLOCK['SOURCE_DATE_EPOCH']}"]
        command += ["-e", BOOT_IMAGE, "-no-emul-boot", "-o", child_path(file), folder]
        call(command, inherit=[file], environment=FIXED_CLOCK)
