"""Reads what a run with `constraints=discover` found out about each event."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from .folds import Cpu, Result, with_shared_evidence
from .schema import Report
from .status import Trouble

LIST_ID = "sched.events.list-used"
DISCOVERY_ID = re.compile(r"sched\.events\.(.+)-(counters|pebs)", re.DOTALL)
HEX = re.compile(r"0x[0-9a-f]{1,16}")


@dataclass(frozen=True)
class Masks:
    """Sets of counters, named like the columns of the firmware's figure."""

    counters: int
    table: int
    listed: int | None  # None if the list does not say
    other: int = 0
    unrecorded: int = 0
    refused: int = 0
    unfit: int = 0

    def differs_from(self, counters: int, unfit: int = 0) -> bool:
        return bool((self.counters ^ counters) & ~(self.unfit | unfit))


@dataclass
class Event:
    """One encoding of an event, on the CPUs of one type."""

    name: str
    selector: int | None  # None if its case never ran
    code: int | None  # also None for a fixed counter's event
    cpus: dict[Masks, list[int]] = field(default_factory=dict)  # empty if it is unknown
    why_unknown: str = ""

    @property
    def usual(self) -> Masks:
        """What most CPUs found, among those with the most counters that work."""
        return min(self.cpus, key=lambda masks: (masks.unfit.bit_count(), -len(self.cpus[masks])))


@dataclass
class CoreType:
    cpus: list[Cpu]
    list_used: Result  # empty if that case was left out
    events: dict[str, list[Event]]  # by the ending of their ids

    def has_whole_list(self, events: Iterable[Event]) -> bool:
        names = {event.name for event in events if event.selector is not None}
        return [row.get("events") for row in _rows(self.list_used)] == [len(names)]


def _rows(result: Result) -> list[dict[str, Any]]:
    figure = result.get("figure", {})
    return list(figure["rows"]) if figure.get("kind") == "table" else []


def _number(row: Mapping[str, Any], column: str, default: str | None = None) -> int:
    text = row.get(column, default)
    if not isinstance(text, str) or not HEX.fullmatch(text):
        raise ValueError(f"its figure has no number for {column!r}")
    return int(text, 16)


def _masks(row: Mapping[str, Any]) -> Masks:
    return Masks(
        _number(row, "counters"),
        _number(row, "table"),
        _number(row, "list") if "list" in row else None,
        *(_number(row, column, "0x0") for column in ("other", "unrecorded", "refused", "unfit")),
    )


def _event(name: str, row: Mapping[str, Any]) -> Event:
    return Event(name, _number(row, "selector"), _number(row, "code") if "code" in row else None)


def _encodings(name: str, results: Iterable[Result]) -> list[Event]:
    events: dict[int, Event] = {}
    why_unknown = ""
    for result in results:
        why_unknown = why_unknown or result.get("reason", "")
        for place, row in enumerate(_rows(result)):
            event = events.setdefault(place, _event(name, row))
            if result["verdict"] == "observed":
                event.cpus.setdefault(_masks(row), []).append(result["cpu"])
    found = list(events.values()) or [Event(name, None, None)]
    for event in found:
        event.why_unknown = why_unknown or "the report lacks its figures"
    return found


def _core_type(cpus: list[Cpu], results: Iterable[Result]) -> CoreType:
    by_id = defaultdict(list)
    for result in results:
        by_id[result["id"]].append(result)
    events: dict[str, list[Event]] = defaultdict(list)
    for case, own in sorted(by_id.items()):
        if found := DISCOVERY_ID.fullmatch(case):
            try:
                events[found[2]] += _encodings(found[1], own)
            except ValueError as error:
                raise Trouble(f"the result of {case} is damaged: {error}") from error
    return CoreType(cpus, next(iter(by_id[LIST_ID]), {}), dict(events))


def core_types(report: Report) -> list[CoreType]:
    """Raises Trouble if the report has no discovery."""
    if report.get("options", {}).get("constraints") != "discover":
        raise Trouble("it was not run with --events and constraints=discover")
    results = {(result["id"], result["cpu"]): result for result in report["results"]}
    type_of = {cpu["index"]: cpu.get("type") for cpu in report["cpus"]}
    of_type = defaultdict(list)
    for result in report["results"]:
        of_type[type_of.get(result["cpu"])].append(with_shared_evidence(result, results))
    types = [
        _core_type([cpu for cpu in report["cpus"] if cpu.get("type") == kind], of_type[kind])
        for kind in dict.fromkeys(type_of.values())
    ]
    if not any(each.events for each in types):
        reasons = (each.list_used["reason"] for each in types if "reason" in each.list_used)
        hint = "the ids of its cases match sched.events.*-counters and sched.events.*-pebs"
        raise Trouble(f"it has no result of discovery: {next(reasons, hint)}")
    return types
