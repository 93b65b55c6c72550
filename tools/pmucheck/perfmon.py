"""Reads the core event lists in a checkout of intel/perfmon."""

import csv
import json
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from enum import IntEnum, IntFlag
from pathlib import Path, PurePosixPath
from typing import Any

from .files import MIB, read_input
from .status import Trouble

MAP_LIMIT = MIB
LIST_LIMIT = 32 * MIB
NAME_LIMIT = 114  # what "sched.events." leaves of an id
PATH_LIMIT = 255
MAX_WAYS = 4
FIRST_FIXED_COUNTER = 32
ALL_STEPPINGS = 0xFFFF

CPU_PATTERN = re.compile(
    r"GenuineIntel-(\d{1,3})-([0-9A-F]{1,2})(?:-\[?([0-9A-F]+)\]?)?", re.IGNORECASE
)
FIXED_COUNTER = re.compile(r"Fixed counter (\d+)", re.IGNORECASE)

# Each field's lowest bit in IA32_PERFEVTSELx, and its width.
MODIFIERS = {
    "EdgeDetect": (18, 1),
    "AnyThread": (21, 1),
    "Invert": (23, 1),
    "CounterMask": (24, 8),
    "Equal": (36, 1),
    "UMaskExt": (40, 8),
}
# The values of "PEBS" and of "CollectPEBSRecord" for an event that needs PEBS.
PEBS_REQUIRED = 2
RECORD_REQUIRED = 3

Fields = Mapping[str, Any]


class Vendor(IntEnum):
    INTEL = 0
    AMD = 1


class Flag(IntFlag):
    PRECISE = 1
    PEBS_ONLY = 2
    TAKEN_ALONE = 4
    DEPRECATED = 8


@dataclass(frozen=True)
class Event:
    name: str
    errata: str
    modifiers: int
    ways: list[tuple[int, int]]  # event and umask, and the extra MSR or 0
    extra_value: int
    counters: int
    counters_smt_off: int
    pebs_counters: int
    flags: int


@dataclass(frozen=True)
class EventList:
    name: str
    version: str
    events: list[Event]  # in order of their names


@dataclass(frozen=True)
class Cpu:
    family: int
    model: int
    steppings: int
    file: Path  # or in Linux's tree a folder
    vendor: Vendor = Vendor.INTEL
    core_type: int = 0
    native_model: int = 0
    version: str = ""  # for a list that does not tell its own


def plain_name(text: str) -> str:
    name = re.sub(r"[^a-z0-9_.]", "_", text.strip().lower())
    if not 0 < len(name) <= NAME_LIMIT:
        raise ValueError(f"a name must have 1 to {NAME_LIMIT} characters")
    return name


def plain(value: object) -> str:
    return re.sub(r"[^ -~]", "?", str(value))[:NAME_LIMIT]


def numbers_in(fields: Fields, key: str, bits: int) -> list[int]:
    text = str(fields.get(key) or 0)
    try:
        numbers = [int(word, 16 if "x" in word else 10) for word in text.lower().split(",")]
    except ValueError:
        numbers = [-1]
    if not all(0 <= number < 1 << bits for number in numbers):
        raise ValueError(f"{key} is {plain(text)!r}, which is no number of {bits} bits")
    return numbers


def number_in(fields: Fields, key: str, bits: int = 8) -> int:
    first, *others = numbers_in(fields, key, bits)
    if others:
        raise ValueError(f"{key} has several values")
    return first


def _counters(fields: Fields, key: str, first_fixed: int) -> int:
    if fixed := FIXED_COUNTER.fullmatch(str(fields[key]).strip()):
        index = int(fixed[1]) - first_fixed
        if not 0 <= index < FIRST_FIXED_COUNTER:
            raise ValueError(f"{key} is {fixed[0]!r}, which no CPU has")
        return 1 << FIRST_FIXED_COUNTER + index
    return sum({1 << counter for counter in numbers_in(fields, key, 6)})


def _ways(fields: Fields, counters: int) -> list[tuple[int, int]]:
    """The Nth event code or umask goes with the Nth MSR."""
    events, umasks = numbers_in(fields, "EventCode", 8), numbers_in(fields, "UMask", 8)
    msrs = numbers_in(fields, "MSRIndex", 32)
    if counters.bit_count() == 1 and counters >> FIRST_FIXED_COUNTER:
        return [((counters >> FIRST_FIXED_COUNTER).bit_length() << 8, 0)]
    codes = [event | umask << 8 for event in events for umask in umasks]
    if len(codes) > MAX_WAYS or min(len(events), len(umasks)) > 1:
        raise ValueError("EventCode and UMask have too many values")
    return list(zip(codes, msrs if any(msrs) else [0] * len(codes), strict=False))


def _flags(fields: Fields) -> int:
    pebs, record = number_in(fields, "PEBS"), number_in(fields, "CollectPEBSRecord")
    holds = {
        Flag.PRECISE: pebs or number_in(fields, "Precise"),
        Flag.PEBS_ONLY: pebs == PEBS_REQUIRED or record == RECORD_REQUIRED,
        Flag.TAKEN_ALONE: number_in(fields, "TakenAlone"),
        Flag.DEPRECATED: number_in(fields, "Deprecated"),
    }
    return sum(flag for flag, is_set in holds.items() if is_set)


def event_of(fields: Fields, first_fixed: int = 0) -> Event:
    for key in ("EventName", "EventCode", "UMask", "Counter"):
        if fields.get(key) in (None, ""):
            raise ValueError(f"it has no {key}")
    counters = _counters(fields, "Counter", first_fixed)

    def counters_under(key: str) -> int:
        return _counters(fields, key, first_fixed) if fields.get(key) else counters

    flags = _flags(fields)
    has_pebs = flags & Flag.PRECISE or number_in(fields, "CollectPEBSRecord")
    errata = plain(fields.get("Errata") or "")
    return Event(
        name=plain_name(str(fields["EventName"])),
        errata="" if errata.lower() in ("0", "null", "na") else errata,
        modifiers=sum(
            number_in(fields, key, bits) << low for key, (low, bits) in MODIFIERS.items()
        ),
        ways=_ways(fields, counters),
        extra_value=number_in(fields, "MSRValue", 64),
        counters=counters,
        counters_smt_off=counters_under("CounterHTOff"),
        pebs_counters=counters_under("PEBScounters") if has_pebs else 0,
        flags=flags,
    )


def first_fixed_in(entries: list[Fields]) -> int:
    """Lists up to Silvermont's number the fixed counters from 1."""
    return any(
        (entry.get("EventName"), entry.get("Counter")) == ("INST_RETIRED.ANY", "Fixed counter 1")
        for entry in entries
    )


def events_of(entries: list[Fields], convert: Callable[[Fields], Event]) -> list[Event]:
    events: dict[str, Event] = {}
    for place, entry in enumerate(entries, 1):
        try:
            event = convert(entry)
            if events.setdefault(event.name, event) != event:
                raise ValueError("another event has the same name")
        except ValueError as error:
            raise ValueError(f"event {plain(entry.get('EventName') or place)}: {error}") from error
    return [events[name] for name in sorted(events)]


def read_json(path: Path) -> Any:
    try:
        return json.loads(read_input(path, "event list", LIST_LIMIT))
    except (ValueError, RecursionError) as error:
        raise Trouble(f"the event list {path} is not whole JSON: {error}") from error


def read_list(path: Path) -> EventList:
    document = read_json(path)
    match document:
        case {"Header": {"Version": version}, "Events": [_, *_] as entries}:
            pass
        case {"Events": [_, *_] as entries} | ([_, *_] as entries):
            version = ""
        case _:
            raise Trouble(f"the event list {path} has no events")
    if not all(isinstance(entry, dict) for entry in entries):
        raise Trouble(f"the event list {path} has an entry that is no event")
    first_fixed = first_fixed_in(list(entries))
    try:
        events = events_of(list(entries), lambda entry: event_of(entry, first_fixed))
        return EventList(plain_name(path.stem), plain(version), events)
    except ValueError as error:
        raise Trouble(f"{path}: {error}") from error


def read_lists(path: Path, cpus: list[Cpu]) -> Iterator[tuple[EventList, list[Cpu]]]:
    """A file has one list."""
    yield read_list(path), cpus


def _cpu(row: Fields, folder: Path) -> Cpu:
    cpu = CPU_PATTERN.fullmatch(row["Family-model"])
    if not cpu:
        raise ValueError(f"{plain(row['Family-model'])!r} is not like GenuineIntel-6-5E")
    file = PurePosixPath(row["Filename"].lstrip("/"))
    if ".." in file.parts:
        raise ValueError("the file is outside the checkout")
    if len(str(file).encode()) > PATH_LIMIT:
        raise ValueError(f"the file's name is longer than {PATH_LIMIT} bytes")
    return Cpu(
        family=int(cpu[1]),
        model=int(cpu[2], 16),
        steppings=sum({1 << int(digit, 16) for digit in cpu[3]}) if cpu[3] else ALL_STEPPINGS,
        core_type=number_in(row, "Core Type"),
        native_model=number_in(row, "Native Model ID", 24),
        file=folder / file,
    )


def _is_core_list(kind: str) -> bool:
    if not re.fullmatch(r"[\w -]+", kind, re.ASCII):
        raise ValueError(f"{plain(kind)!r} is no EventType")
    return kind.lower() in ("core", "hybridcore")


def read_map(folder: Path) -> list[Cpu]:
    """The CPUs of mapfile.csv whose core list the checkout has."""
    path = folder / "mapfile.csv"
    if not path.is_file():
        raise Trouble(
            f"{path} is missing; --events takes the top of a checkout of intel/perfmon, "
            "or Linux's tools/perf/pmu-events"
        )
    text = read_input(path, "map of event lists", MAP_LIMIT).decode("utf-8-sig", "replace")
    lines = csv.reader(text.splitlines(), skipinitialspace=True)
    rows = ([cell.strip() for cell in cells] for cells in lines if "".join(cells).strip())
    cpus = []
    try:
        columns: list[str] = next(rows, [])
        if not {"Family-model", "Filename", "EventType"} <= set(columns):
            raise ValueError("expected Family-model, Filename and EventType, with commas, in UTF-8")
        for cells in rows:
            row = dict(zip(columns, cells, strict=False))
            if len(cells) < len(columns) and row.get("EventType") in (None, "hybridcore"):
                raise ValueError("the row is cut short")
            if _is_core_list(row["EventType"]):
                cpus.append(_cpu(row, folder))
    except (ValueError, csv.Error) as error:
        raise Trouble(f"{path}, line {max(lines.line_num, 1)}: {error}") from error
    return [cpu for cpu in dict.fromkeys(cpus) if cpu.file.exists()]
