"""Reads the core event lists in Linux's tools/perf/pmu-events. The rules are those of jevents.py
there, and of strcmp_cpuid_str() in perf's arch/x86/util/header.c."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from . import perfmon
from .files import read_input
from .perfmon import ALL_STEPPINGS, Cpu, Event, EventList, Fields, Vendor
from .status import Trouble

PLACE = ("tools", "perf", "pmu-events", "arch", "x86")
ROW = re.compile(r"(?P<cpus>[^,]+),(?P<version>[^,]*),(?P<folder>[\w-]{1,64}),core", re.ASCII)
CPUS = re.compile(r"([A-Za-z]{12})-(\d{1,3})-([][0-9A-F()|+*?.-]{1,200})", re.ASCII)
VENDORS = {"GenuineIntel": Vendor.INTEL, "AuthenticAMD": Vendor.AMD}

# The core type and the native model of each Unit that is a core, in the order in which a CPU tries
# them. The low-power cores are Crestmont (find_hybrid_pmu_for_cpu() in events/intel/core.c).
HYBRID_UNITS = {"cpu_lowpower": (0x20, 2), "cpu_atom": (0x20, 0), "cpu_core": (0x40, 0)}
PLAIN_UNIT = "cpu"

GENERAL_COUNTERS = (1 << perfmon.FIRST_FIXED_COUNTER) - 1
AMD_MODIFIERS = ("EdgeDetect", "Invert", "CounterMask")
AMD_HIGH_EVENT_SHIFT = 32
WITHOUT_COUNTERS, WITHOUT_PEBS_COUNTERS = 1 << 4, 1 << 5  # as in drivers/events/event_list.h
MSR_PEBS_LD_LAT_THRESHOLD = 0x3F6
MSR_PEBS_FRONTEND = 0x3F7

# What Intel's own lists say, and Linux's copy of them does not.
TAKEN_ALONE = re.compile(r"MEM_UOPS_RETIRED\.STORE_LATENCY|MEM_TRANS_RETIRED\.PRECISE_STORE")
PEBS_ONLY = re.compile(r"BR_MISP_RETIRED\.\w+_(COST|TPEBS)|MEM_UOPS_RETIRED\.LOAD_LATENCY_GT_\d+")
# These events choose their offcore register by the unit mask. Linux always has the first.
ONE_CODE_OFFCORE = ([0xB7], [0xD6])
UMASK_OF_MSR = {0x1A6: 1, 0x1A7: 2, 0x3E0: 1, 0x3E1: 2, 0x3E2: 4, 0x3E3: 8}


def find(folder: Path) -> Path | None:
    """The arch/x86 that the folder is or leads to. Unlike Intel's, its map names folders."""
    for start in range(len(PLACE) + 1):
        x86 = folder.joinpath(*PLACE[start:])
        if (x86 / "mapfile.csv").is_file() and any(map(ROW.fullmatch, _map_lines(x86))):
            return x86
    return None


def _map_lines(x86: Path) -> list[str]:
    content = read_input(x86 / "mapfile.csv", "map of event lists", perfmon.MAP_LIMIT)
    return [line.strip() for line in content.decode("utf-8-sig", "replace").splitlines()]


def _cpus_of(line: str, x86: Path) -> Iterator[Cpu]:
    row = ROW.fullmatch(line)
    cpus = row and CPUS.fullmatch(row["cpus"].replace("[:xdigit:]", "0-9A-F"))
    if not row or not cpus:
        raise ValueError("the row is not like AuthenticAMD-23-[[:xdigit:]]+,v1,amdzen2,core")
    if re.search(r"\[[^]]*(\[|--|\|\|)", cpus[3]):  # Python would only warn
        raise ValueError("the pattern has a bad set of characters")
    if cpus[1] not in VENDORS:
        return
    matches = re.compile(cpus[3]).fullmatch
    for model in range(256):
        steppings = sum(1 << each for each in range(16) if matches(f"{model:X}-{each:X}"))
        if steppings := ALL_STEPPINGS if matches(f"{model:X}") else steppings:
            yield Cpu(
                vendor=VENDORS[cpus[1]],
                family=int(cpus[2]),
                model=model,
                steppings=steppings,
                file=x86 / row["folder"],
                version=perfmon.plain(row["version"]),
            )


def read_map(x86: Path) -> list[Cpu]:
    """The CPUs whose folder is there. Each belongs to the first row that matches it."""
    cpus = []
    taken: dict[tuple[Vendor, int, int], int] = {}
    for number, line in enumerate(_map_lines(x86), 1):
        if not line or line.startswith(("#", "Family-model,")):
            continue
        try:
            for cpu in _cpus_of(line, x86):
                key = cpu.vendor, cpu.family, cpu.model
                if left := cpu.steppings & ~taken.get(key, 0):
                    taken[key] = taken.get(key, 0) | left
                    cpus.append(replace(cpu, steppings=left))
        except (ValueError, re.error) as error:
            raise Trouble(f"{x86 / 'mapfile.csv'}, line {number}: {error}") from error
    return [cpu for cpu in cpus if cpu.file.is_dir()]


def files_in(folder: Path) -> list[Path]:
    """Those that may have a core's events."""
    paths = sorted(folder.glob("*.json"))
    return [path for path in paths if not re.search(r"^uncore|metric", path.name)]


def _amd_event(fields: Fields) -> Event:
    """AMD's lists name no counters."""
    if not fields.get("EventCode"):
        raise ValueError("it has no EventCode")
    high, low = divmod(perfmon.number_in(fields, "EventCode", 12), 256)
    kept = {key: fields.get(key) or "0" for key in ("EventName", "UMask", *AMD_MODIFIERS)}
    event = perfmon.event_of(kept | {"EventCode": str(low), "Counter": "0"})
    return replace(
        event,
        modifiers=event.modifiers | high << AMD_HIGH_EVENT_SHIFT,
        counters=GENERAL_COUNTERS,
        counters_smt_off=GENERAL_COUNTERS,
        flags=event.flags | WITHOUT_COUNTERS,
    )


def _as_intel_wrote_it(fields: Fields) -> Fields:
    """Linux's copy leaves out zeros and some fields, and joins the two bytes of the unit mask."""
    extension, umask = divmod(perfmon.numbers_in(fields, "UMask", 16)[0], 256)
    restored = {"EventCode": "0", **fields, "UMask": str(umask), "UMaskExt": extension}
    name, msrs = str(fields["EventName"]), perfmon.numbers_in(fields, "MSRIndex", 32)
    if msrs[0] in (MSR_PEBS_LD_LAT_THRESHOLD, MSR_PEBS_FRONTEND) or TAKEN_ALONE.fullmatch(name):
        restored["TakenAlone"] = 1
    if PEBS_ONLY.fullmatch(name):
        restored["PEBS"] = perfmon.PEBS_REQUIRED
    codes = perfmon.numbers_in(fields, "EventCode", 8)
    if codes in ONE_CODE_OFFCORE and set(msrs) <= UMASK_OF_MSR.keys():
        restored["UMask"] = ",".join(str(UMASK_OF_MSR[msr]) for msr in msrs)
    # perf goes by the unit mask, and some lists have the counter's number wrong.
    if umask and perfmon.FIXED_COUNTER.fullmatch(str(fields["Counter"])):
        restored["Counter"] = f"Fixed counter {umask - 1}"
    return restored


def _events(entries: list[Fields], vendor: Vendor) -> list[Event]:
    if vendor == Vendor.AMD:
        return perfmon.events_of(entries, _amd_event)
    # Without its counters, an event could be blamed for silence on one that cannot count it.
    placed = [entry for entry in entries if entry.get("Counter")]
    first_fixed = perfmon.first_fixed_in([entry for entry in placed if not entry.get("UMask")])

    def convert(entry: Fields) -> Event:
        event = perfmon.event_of(
            _as_intel_wrote_it(entry), 0 if entry.get("UMask") else first_fixed
        )
        return replace(event, flags=event.flags | WITHOUT_PEBS_COUNTERS)

    return perfmon.events_of(placed, convert)


def _entries_by_unit(folder: Path) -> dict[str, list[Fields]]:
    """A metric has no EventName, and what is outside the core has a Unit of its own."""
    units: dict[str, list[Fields]] = {unit: [] for unit in (*HYBRID_UNITS, PLAIN_UNIT)}
    for path in files_in(folder):
        entries = perfmon.read_json(path)
        if not isinstance(entries, list) or not all(isinstance(each, dict) for each in entries):
            raise Trouble(f"the event list {path} is no array of events")
        for entry in entries:
            unit = str(entry.get("Unit") or PLAIN_UNIT)
            if entry.get("EventName") and unit in units:
                units[unit].append(entry)
    return units


def read_lists(folder: Path, cpus: list[Cpu]) -> Iterator[tuple[EventList, list[Cpu]]]:
    """A list for each core type of the folder, with the CPUs that take it."""
    if len({cpu.vendor for cpu in cpus}) > 1:
        raise Trouble(f"the map gives {folder} to the CPUs of two vendors")
    for unit, entries in _entries_by_unit(folder).items():
        try:
            events = _events(entries, cpus[0].vendor)
        except ValueError as error:
            raise Trouble(f"{folder}: {error}") from error
        name = folder.name if unit == PLAIN_UNIT else f"{folder.name}_{unit}"
        core_type, native_model = HYBRID_UNITS.get(unit, (0, 0))
        if events:
            yield (
                EventList(perfmon.plain_name(name), cpus[0].version, events),
                [replace(cpu, core_type=core_type, native_model=native_model) for cpu in cpus],
            )
