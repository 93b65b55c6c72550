"""Lines for a mail: plain ASCII, within 72 columns, whatever the text holds."""

import re
import textwrap
from collections.abc import Collection, Iterable, Sequence

from .escaping import escape_controls

WIDTH = 72
INDENT = "  "
LABEL_WIDTH = 11
NARROWEST_LAST_COLUMN = 16


class _Wrapper(textwrap.TextWrapper):
    """Also breaks after a comma, unless that is in a number, since events are lists of terms."""

    wordsep_simple_re = re.compile(r"( +)|(?<=,)(?!\d{3}\b)")


def _plain(text: str) -> str:
    return escape_controls(text).encode("ascii", "backslashreplace").decode()


def wrapped(text: str, first: str = INDENT, later: str | None = None) -> list[str]:
    """`first` starts the first line. By default the later ones start below its end."""
    lines = _Wrapper(
        WIDTH,
        initial_indent=first,
        subsequent_indent=" " * len(first) if later is None else later,
        break_on_hyphens=False,
    ).wrap(_plain(text))
    return [line.rstrip() for line in lines or [first]]


def labelled(label: str, text: str) -> list[str]:
    return wrapped(text, f"{INDENT}{label + ':':<{LABEL_WIDTH}}") if text else []


def verbatim(lines: Iterable[str]) -> list[str]:
    return [part for line in lines for part in wrapped(line, 2 * INDENT, 6 * INDENT)]


def table(rows: Sequence[Sequence[str]], right: Collection[int] = ()) -> list[str]:
    """Wraps the last column, and aligns those in `right` to the right. Empty ones are dropped."""
    cells = [[_plain(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)][:-1]
    lines = []
    for *leading, last in cells:
        start = 2 * INDENT + "".join(
            f"{cell:{'>' if column in right else '<'}{width}}  "
            for column, (cell, width) in enumerate(zip(leading, widths, strict=True))
            if width
        )
        if len(start) > WIDTH - NARROWEST_LAST_COLUMN:
            lines += verbatim(["  ".join(filter(None, [*leading, last]))])
        else:
            lines += wrapped(last, start)
    return lines
