"""A result's workload as text: its source, where samples and a fault landed, and its branches."""

import json
import re
from bisect import bisect_right
from collections import Counter
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from operator import itemgetter
from typing import Any

from . import __version__
from .columns import INDENT, table, verbatim, wrapped
from .conditions import part
from .files import packed_text
from .folds import Result
from .schema import Report
from .wording import counted

LONGEST_LISTING = 40  # lines; more only if something landed on them
BYTES_IN_A_ROW = 8
EVENTS_IN_A_LISTING = 5

Event = tuple[str, str]  # its name and its counter


@dataclass(frozen=True)
class Row:
    place: str  # a line's number, or an offset such as +0x10
    text: str


class Listing:
    """The rows of a user's file: its source lines, or else its bytes."""

    def __init__(self, file: dict[str, Any], marked: set[int]) -> None:
        self.has_source = bool(file.get("lines"))
        self._size = len(file["bytes"]) // 2
        if self.has_source:
            placed = [
                (offset, line["size"], Row(str(line["line"]), line["text"]))
                for line in file["lines"]
                for offset in line["offsets"]
            ]
        else:
            inside = {offset for offset in marked if offset < self._size}
            starts = sorted({*range(0, self._size, BYTES_IN_A_ROW), *inside})
            placed = [
                (at, end - at, Row(f"+{at:#x}", _as_data(file["bytes"][2 * at : 2 * end])))
                for at, end in zip(starts, [*starts[1:], self._size], strict=False)
            ]
        placed.sort(key=itemgetter(0, 1))  # a label has no size, and stands before its instruction
        self._rows = {offset: row for offset, _, row in placed}
        self._starts = list(self._rows)
        self.rows = list(dict.fromkeys(row for _, _, row in placed))

    def row_at(self, offset: int) -> Row:
        index = bisect_right(self._starts, offset)
        if not index or offset >= self._size:
            return Row(f"+{offset:#x}", "")
        return self._rows[self._starts[index - 1]]


NO_FILE = {"bytes": ""}


def _as_data(digits: str) -> str:
    return "db " + ",".join(f"0x{pair}" for pair in re.findall("..", digits))


def event_of(entry: dict[str, Any]) -> Event:
    return entry["event"], entry.get("counter", "")


def keys_of_events(result: Result) -> dict[Event, str]:
    """Names the events that have samples, which head the columns beside the source."""
    events = dict.fromkeys(map(event_of, result.get("samples", [])))
    return {event: f"e{number}" for number, event in enumerate(events, start=1)}


def _file_named(report: Report, name: str | None) -> dict[str, Any]:
    return next((file for file in report.get("code", []) if file["name"] == name), NO_FILE)


def _shortened(rows: list[Row], marked: set[Row]) -> list[Row]:
    """A long file keeps its start, and the rows around those that are marked."""
    near = {at + step for at, row in enumerate(rows) if row in marked for step in (-1, 0, 1)}
    kept = near | set(range(LONGEST_LISTING - len(near)))
    if len(rows) <= LONGEST_LISTING:
        return rows
    shown = []
    for is_kept, run in groupby(enumerate(rows), lambda pair: pair[0] in kept):
        found = [row for _, row in run]
        shown += found if is_kept else [Row("", f"[{counted(len(found), 'line')} left out]")]
    return shown


def _annotated(file: dict[str, Any], result: Result, *, with_samples: bool) -> list[str]:
    samples = result.get("samples", []) if with_samples else []
    fault = result.get("fault", {})
    faults = (
        [fault["offset"]] if "offset" in fault and fault.get("file") == file.get("name") else []
    )
    listing = Listing(file, {*faults, *(sample["offset"] for sample in samples)})
    in_order = sorted(samples, key=itemgetter("offset"))
    hits = Counter((listing.row_at(sample["offset"]), event_of(sample)) for sample in in_order)
    faulting = [listing.row_at(offset) for offset in faults]
    marked = [*(row for row, _ in hits), *faulting]
    rows = _shortened(list(dict.fromkeys([*listing.rows, *marked])), set(marked))
    remark = "  <- faults here" if "vector" in fault else "  <- stopped here"
    keys = keys_of_events(result) if samples else {}
    lines = []
    for first in range(0, len(keys) or 1, EVENTS_IN_A_LISTING) if rows else ():
        events = list(keys)[first : first + EVENTS_IN_A_LISTING]
        heading = [*(keys[each] for each in events), "line" if listing.has_source else "offset", ""]
        body = [
            [
                *(str(hits[row, event] or "") for event in events),
                row.place,
                row.text + remark * (row in faulting),
            ]
            for row in rows
        ]
        lines += table([heading, *body], right=range(len(events) + 1))
    return lines


@cache
def _packed_sources() -> dict[str, Any]:
    sources: dict[str, Any] = json.loads(packed_text("build/workloads.json"))
    return sources


def _own_source(report: Report, name: str) -> list[str]:
    function, _, offset = name.partition("+")
    source = _packed_sources().get(function)
    if part(report, "tool").get("version") != __version__:
        return verbatim(["[another version of pmucheck made this report, so no source]"])
    if not source:
        return verbatim(["[it is not in pmucheck's assembly sources]"])
    entry = [f"[entered at byte {offset}]"] if offset else []
    rest = f"[{counted(source['omitted'], 'more line')}, from {source['file']}]"
    return verbatim([*entry, *source["lines"], *([rest] if source["omitted"] else [])])


def _setup_lines(report: Report, result: Result, option: str) -> list[str]:
    lines = []
    for file in report.get("code", []):
        if re.search(rf'\bsetup="?{re.escape(file["name"])}"?(?!\S)', option):
            lines += wrapped(f"Set-up {file['name']}, which runs once before:")
            lines += _annotated(file, result, with_samples=False)
    return lines


def workload_lines(report: Report, result: Result, option: str, listed: set[str]) -> list[str]:
    """`option` is a group as it was typed. `listed` collects the functions shown so far."""
    if "workload" not in result:
        return []
    workload = result["workload"]
    name, file = workload["name"], _file_named(report, workload["name"])
    facts = [f"Workload {name}", *([f"in ring {workload['ring']}"] if "ring" in workload else [])]
    if (argument := workload.get("argument")) is not None:
        amount = f"{argument:#x}" if argument >> 24 else str(argument)
        facts.append(f"for {counted(argument, 'round')}" if option else f"with RDI = {amount}")
    if file is NO_FILE and name in listed:
        source, ending = [], ", as listed above."
    else:
        source = _own_source(report, name) if file is NO_FILE else []
        ending = ":"
        listed.add(name)
    lines = [
        *_setup_lines(report, result, option),
        *wrapped(" ".join(facts) + ending),
        *source,
        *_annotated(file, result, with_samples=True),
    ]
    keys = keys_of_events(result)
    if late := {keys[event_of(each)]: 0 for each in result.get("samples", []) if each.get("next")}:
        lines += wrapped(
            f"Samples of {', '.join(late)} name the instruction that was to run next.", 2 * INDENT
        )
    return lines


def branch_lines(report: Report, result: Result) -> list[str]:
    listing = Listing(_file_named(report, result.get("workload", {}).get("name")), set())

    def place(branch: dict[str, Any], end: str) -> str:
        if (offset := branch.get(f"{end}_offset")) is None:
            return str(branch[end])
        row = listing.row_at(offset)
        return f"line {row.place}" if listing.has_source and row.text else f"+{offset:#x}"

    def words(branch: dict[str, Any]) -> list[str]:
        flags = [name for name in ("mispredicted", "in_transaction", "abort") if branch.get(name)]
        cycles = [counted(branch["cycles"], "cycle")] if "cycles" in branch else []
        facts = ", ".join(filter(None, [branch.get("kind"), *flags, *cycles]))
        return [place(branch, "from"), f"-> {place(branch, 'to')}", facts]

    rows = []
    for (source, target, facts), run in groupby(map(words, result.get("branches", []))):
        times = len(list(run))
        rows.append([source, target, f"{facts} ({times} times)" if times > 1 else facts])
    return [*wrapped("Branch stack, oldest first:"), *table(rows)] if rows else []
