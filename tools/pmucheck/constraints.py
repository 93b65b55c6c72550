"""The constraints that a run discovered, as tables of ranges. docs/event-lists.md has the form."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from textwrap import wrap

from .discoveries import CoreType, Event, Masks, core_types
from .escaping import escape_controls
from .export import PLATFORMS, public_words
from .schema import Reading, status_of
from .status import Trouble
from .wording import counted, cpu_list

HEADING = "pmucheck: measured constraints"
TITLES = {"counters": "Counting", "pebs": "PEBS"}
WIDTH = 100
NAMES_OF_A_WHOLE_ROW = 3


@dataclass
class Row:
    """A range of event codes, or else one selector."""

    events: list[Event]
    is_range: bool

    @property
    def label(self) -> str:
        first, last = self.events[0], self.events[-1]
        if not self.is_range:
            return f"r{first.selector:04x}"
        return "-".join(dict.fromkeys(f"{event.code:#04x}" for event in (first, last)))


def _constraint(event: Event) -> tuple[int, int]:
    return event.usual.counters, event.usual.unfit


def _rows_of_selectors(events: Iterable[Event]) -> Iterator[Row]:
    """Events with one selector can still differ, by the value in their extra register."""
    alike = defaultdict(list)
    for event in events:
        alike[event.selector, _constraint(event)].append(event)
    return (Row(alike[key], is_range=False) for key in sorted(alike))


def fold(events: Iterable[Event], *, is_whole_list: bool) -> list[Row]:
    """A range reaches over a code only if that was measured, or the list has no event with it."""
    by_code: dict[int | None, list[Event]] = defaultdict(list)
    for event in events:
        by_code[event.code] += [event] if event.cpus else []
    rows = list(_rows_of_selectors(by_code.pop(None, [])))
    growing = None  # the constraint of the last row, while that may take in more codes
    for code in sorted(code for code in by_code if code is not None):
        known = by_code[code]
        constraints = set(map(_constraint, known))
        if len(constraints) != 1:
            rows += _rows_of_selectors(known)
        elif constraints == growing and (is_whole_list or code - 1 in by_code):
            rows[-1].events += known
        else:
            rows.append(Row(known, is_range=True))
        growing = constraints
    return rows


def _remarks(masks: Masks) -> Iterator[str]:
    for source, counters in (("our table", masks.table), ("the list", masks.listed)):
        if counters is not None and masks.differs_from(counters):
            yield f"{source} has {counters:#x}"
    behaviours = {
        "counts something else": masks.other,
        "overflows without a record": masks.unrecorded,
        "refuses PEBS": masks.refused,
        "does not work, so is unknown": masks.unfit,
    }
    yield from (f"{counters:#x} {what}" for what, counters in behaviours.items() if counters)


def _names(events: Iterable[Event]) -> list[str]:
    return list(dict.fromkeys(event.name for event in events))


def _wrapped(start: str, text: str) -> list[str]:
    return wrap(
        escape_controls(text),
        WIDTH,
        initial_indent=start,
        subsequent_indent=" " * (len(start) + 2),
        break_long_words=False,
        break_on_hyphens=False,
    )


def _columns(events: str, counters: str, measured: str) -> str:
    return f"  {events:<13} {counters:<12} {measured:>8}  "


def _row_lines(row: Row) -> Iterator[str]:
    everyone = _names(row.events)
    remarks = defaultdict(list)
    for event in row.events:
        for remark in _remarks(event.usual):
            remarks[remark].append(event)
    start = _columns(row.label, f"{row.events[0].usual.counters:#x}", str(len(everyone)))
    if not remarks:
        yield start.rstrip()
    for remark in sorted(remarks, key=lambda text: (text.startswith("0x"), text)):
        names = _names(remarks[remark])
        if names == everyone and len(names) > NAMES_OF_A_WHOLE_ROW:
            names = [f"all {len(names)}"]
        yield from _wrapped(start, f"{remark}: {', '.join(names)}")
        start = " " * len(start)


def _disagreements(events: Iterable[Event]) -> Iterator[str]:
    for event in events:
        for masks, cpus in event.cpus.items():
            usual = event.usual
            if usual.differs_from(masks.counters, masks.unfit) or usual.refused != masks.refused:
                found = ", ".join([f"{masks.counters:#x} on {cpu_list(cpus)}", *_remarks(masks)])
                yield from _wrapped("    ", f"{event.name} (r{event.selector:04x}): {found}")


def _unknown(events: Iterable[Event]) -> Iterator[str]:
    by_reason = defaultdict(list)
    for event in events:
        if not event.cpus:
            by_reason[event.why_unknown].append(event)
    for reason, own in by_reason.items():
        names = _names(own)
        yield ""
        yield f"  Unknown, {counted(len(names), 'event')}: {reason}"
        yield from _wrapped("    ", ", ".join(names))


def _table(title: str, events: Sequence[Event], *, is_whole_list: bool) -> Iterator[str]:
    yield from ("", title)
    if rows := fold(events, is_whole_list=is_whole_list):
        yield _columns("events", "counters", "measured") + "differences"
    for row in rows:
        yield from _row_lines(row)
    if disagreements := list(_disagreements(events)):
        yield from ("", "  CPUs that disagree with this table", *disagreements)
    yield from _unknown(events)


def _core_type_lines(core_type: CoreType) -> Iterator[str]:
    cpus, used = core_type.cpus, core_type.list_used
    facts = []
    for name in ("core", "brand", "signature", "microcode"):
        values = "/".join(dict.fromkeys(cpu[name] for cpu in cpus if cpu.get(name)))
        facts.append(f"{name} {values}" if values.startswith("0x") else values)
    yield ""
    yield f"{cpu_list(cpu['index'] for cpu in cpus)}: {', '.join(filter(None, facts))}"
    if name := used.get("answer", used.get("reason")):
        yield f"List: {name}"
    if not core_type.events:
        yield "Nothing was measured."
    for ending, title in TITLES.items():
        if events := core_type.events.get(ending):
            yield from _table(title, events, is_whole_list=core_type.has_whole_list(events))


def _lines(reading: Reading) -> Iterator[str]:
    report = reading.report
    try:
        types = core_types(report)
    except Trouble as trouble:
        raise Trouble(escape_controls(f"{reading.name or 'the report'}: {trouble}")) from trouble
    yield f"{HEADING} of {public_words(report, 'system_vendor', 'system_product') or 'a machine'}"
    yield f"Platform: {PLATFORMS[report['platform']['kind']]}"
    yield f"Run: {status_of(report) if report['complete'] else 'incomplete'}"
    yield "In a mask, bit N is general counter N, and bit 32+N is fixed counter N."
    for core_type in types:
        yield from _core_type_lines(core_type)


def render(readings: Iterable[Reading]) -> Iterator[str]:
    for number, reading in enumerate(readings):
        lines = [escape_controls(line) + "\n" for line in _lines(reading)]
        yield ("\n" if number else "") + "".join(lines)
