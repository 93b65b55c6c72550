"""`pmucheck diff`: what changed between two runs."""

import sys
import textwrap
from argparse import Namespace
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

from . import changes, conditions, suspects
from .changes import ALARMS, WORSE, Change, ConditionChange, Kind, Result
from .conditions import number
from .escaping import escape_controls
from .export import left_out_note, workload_words
from .loader import load
from .schema import Reading
from .status import Status
from .suspects import Suspect
from .wording import bit_list, counted, cpu_list, some

Item = TypeVar("Item")
Lines = Iterator[str]

CONDITIONS_SHOWN = 20
CHANGES_SHOWN = 10
SUSPECTS_SHOWN = 3
NAMES_SHOWN = 4


def _flipped(before: str, after: str) -> str:
    """The bits that differ between two masks, or two lists of masks."""
    old, new = ([number(each) for each in text.split(",")] for text in (before, after))
    pairs = [(a, b) for a, b in zip(old, new, strict=False) if a is not None and b is not None]
    if not len(pairs) == len(old) == len(new):
        return ""
    notes = []
    for place, (a, b) in enumerate(pairs, start=1):
        where = f" in mask {place}" if len(pairs) > 1 else ""
        moves = (("lost", a & ~b), ("gained", b & ~a))
        notes += [f"{verb} {bit_list(bits)}{where}" for verb, bits in moves if bits]
    return f" ({'; '.join(notes)})" if notes else ""


def _run_line(letter: str, reading: Reading) -> str:
    report = reading.report
    facts = [conditions.kind_of(report), report["status"]]
    facts += [] if report["complete"] else ["INCOMPLETE"]
    names = {"label": report["label"], "serial": conditions.serial_of(report)}
    facts += [f'{name} "{text}"' for name, text in names.items() if text]
    return f"{letter}: {reading.name}: {', '.join(facts)}"


def _condition_line(change: ConditionChange) -> str:
    is_mask = change.name.startswith(("CPUID", "entry")) or change.name.endswith("_mask")
    bits = _flipped(change.before, change.after) if is_mask else ""
    where = f" on {cpu_list(change.cpus)}" if change.cpus else ""
    before, after = (text or '""' for text in (change.before, change.after))
    return f"  {change.name}{where}: {before} -> {after}{bits}"


def _write_line(register: Result) -> str:
    address, name = register["address"], register["name"]
    access = f"= {register['value']}" if "value" in register else "read"
    if register.get("written") is False:
        access = (
            "not written" if "fault" in register else f"holds {register.get('value')}, not written"
        )
    notes = [f"  <- reads back {register['read']}"] if "read" in register else []
    notes += [f"  <- {register['fault']}"] if "fault" in register else []
    return f"{address:<10} {name:<26} {access}{''.join(notes)}"


def _recipe(result: Result) -> list[str]:
    writes = map(_write_line, result["registers"])
    return [*writes, *textwrap.wrap(left_out_note(result)), *workload_words(result)]


def _evidence(result: Result) -> Lines:
    verdict = result.get("verdict")
    names = ["measured"] if verdict == "observed" else ["reason"]
    if verdict in changes.BROKEN:
        names = ["expected", "measured", "reason"]
    return (f"{name}: {result[name]}" for name in names if result.get(name))


def _suspects_heading(found: list[Suspect], failures: int) -> str:
    first = found[0]
    if first.symptoms:
        alone = not any(suspect.symptoms for suspect in found[1:])
        return "Register at fault" if alone else "Registers whose behaviour changed"
    explains_most = 2 * len(first.blame) > failures
    if explains_most and (len(found) == 1 or first.weight()[1] >= 2 * found[1].weight()[1]):
        return "Likely register, inferred from the failed checks"
    return "Possible registers; the failed checks do not single one out"


@dataclass
class Diff:
    a: Reading
    b: Reading
    everything: bool

    def __post_init__(self) -> None:
        found = changes.of_conditions(self.a.report, self.b.report)
        self.conditions = [each for each in found if each.is_known()]
        self.unknown = list(dict.fromkeys(each.name for each in found if not each.is_known()))
        self.changes = changes.of_results(self.a.report, self.b.report)
        self.gaps = changes.of_gaps(self.a.report, self.b.report)
        self.names_shown = None if self.everything else NAMES_SHOWN

    def changed(self) -> list[str]:
        a, b = self.a.report, self.b.report
        results = (
            any(change.kind is not Kind.NOISE for change in self.changes)
            or bool(self.gaps)
            or changes.status_changed(a, b, self.changes)
            or not (a["complete"] and b["complete"])
        )
        return ["conditions"] * bool(self.conditions) + ["results"] * results

    def _cut(self, items: Sequence[Item], limit: int) -> tuple[Sequence[Item], list[str]]:
        if self.everything or len(items) <= limit + 1:
            return items, []
        return items[:limit], [f"  ... and {len(items) - limit:,} more; --all lists them"]

    def _heading(self) -> Lines:
        sides = {"A": self.a, "B": self.b}
        yield from (_run_line(letter, reading) for letter, reading in sides.items())
        kinds = {conditions.kind_of(reading.report) for reading in sides.values()}
        if len(kinds) > 1:
            yield "The platforms are of different kinds, so this is no before and after of one."
        if conditions.KINDS["simulated"] in kinds:
            yield "A simulated run describes the model, and says nothing about silicon."
        for letter, reading in sides.items():
            if not reading.report["complete"]:
                yield f"{letter} did not finish, which counts as a change."

    def _conditions(self) -> Lines:
        yield ""
        yield "Changed conditions" if self.conditions else "No recorded condition changed."
        shown, rest = self._cut(self.conditions, CONDITIONS_SHOWN)
        yield from map(_condition_line, shown)
        yield from rest
        if self.unknown:
            yield f"  recorded in only one report: {some(self.unknown, self.names_shown)}"

    def _change(self, change: Change) -> Lines:
        cpu, (old, new) = min(change.pairs.items())
        bits = _flipped(old.get("answer", ""), new.get("answer", ""))
        where = cpu_list(change.pairs, None) if self.everything else cpu_list(change.pairs)
        yield f"  {change.case} on {where}: {change.before} -> {change.after}{bits}"
        yield from (f"      {line}" for line in _evidence(new))
        if self.everything and change.kind in WORSE and new.get("registers", []):
            yield f"      programmed on CPU {cpu}:"
            yield from (f"        {line}" for line in _recipe(new))

    def _one_sided(self, found: list[Change]) -> Lines:
        """A missing CPU or another selection of cases takes a line, not hundreds."""
        cases: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
        for change in found:
            cases[change.only_in(), cpu_list(change.pairs)][change.case] = None
        for (side, where), names in cases.items():
            listed = some(list(names), self.names_shown)
            yield f"  {counted(len(names), 'case')} on {where}, only in {side}: {listed}"

    def _section(self, kind: Kind) -> Lines:
        found = [change for change in self.changes if change.kind is kind]
        if not found:
            return
        yield ""
        yield f"{kind.value} ({counted(len({change.case for change in found}), 'case')})"
        one_sided = [change for change in found if change.only_in()]
        if kind is not Kind.BROKE and not self.everything and len(one_sided) > NAMES_SHOWN:
            lines, rest = self._cut(list(self._one_sided(one_sided)), CHANGES_SHOWN)
            yield from (*lines, *rest)
            found = [change for change in found if not change.only_in()]
        shown, rest = self._cut(found, CHANGES_SHOWN)
        for change in shown:
            yield from self._change(change)
        yield from rest

    def _suspect(self, place: int, suspect: Suspect, failures: int) -> Lines:
        address = f" ({suspect.address})" if suspect.address else ""
        fields = f" ({some(list(suspect.fields), self.names_shown)})" if suspect.fields else ""
        bits = f", {bit_list(suspect.bits)}{fields}" if suspect.bits else ""
        yield f"  {place}. {suspect.name}{address}{bits}, on {cpu_list(suspect.cpus)}"
        if suspect.symptoms:
            yield f"      it {some(list(suspect.symptoms), self.names_shown)}"
        if suspect.blame:
            names = some(list(suspect.blame), self.names_shown)
            share = f"{len(suspect.blame)} of {counted(failures, 'failure')}"
            yield f"      suspected by {share}: {names}"
        if suspect.still_passing:
            yield f"      still passes {some(suspect.still_passing, self.names_shown)}"
        if place == 1 and not suspect.symptoms and (common_controls := suspect.common_controls()):
            yield "      or a control ignores a bit; each of those failures had set:"
            for (name, address), mask in common_controls.items():
                yield f"        {mask:#x} in {name} ({address})"

    def _suspects(self) -> Lines:
        found = suspects.ranked(self.changes, self.conditions, self.b.report)
        failures = len({change.case for change in self.changes if change.kind in WORSE})
        if not found:
            yield from ["", "The new failures name no register."] if failures else []
            return
        yield ""
        yield _suspects_heading(found, failures)
        shown, rest = self._cut(found, SUSPECTS_SHOWN)
        for place, suspect in enumerate(shown, start=1):
            yield from self._suspect(place, suspect, failures)
        yield from rest
        if example := found[0].example():
            yield ""
            yield f"To reproduce {example['id']} on CPU {example['cpu']}, write in this order"
            yield from (f"  {line}" for line in _recipe(example))
            yield from (f"  {line}" for line in _evidence(example))

    def _ending(self) -> Lines:
        changed = {(change.case, cpu) for change in self.changes for cpu in change.pairs}
        same = [r for r in self.b.report["results"] if (r["id"], r["cpu"]) not in changed]
        failing = list(dict.fromkeys(r["id"] for r in same if r["verdict"] in ALARMS))
        yield ""
        if failing:
            yield f"Failing in both: {some(failing, self.names_shown)}"
        yield f"The same in both: {counted(len(same), 'result')}"
        what = " and ".join(self.changed())
        yield f"pmucheck: changed: {what}" if what else "pmucheck: no change"

    def lines(self) -> Lines:
        yield from self._heading()
        yield from self._conditions()
        for kind in Kind:
            yield from self._section(kind)
        if self.gaps:
            yield from ("", "Not covered in one run", *(f"  {gap}" for gap in self.gaps))
        yield from self._suspects()
        yield from self._ending()


def compare(options: Namespace) -> Status:
    diff = Diff(load(options.a, alone=True), load(options.b, alone=True), options.all)
    for reading in (diff.a, diff.b):
        for note in reading.notes:
            print(escape_controls(f"pmucheck: warning: {reading.name}: {note}"), file=sys.stderr)
    for line in diff.lines():
        print(escape_controls(line))
    return Status.FAILED if diff.changed() else Status.OK
