"""Turns the user's NASM source into bytes, and says which line made which of them."""

import codecs
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .escaping import escape_controls
from .files import MIB, program, read_input
from .status import Trouble

CODE_LIMIT = 16384  # as in tests/user/group.h
SECONDS_LIMIT = 10
TEXT_LIMIT = 160  # characters of a line that a report keeps
MESSAGES_SHOWN = 20

# With the second origin every byte of an absolute address changes, and no alignment does.
ORIGINS = (0, 0x11110000)
# Otherwise a mistyped instruction alone on its line would be a label.
OPTIONS = ("-f", "bin", "-Werror=label-orphan", "--limit-lines", "1000000")
# What a web page or an editor puts in place of a space. NASM would take it for part of a name.
ODD_SPACES = re.compile("[\u00a0\u2000-\u200b\u202f\u3000\ufeff\x1a]")
LISTED = re.compile(
    r" *(?P<line>\d+) (?:(?P<offset>[0-9A-F]{8}) (?P<bytes>\S+(?: \w+>)?))?"
    r" *(?P<depth><\d+>)?(?P<text>.*)"
)
LABEL_ALONE = re.compile(r"[\w.$@?]+:\s*(;.*)?")
# nanoBench puts a semicolon between instructions, where NASM starts a comment.
SECOND_INSTRUCTION = re.compile(
    r"\s*[^;\s][^;]*;\s*[a-z]\w* +"
    r"(?:[re][a-ds][xip]|r\d+[dwb]?|[xyz]mm\d+|(?:\w+ )?\[.*\]) *(?:,|;|$)",
    re.IGNORECASE,
)
SECTION = re.compile(r"^---- Section \S+ -+\n\n.*?^align: +([0-9A-F]*)", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True)
class Code:
    content: bytes
    alignment: int = 1
    lines: tuple[dict[str, Any], ...] = ()  # as in the `code` of docs/report.schema.json


@dataclass(frozen=True)
class _Piece:
    offset: int
    line: int
    text: str


def _source_of(path: Path) -> str:
    content = read_input(path, "source file", MIB)
    is_wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = content.decode("utf-16" if is_wide else "utf-8", errors="surrogateescape")
    if "\0" in text:
        raise Trouble(f"{path} holds NUL bytes; save it as UTF-8, or name it .bin if it is code")
    return re.sub("\r\n?", "\n", ODD_SPACES.sub(" ", text))


def _run_nasm(path: Path, folder: Path, origin: int) -> tuple[bytes, str]:
    """Returns the bytes and the messages, and leaves a listing and a map in the folder."""
    before = ["bits 64", "default rel", f"org {origin}", "[map sections map]"]
    command = [program("nasm", "nasm"), *OPTIONS, f"-I{path.parent.resolve()}/"]
    command += [word for line in before for word in ("--before", line)]
    try:
        done = subprocess.run(
            [*command, "-l", "listing", "-o", "output", "source"],
            cwd=folder,
            capture_output=True,
            timeout=SECONDS_LIMIT,
            check=False,
        )
    except subprocess.TimeoutExpired as error:
        raise Trouble(f"NASM did not finish {path} in {SECONDS_LIMIT} seconds") from error
    lines = done.stderr.decode(errors="replace").splitlines()[:MESSAGES_SHOWN]
    messages = "\n".join(re.sub("^source:", lambda _: f"{path}:", line) for line in lines)
    if done.returncode:
        raise Trouble(f"{path} does not assemble:\n{messages}")
    check_size(path, (folder / "output").stat().st_size)
    return (folder / "output").read_bytes(), messages


def check_size(path: Path, size: int) -> None:
    if not size:
        raise Trouble(f"{path} has no instruction")
    if size > CODE_LIMIT:
        raise Trouble(f"{path} gives {size} bytes of code, and the limit is {CODE_LIMIT}")


def _pieces(listing: str, source: list[str], size: int) -> list[_Piece]:
    """What a macro or an included file gives belongs to the line that brought it in. A label has
    the offset of what follows it."""
    pieces: list[_Piece] = []
    labels: list[tuple[int, str]] = []
    outer, continues = 1, False
    for row in filter(None, map(LISTED.fullmatch, listing.split("\n"))):
        line, text = int(row["line"]), row["text"].strip()
        is_own = not row["depth"] or (
            line <= len(source) and source[line - 1].split() == text.split()
        )
        if not row["depth"]:
            outer = line
        place = (line if is_own else outer, text)
        if row["offset"] and not continues:
            pieces += [_Piece(int(row["offset"], 16), *each) for each in [*labels, place]]
            labels = []
        elif LABEL_ALONE.fullmatch(text):
            labels.append(place)
        elif text.lower().startswith(("%end", "%el")):  # that part may not have been assembled
            labels = []
        continues = bool(row["offset"]) and row["bytes"].endswith("-")
    return pieces + [_Piece(size, *each) for each in labels]


def _lines(pieces: list[_Piece], size: int) -> tuple[dict[str, Any], ...]:
    """The pieces of a repeated line are listed together."""
    offsets: dict[tuple[int, str, int], list[int]] = {}
    ends = [*(piece.offset for piece in pieces[1:]), size]
    for piece, end in zip(pieces, ends, strict=False):
        key = (piece.line, " ".join(piece.text.split())[:TEXT_LIMIT], end - piece.offset)
        offsets.setdefault(key, []).append(piece.offset)
    return tuple(
        {"line": line, "text": text, "size": length, "offsets": places}
        for (line, text, length), places in offsets.items()
        if length > 0 or LABEL_ALONE.fullmatch(text)
    )


def _refuse_absolute_address(path: Path, pieces: list[_Piece], ours: bytes, moved: bytes) -> None:
    pairs = enumerate(zip(ours, moved, strict=False))
    if (place := next((at for at, (a, b) in pairs if a != b), None)) is not None:
        line = [piece for piece in pieces if piece.offset <= place][-1].line
        raise Trouble(
            f"{path}:{line}: this takes a label's absolute address, but the code has no fixed "
            "place; use `lea REGISTER, [LABEL]`"
        )


def assemble(path: Path) -> Code:
    """Prints NASM's warnings, and raises its errors."""
    source = _source_of(path)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "source").write_text(source, encoding="utf-8", errors="surrogateescape")
        content, warnings = _run_nasm(path, folder, ORIGINS[0])
        listing = (folder / "listing").read_text(encoding="utf-8", errors="replace")
        alignments = SECTION.findall((folder / "map").read_text(errors="replace"))
        moved, _ = _run_nasm(path, folder, ORIGINS[1])
    if len(alignments) > 1:
        raise Trouble(
            f"{path} has several sections, and all would run; keep data in scratch memory"
        )
    pieces = _pieces(listing, source.split("\n"), len(content))
    _refuse_absolute_address(path, pieces, content, moved)
    doubts = (
        f"{path}:{number}: warning: what follows the semicolon is a comment, and will not run"
        for number, line in enumerate(source.split("\n"), 1)
        if SECOND_INSTRUCTION.match(line)
    )
    for warning in [*warnings.splitlines(), *doubts][:MESSAGES_SHOWN]:
        print(escape_controls(warning), file=sys.stderr)
    return Code(content, int(alignments[0] or "1", 16), _lines(pieces, len(content)))
