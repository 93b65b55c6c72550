"""The model's own reader of intel/perfmon and of Linux's pmu-events. It shares nothing with those
that feed the firmware, so that a slip in either shows as a disagreement."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Self

from .files import MIB, read_input
from .status import Trouble

FILE_LIMIT = 64 * MIB
MAP_COLUMNS = ("Family-model", "Filename", "EventType")
FAMILY_MODEL = re.compile(r"(\w+)-(\d+)-([0-9A-F]+)(?:-\[?([0-9A-F]+)\]?)?", re.IGNORECASE)
COUNTERS_WITH_SMT = 4
MAX_COUNTERS = 32

LINUX_PLACE = "tools/perf/pmu-events/arch/x86/mapfile.csv"
LINUX_ROW = re.compile(r"^([^#,\n]+),[^,\n]*,([\w-]+),core\s*$", re.MULTILINE)
ATOM = 0x20
CRESTMONT = 0x20000002

# The lowest bit and the width of each in IA32_PERFEVTSELx.
SELECTOR_FIELDS = {
    "EventCode": (0, 8),
    "UMask": (8, 8),
    "EdgeDetect": (18, 1),
    "AnyThread": (21, 1),
    "Invert": (23, 1),
    "CounterMask": (24, 8),
    "Equal": (36, 1),
    "UMaskExt": (40, 8),
}

Leaves = Mapping[int, tuple[int, ...]]  # EAX to EDX of subleaf 0


@dataclass(frozen=True)
class Core:
    vendor: str
    family: int
    model: int
    stepping: int
    hybrid_id: int  # EAX of leaf 0x1A: the core type, and the native model id below it
    counters: int

    @classmethod
    def of(cls, leaves: Leaves) -> Self:
        last, ebx, ecx, edx = leaves[0]
        eax = {leaf: leaves[leaf][0] if leaf <= last else 0 for leaf in (1, 0xA, 0x1A)}
        return cls(
            vendor=b"".join(part.to_bytes(4, "little") for part in (ebx, edx, ecx)).decode("latin"),
            family=(eax[1] >> 8 & 0xF) + (eax[1] >> 20 & 0xFF),
            model=(eax[1] >> 12 & 0xF0) | (eax[1] >> 4 & 0xF),
            stepping=eax[1] & 0xF,
            hybrid_id=eax[0x1A],
            counters=eax[0xA] >> 8 & 0xFF,
        )


def _number(text: str) -> int:
    return int(text, 16 if "x" in text.lower() else 10)


def _numbers(event: Mapping[str, object], field: str, limit: int) -> list[int]:
    text = str(event.get(field) or 0)
    try:
        numbers = [_number(part) for part in text.split(",")]
    except ValueError:
        numbers = []
    if not numbers or not all(0 <= number < limit for number in numbers):
        raise ValueError(f"{event.get('EventName', 'an event')} has {text!r} for its {field}")
    return numbers


def _is_for(row: Mapping[str, str], core: Core) -> bool:
    if row["EventType"] not in ("core", "hybridcore"):
        return False
    name = FAMILY_MODEL.fullmatch(row["Family-model"].strip())
    if not name or (name[1], int(name[2]), int(name[3], 16)) != (
        core.vendor,
        core.family,
        core.model,
    ):
        return False
    if name[4] and f"{core.stepping:X}" not in name[4].upper():
        return False
    core_type, native_model = divmod(core.hybrid_id, 1 << 24)
    return row["EventType"] == "core" or (
        _number(row.get("Core Type", "")) == core_type
        and _number(row.get("Native Model ID") or str(native_model)) == native_model
    )


def find_list(checkout: Path, core: Core) -> Path | None:
    """None if Intel has no list for the core."""
    path = checkout / "mapfile.csv"
    content = read_input(path, "map of event lists", FILE_LIMIT)
    try:
        rows = csv.DictReader(io.StringIO(content.decode("utf-8-sig"), newline=""), restval="")
        for column in MAP_COLUMNS:
            if column not in (rows.fieldnames or []):
                raise ValueError(f"it has no column {column!r}")
        names = [row["Filename"].strip().lstrip("/") for row in rows if _is_for(row, core)]
        if names and not (names[0] and names[0].isprintable()):
            raise ValueError(f"{names[0]!r} is not the name of a file")
    except (ValueError, csv.Error) as error:
        raise Trouble(f"the map of event lists {path} is broken: {error}") from error
    return checkout / names[0] if names else None


def _statements_of(event: object, core: Core) -> Iterator[str]:
    if not isinstance(event, dict) or not event.get("EventCode") or not event.get("Counter"):
        raise ValueError("an event lacks its EventCode or its Counter")
    if str(event["Counter"]).strip().lower().startswith("fixed"):
        return
    without_smt = core.counters > COUNTERS_WITH_SMT and event.get("CounterHTOff")
    numbers = _numbers(event, "CounterHTOff" if without_smt else "Counter", MAX_COUNTERS)
    counters = sum(1 << number for number in set(numbers))
    choices = [
        [value << shift for value in _numbers(event, field, 1 << width)]
        for field, (shift, width) in SELECTOR_FIELDS.items()
    ]
    value = _numbers(event, "MSRValue", 1 << 64)[0]
    registers = _numbers(event, "MSRIndex", 1 << 32)
    # The two forms of an offcore event go with the registers in order. Some have only the first.
    selectors = map(sum, product(*choices))
    for selector, msr in zip(selectors, registers if any(registers) else [0, 0], strict=False):
        yield f"event {core.hybrid_id:#x} {selector:#x} {counters:#x} {msr:#x} {value:#x}"


def read_list(path: Path, core: Core) -> list[str]:
    content = read_input(path, "event list", FILE_LIMIT)
    try:
        document = json.loads(content)
        events = document.get("Events") if isinstance(document, dict) else document
        if not isinstance(events, list):
            raise ValueError("it has no array of events")
        return [line for event in events for line in _statements_of(event, core)]
    except (ValueError, RecursionError) as error:
        raise Trouble(f"the event list {path} is broken: {error}") from error


def _linux_rows(tree: Path) -> list[tuple[str, Path]]:
    """The pattern and the folder of each row. There are none if the tree is not Linux's."""
    place = LINUX_PLACE
    while place and not (tree / place).is_file():
        place = place.partition("/")[2]
    content = read_input(tree / place, "map of event lists", FILE_LIMIT) if place else b""
    rows = LINUX_ROW.findall(content.decode("utf-8-sig", "replace"))
    return [(pattern.strip(), (tree / place).with_name(name)) for pattern, name in rows]


def _linux_folder(rows: list[tuple[str, Path]], core: Core) -> Path | None:
    model = f"{core.vendor}-{core.family}-{core.model:X}"
    for pattern, folder in rows:
        try:
            expression = re.compile(pattern.replace("[:xdigit:]", r"\dA-F"))
        except re.error as error:
            raise Trouble(
                f"the map of event lists in {folder.parent} is broken: {error}"
            ) from error
        if expression.fullmatch(model) or expression.fullmatch(f"{model}-{core.stepping:X}"):
            return folder
    return None


def _linux_statements(folder: Path, core: Core) -> list[str]:
    """An event that names no counters, as AMD's never do, keeps those of the model's design."""
    events = [
        event
        for path in sorted(folder.glob("*.json"))
        if "metric" not in path.name and not path.name.startswith("uncore")
        for event in json.loads(read_input(path, "event list", FILE_LIMIT))
        if event.get("EventCode") and event.get("Counter")
    ]
    unit = "cpu_atom" if core.hybrid_id >> 24 == ATOM else "cpu_core"
    if core.hybrid_id == CRESTMONT and any(each.get("Unit") == "cpu_lowpower" for each in events):
        unit = "cpu_lowpower"
    lines: list[str] = []
    for event in events:
        if event.get("Unit", "cpu") in ("cpu", unit):
            high, low = divmod(_numbers(event, "UMask", 1 << 16)[0], 1 << 8)
            lines += _statements_of(event | {"UMask": low, "UMaskExt": high}, core)
    # Linux drops CounterHTOff, and then says nothing of the counters that SMT would have taken.
    widest = max((int(line.split()[3], 16) for line in lines), default=0)
    return [] if widest.bit_length() <= COUNTERS_WITH_SMT < core.counters else lines


def _read_linux_list(rows: list[tuple[str, Path]], core: Core) -> list[str]:
    folder = _linux_folder(rows, core)
    try:
        return _linux_statements(folder, core) if folder else []
    except (ValueError, RecursionError, TypeError, AttributeError) as error:
        raise Trouble(f"the event list {folder} is broken: {error}") from error


def statements(checkout: Path, cpus: Iterable[Leaves]) -> list[str]:
    """The lines of a machine description that give each core type the counters of its list."""
    lines: list[str] = []
    linux_rows = _linux_rows(checkout)
    for core in dict.fromkeys(map(Core.of, cpus)):
        if linux_rows:
            lines += _read_linux_list(linux_rows, core)
        # The map of a partial checkout names every list.
        elif (path := find_list(checkout, core)) and path.exists():
            lines += read_list(path, core)
    return lines
