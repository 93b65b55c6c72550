"""usage: case_reference.py CASES_JSON OUT.md

Writes the case reference from the declarations, as case_index.py has read them.
"""

import re
import sys
from pathlib import Path

from case_index import Case, load, questions

RISKS = {
    "RISK_NONE": "no",
    "RISK_RESERVED_BITS": "yes: reserved bits",
    "RISK_UNDEFINED": "yes: undefined programming",
}

# In the order in which they run.
AREAS = {
    "platform": "[cpus](cpus.md#platform-firmware)",
    "enum": "[cpus](cpus.md)",
    "counter": "[methods](methods.md#counters)",
    "pmi": "[methods](methods.md#interrupts)",
    "msr": "[methods](methods.md#registers)",
    "lbr": "[methods](methods.md#the-lbr)",
    "bts": "[methods](methods.md#the-branch-trace-store)",
    "pebs": "[methods](methods.md#pebs)",
    "ibs": "[methods](methods.md#ibs)",
    "sched": "[methods](methods.md#scheduling)",
    "smt": "[methods](methods.md#smt)",
}

# A need without an entry goes by its name in tests/framework/needs.h.
NEEDS = {
    "APIC": "APIC",
    "PMU": "PMU",
    "INSTRUCTIONS": "instructions event",
    "BRANCHES": "branches event",
    "CORE_CYCLES": "core cycles event",
    "FIXED_COUNTERS": "fixed counters 0 to 2",
    "PMI": "PMI",
    "KNOWN_CORE": "known core design",
    "PEBS": "PEBS",
    "LBR": "LBR",
    "ANY_THREAD": "AnyThread",
    "METRICS": "topdown metrics",
}

INTRODUCTION = """\
# The cases

<!-- `make docs` writes this page from the declarations in tests/. Edit those. -->

These are the {count} declared cases. `pmucheck list cases` prints them, and the options
[`only` and `skip`](options.md) take globs of their ids. More are made at run time, from
[your groups and probes](experiments.md) and from [event lists](event-lists.md).

A CPU that lacks what a case needs gets `skip`, with the reason; a case may also skip for a finer
reason of its own. Every need but the APIC implies a PMU. A [risky case](recovery.md#risky-cases)
could hang the machine, and by default runs only where a journal can be written.

## Leading questions

Every report answers these first, in this order.

| Case | Question |
|---|---|
{questions}"""

AREA = """
## {area}

More in {pages}.

| Case | Summary | Needs | Risky | Source |
|---|---|---|---|---|
"""


def _row(case: Case, *cells: str) -> str:
    escaped = (re.sub(r"[\\|*<`]|\b_", r"\\\g<0>", cell) for cell in (case["summary"], *cells))
    return f"| `{case['id']}` | {' | '.join(escaped)} |\n"


def _full_row(case: Case) -> str:
    needs = [NEEDS.get(name, name.lower().replace("_", " ")) for name in case["needs"]]
    needs += ["SMT sibling"] * case["paired"]
    return _row(case, ", ".join(needs) or "nothing", RISKS[case["risk"]], case["source"])


def reference(cases: list[Case]) -> str:
    rows: dict[str, list[str]] = {area: [] for area in AREAS}
    for case in cases:
        rows[case["id"].partition(".")[0]].append(_full_row(case))
    tables = (AREA.format(area=area, pages=AREAS[area]) + "".join(rows[area]) for area in AREAS)
    leading = "".join(map(_row, questions(cases)))
    return INTRODUCTION.format(count=len(cases), questions=leading) + "".join(tables)


if __name__ == "__main__":
    index, out = map(Path, sys.argv[1:])
    out.write_text(reference(load(index)), encoding="utf-8")
