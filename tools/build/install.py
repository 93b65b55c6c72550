"""usage: PREFIX=DIR [DESTDIR=DIR] install.py install BUILD | uninstall

The command looks for its files beside itself, so all of them go into one folder and bin/ gets a
relative link. No installed file knows the prefix, and the tree may be moved.
"""

import os
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

PRIVATE = Path("lib/pmucheck")
DOCS = Path("share/doc/pmucheck")
LINK = Path("bin/pmucheck")
MANUAL_PAGE = Path("share/man/man1/pmucheck.1")
# What was installed, so that a later version removes exactly that.
RECEIPT = PRIVATE / "installed-files"

PROGRAMS = ("pmucheck", "pmusim-query", "pmucheck-config")
DATA = ("pmucheck.efi", "pmusim.efi", "pmucheck.img", "case-ids.txt")


def _sources(build: Path) -> dict[Path, Path]:
    """Maps each installed path, relative to the prefix, to the file that it is copied from."""
    folders = map(Path, ("docs", "examples", "lava"))
    docs = [*Path().glob("*.md"), *(path for folder in folders for path in folder.rglob("[!.]*"))]
    return {
        **{PRIVATE / name: build / name for name in (*PROGRAMS, *DATA)},
        **{DOCS / path: path for path in sorted(docs) if path.is_file()},
        MANUAL_PAGE: build / MANUAL_PAGE.name,
    }


def _copy_files(build: Path, prefix: Path) -> None:
    for place, source in _sources(build).items():
        target = prefix / place
        target.parent.mkdir(parents=True, exist_ok=True)
        # Nearly all of the stick image is zeros, which then take no room.
        subprocess.check_call(["cp", "--sparse=always", "--remove-destination", source, target])
        target.chmod(0o755 if place.name in PROGRAMS else 0o644)
    link = prefix / LINK
    link.parent.mkdir(exist_ok=True)
    link.unlink(missing_ok=True)
    # bin/ may itself be a link to somewhere else.
    link.symlink_to(
        os.path.relpath((prefix / PRIVATE / LINK.name).resolve(), link.parent.resolve())
    )


def _remove_files(prefix: Path) -> None:
    """Leaves the folders that others share, and any file that a user added to ours."""
    places = [*map(Path, (prefix / RECEIPT).read_text(encoding="utf-8").splitlines()), RECEIPT]
    for place in places:
        (prefix / place).unlink(missing_ok=True)
    ours = {folder for place in places for folder in place.parents if "pmucheck" in folder.parts}
    for folder in sorted(ours, reverse=True):
        with suppress(OSError):
            (prefix / folder).rmdir()


def install(build: Path, prefix: Path) -> None:
    if (prefix / RECEIPT).exists():
        _remove_files(prefix)
    os.umask(0o022)  # Every user may read the files, whatever root's own mask is.
    (prefix / PRIVATE).mkdir(parents=True, exist_ok=True)
    # The receipt is written first, so that an install that fails midway can be removed too.
    receipt = "".join(f"{place}\n" for place in (*_sources(build), LINK))
    (prefix / RECEIPT).write_text(receipt, encoding="utf-8")
    _copy_files(build, prefix)
    print(f"Installed {prefix / LINK}")
    if not shutil.which("qemu-system-x86_64"):
        print(
            "`pmucheck run` also needs QEMU and OVMF: the packages qemu-system-x86 and ovmf "
            "(edk2-ovmf on Fedora and Arch)"
        )


def uninstall(prefix: Path) -> None:
    if (prefix / RECEIPT).exists():
        _remove_files(prefix)
        print(f"Removed pmucheck from {prefix}")
    else:
        print(f"`make install` has put nothing in {prefix}; PREFIX=DIR names another place")


def main(action: str, build: str = "") -> None:
    # Not every shell expands the tilde of PREFIX=~/.local.
    prefix = Path(os.environ["PREFIX"] or "/").expanduser().absolute()
    if stage := os.environ.get("DESTDIR"):
        prefix = Path(stage).expanduser().absolute() / prefix.relative_to(prefix.anchor)
    try:
        if action == "install":
            install(Path(build), prefix)
        else:
            uninstall(prefix)
    except PermissionError as error:
        sys.exit(f"make {action}: may not write {error.filename}; use sudo, or PREFIX=~/.local")
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"make {action}: {error}")


if __name__ == "__main__":
    main(*sys.argv[1:])
