"""The files that the user's groups name, packed as in boot/options/code_table.h."""

import json
import os
import struct
from collections.abc import Sequence
from pathlib import Path

from . import stick
from .assembler import Code, assemble, check_size
from .files import MIB, call, companion, read_input
from .status import Trouble

MAGIC = b"pmucode1"
LINES_LIMIT = 256 * 1024  # bytes of JSON, which every report and console log carries

Files = dict[bytes, Path]  # by the name that the options give each


def _named_in(options: bytes, question: str, folder: Path) -> Files:
    """Asks the firmware's own reader. A path may have been typed on Windows."""
    names = call([str(companion("pmucheck-config")), question], feed=options).splitlines()
    return {name: folder / os.fsdecode(name.replace(b"\\", b"/")) for name in names}


def files_of(config_path: Path | None, config: bytes | None, settings: Sequence[str] = ()) -> Files:
    files = (
        _named_in(config, "--code-of-config", config_path.parent) if config and config_path else {}
    )
    if settings:
        for name, path in _named_in(
            stick.arguments(settings), "--code-of-arguments", Path()
        ).items():
            if files.setdefault(name, path).resolve() != path.resolve():
                raise Trouble(
                    f"the config means {files[name]} by {os.fsdecode(name)}, and --set means "
                    f"{path} in the working folder; write ./{path} there"
                )
    return files


def _code_in(path: Path) -> Code:
    if path.suffix.lower() == ".asm":
        return assemble(path)
    content = read_input(path, "code file", MIB)
    check_size(path, len(content))
    if content.startswith(b"\x7fELF"):
        raise Trouble(f"{path} is an ELF file; take its code out with `objcopy -O binary -j .text`")
    return Code(content)


def _entry(name: bytes, path: Path) -> bytes:
    code = _code_in(path)
    text = json.dumps(code.lines, separators=(",", ":")) if code.lines else ""
    # The firmware copies it into a web page as it is.
    lines = text.replace("<", "\\u003c").replace("\x7f", "\\u007f").encode()
    if len(lines) > LINES_LIMIT:
        raise Trouble(
            f"the lines of {path} take over {LINES_LIMIT // 1024} KiB in a report; shorten them, "
            "or use %rep"
        )
    parts = (name, code.content, lines)
    return struct.pack("<4I", code.alignment, *map(len, parts)) + b"".join(parts)


def build_table(files: Files) -> bytes | None:
    return MAGIC + b"".join(_entry(*each) for each in files.items()) if files else None
