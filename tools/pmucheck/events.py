"""Writes pmucheck.events, the table that drivers/events/event_table_format.h describes."""

import struct
import zlib
from itertools import chain
from pathlib import Path

from . import perfmon, pmu_events
from .files import MIB
from .status import Trouble

MAGIC = b"pmuevent"
VERSION = 2

HEADER = struct.Struct("<8s6I")
CPU = struct.Struct("<3H2B2I")
LIST = struct.Struct("<4I")
EVENT = struct.Struct("<2I5Q2H4H4I")

MAX_CPUS = 4096
MAX_LISTS = 256
MAX_EVENTS = 100_000
MAX_SIZE = 16 * MIB


class Text:
    """Strings, each stored once and known by its offset."""

    def __init__(self) -> None:
        self.content = bytearray()
        self._offsets: dict[str, int] = {}

    def offset(self, string: str) -> int:
        if string not in self._offsets:
            self._offsets[string] = len(self.content)
            self.content += string.encode("ascii") + b"\0"
        return self._offsets[string]


def _pack_event(event: perfmon.Event, text: Text) -> bytes:
    ways = event.ways + [(0, 0)] * (perfmon.MAX_WAYS - len(event.ways))
    return EVENT.pack(
        text.offset(event.name),
        text.offset(event.errata),
        event.modifiers,
        event.extra_value,
        event.counters,
        event.counters_smt_off,
        event.pebs_counters,
        event.flags,
        len(event.ways),
        *(code for code, _ in ways),
        *(msr for _, msr in ways),
    )


def _pack_cpu(cpu: perfmon.Cpu, its_list: int) -> bytes:
    return CPU.pack(
        cpu.family, cpu.model, cpu.steppings, cpu.core_type, cpu.vendor, cpu.native_model, its_list
    )


def source_files(folder: Path) -> list[Path]:
    """Those that the table is made from."""
    if x86 := pmu_events.find(folder):
        folders = {cpu.file for cpu in pmu_events.read_map(x86)}
        return [x86 / "mapfile.csv", *chain.from_iterable(map(pmu_events.files_in, folders))]
    return [folder / "mapfile.csv", *(cpu.file for cpu in perfmon.read_map(folder))]


def build_table(folder: Path) -> bytes:
    """Every core list in the folder, because a stick does not know its machine."""

    def limit(count: int, most: int, what: str) -> None:
        if count > most:
            raise Trouble(f"the event lists in {folder} are over the limit of {most} {what}")

    x86 = pmu_events.find(folder)
    cpus = pmu_events.read_map(x86) if x86 else perfmon.read_map(folder)
    read_lists = pmu_events.read_lists if x86 else perfmon.read_lists
    files = list(dict.fromkeys(cpu.file for cpu in cpus))
    limit(len(cpus), MAX_CPUS, "CPUs")
    limit(len(files), MAX_LISTS, "lists")
    text = Text()
    rows: list[bytes] = []
    lists: list[bytes] = []
    events: list[bytes] = []
    for file in files:
        for listed, takers in read_lists(file, [cpu for cpu in cpus if cpu.file == file]):
            rows += [_pack_cpu(cpu, len(lists)) for cpu in takers]
            names = text.offset(listed.name), text.offset(listed.version)
            lists.append(LIST.pack(*names, len(events), len(listed.events)))
            events += [_pack_event(event, text) for event in listed.events]
            limit(len(events), MAX_EVENTS, "events")
    if not lists:
        raise Trouble(f"{folder} has none of the core event lists that its mapfile.csv names")
    # A hybrid part's folder has given several of each.
    limit(len(rows), MAX_CPUS, "CPUs")
    limit(len(lists), MAX_LISTS, "lists")
    body = b"".join([*rows, *lists, *events, text.content])
    limit(HEADER.size + len(body), MAX_SIZE, "bytes")
    counts = len(rows), len(lists), len(events), len(text.content)
    return HEADER.pack(MAGIC, VERSION, zlib.adler32(body), *counts) + body
