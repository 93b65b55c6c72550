"""The table of discovered constraints."""

import random
import re

import pytest

import made_up
from harness import pmucheck
from pmucheck import constraints
from pmucheck.schema import Reading, require_valid
from pmucheck.status import Trouble


def figure(*rows):
    return {"kind": "table", "title": "Counters", "rows": list(rows)}


def result(selector, counters=None, cpu=0, name=None, **masks):
    """Without counters the event is unknown."""
    row = {"selector": hex(selector), "code": hex(selector & 0xFF)}
    outcome = {"verdict": "skip", "cause": "unexercised", "reason": "not exercised"}
    if counters is not None:
        masks = {"counters": counters, "table": counters, "list": counters} | masks
        row |= {column: hex(mask) for column, mask in masks.items()}
        outcome = {"verdict": "observed", "answer": hex(counters)}
    case = f"sched.events.{name or f'e{selector:x}'}-counters"
    return {"id": case, "cpu": cpu, "figure": figure(row)} | outcome


def report_of(*results, types=(0,), events=None, kind="hardware"):
    used = {"id": "sched.events.list-used", "cpu": 0, "verdict": "observed", "answer": "a_list"}
    used["figure"] = figure({"events": events or len({each["id"] for each in results})})
    return made_up.report(kind=kind) | {
        "options": {"constraints": "discover"},
        "cpus": [made_up.cpu(index, type=type_) for index, type_ in enumerate(types)],
        "results": [used, *results],
    }


def text_of(*reports):
    return "".join(constraints.render(Reading(require_valid(each), name="a") for each in reports))


def rows_of(report):
    return re.findall(r"^  (0x\S+|r[0-9a-f]+) +(0x\w+)", text_of(report), re.MULTILINE)


def test_codes_fold_into_ranges():
    results = [result(0x103, 15), result(0x203, 15), result(0x10A, 15), result(0xC0, 255)]
    assert rows_of(report_of(*results)) == [("0x03-0x0a", "0xf"), ("0xc0", "0xff")]


def test_a_range_has_no_holes_if_part_of_the_list_was_left_out():
    report = report_of(result(3, 15), result(4, 15), result(10, 15), events=9)
    assert rows_of(report) == [("0x03-0x04", "0xf"), ("0x0a", "0xf")]


def test_an_unknown_code_ends_a_range_and_is_listed():
    report = report_of(result(3, 15), result(4), result(5, 15))
    assert rows_of(report) == [("0x03", "0xf"), ("0x05", "0xf")]
    assert "Unknown, 1 event: not exercised\n    e4\n" in text_of(report)


def test_a_code_whose_events_differ_is_listed_by_selector():
    report = report_of(result(0xA2, 15), result(0x1A3, 15), result(0x8A3, 4), result(0xA4, 15))
    assert rows_of(report) == [("0xa2", "0xf"), ("r01a3", "0xf"), ("r08a3", "0x4"), ("0xa4", "0xf")]


@pytest.mark.parametrize("seed", range(20))
def test_the_rows_give_back_every_measurement_and_claim_no_unknown_code(seed):
    chance = random.Random(seed)
    selectors = {chance.randrange(3) << 8 | chance.randrange(1, 30) for _ in range(30)}
    masks = {selector: chance.choice([15, 15, 15, 15, 4, None]) for selector in selectors}
    rows = rows_of(report_of(*(result(*pair) for pair in masks.items())))

    def claims(selector):
        for label, mask in rows:
            ends = [int(end, 16) for end in label.lstrip("r").split("-")]
            if ends[0] <= (selector if label[0] == "r" else selector & 0xFF) <= ends[-1]:
                yield int(mask, 16)

    known_codes = {selector & 0xFF for selector, mask in masks.items() if mask}
    for selector, mask in masks.items():
        if mask or selector & 0xFF not in known_codes:
            assert list(claims(selector)) == ([mask] if mask else [])


def test_each_difference_stands_beside_its_range():
    text = text_of(report_of(result(3, 15, table=255), result(4, 15, list=3, other=0x30)))
    assert re.search(
        r"0x03-0x04 +0xf +2  our table has 0xff: e3\n +the list has 0x3: e4\n"
        r" +0x30 counts something else: e4\n",
        text,
    )


def test_a_counter_that_does_not_work_is_no_difference():
    text = text_of(report_of(result(3, 11, table=15, list=15, unfit=4)))
    assert "0x4 does not work" in text
    assert " has " not in text


def test_the_table_is_the_majoritys_and_folded_results_vote():
    folded = {"id": "sched.events.e3-counters", "cpu": 2, "verdict": "observed", "like": 1}
    results = [result(3, 7), result(3, 15, cpu=1), folded, result(3, cpu=3)]
    report = report_of(*results, types=(0, 0, 0, 0))
    assert rows_of(report) == [("0x03", "0xf")]
    assert text_of(report).endswith("disagree with this table\n    e3 (r0003): 0x7 on CPU 0\n")


def test_each_core_type_and_each_report_has_its_table():
    hybrid = report_of(result(3, 255), result(3, 63, cpu=1), types=(0, 1))
    assert rows_of(hybrid) == [("0x03", "0xff"), ("0x03", "0x3f")]
    assert "disagree" not in text_of(hybrid)
    assert text_of(hybrid, hybrid) == f"{text_of(hybrid)}\n{text_of(hybrid)}"


def test_a_case_that_never_returned_is_unknown():
    crash = {"id": "sched.events.bad-pebs", "cpu": 0, "verdict": "crash", "reason": "it hung"}
    assert "PEBS\n\n  Unknown, 1 event: it hung\n    bad\n" in text_of(report_of(crash))


@pytest.mark.parametrize(("kind", "word"), [("simulated", "SIMULATED"), ("vm", "VIRTUAL")])
def test_the_platform_comes_first(kind, word):
    assert word in text_of(report_of(result(3, 15), kind=kind)).splitlines()[1]


def test_hostile_text_stays_text():
    report = report_of(result(3, name=made_up.HOSTILE))
    report["platform"]["smbios"] = {"system_product": made_up.HOSTILE}
    text = text_of(report)
    assert text.replace("\n", "").isprintable()
    assert text.count("\\x1b[2J") == 2


def test_reports_that_have_no_table_are_refused():
    with pytest.raises(Trouble, match=r"^a: it was not run with --events and constraints=discover"):
        text_of(made_up.report())
    with pytest.raises(Trouble, match=r"no result of discovery.*\*-counters"):
        text_of(report_of())
    damaged = result(3, 15)
    damaged["figure"]["rows"][0]["list"] = ["0xf"]
    with pytest.raises(Trouble, match=r"e3-counters is damaged.*'list'"):
        text_of(report_of(damaged))


def test_the_command_replaces_only_an_earlier_table(tmp_path):
    saved, out = made_up.saved(report_of(result(3, 15)), tmp_path / "a.json"), tmp_path / "out"
    for _ in range(2):
        assert pmucheck("report", "--format", "constraints", "-o", out, saved).returncode == 0
    assert "0x03" in out.read_text()
    assert "add --force" in pmucheck("report", "--format", "text", "-o", out, saved).stderr
