"""docs/report.schema.json, and the command's check, which must agree with a second validator."""

import json
import os
import random
from pathlib import Path

import pytest

from harness import ROOT, pmucheck
from pmucheck.loader import load
from pmucheck.report import FORMATS as ALL_FORMATS
from pmucheck.schema import DETAILS, VERDICTS, Reading, require_valid
from pmucheck.status import Trouble
from published import HOSTILE, INVENTORY_SCHEMA, LEAST, REPORT_SCHEMA, SCHEMA, fullest, places

# That one refuses a run without discovery, and has tests of its own.
FORMATS = {form: render for form, render in ALL_FORMATS.items() if form != "constraints"}

SAVED = Path(__file__).parent / "saved"
JOURNAL = ROOT / "selftest/fixtures/journal-1"
ABSENT = object()
ODD = [
    ABSENT,
    None,
    True,
    -1,
    64,
    1.5,
    1 << 64,
    "",
    "0x",
    "0xffffffffffffffff",
    HOSTILE,
    [],
    [[]],
    {},
]


def test_the_schema_is_one():
    REPORT_SCHEMA.check_schema(SCHEMA)


def test_every_field_is_described():
    described = [each for each, key in places(SCHEMA) if key == "type" and "properties" in each]
    fields = [field for each in described for field in each["properties"].values()]
    assert len(fields) > 100
    assert [each for each in fields if not each.keys() & {"description", "$ref"}] == []


@pytest.mark.parametrize("report", [LEAST, fullest(), LEAST | {"a later field": [1]}])
def test_a_sound_report_is_accepted(report):
    REPORT_SCHEMA.validate(report)
    assert require_valid(report) == report


def test_saved_files_are_valid():
    for path in [*SAVED.glob("*/*"), JOURNAL]:
        REPORT_SCHEMA.validate(load(path).report)
    inventory = json.loads((JOURNAL / "inventory.json").read_text())
    INVENTORY_SCHEMA.validate(inventory)
    assert not REPORT_SCHEMA.is_valid(inventory)
    assert not INVENTORY_SCHEMA.is_valid(inventory | {"cpus": [{}]})


def test_a_report_from_half_a_log_is_valid(tmp_path):
    log = (SAVED / "0.1.0/console.log").read_bytes()
    for half in (log[: len(log) // 2], log[len(log) // 2 :]):
        (tmp_path / "log").write_bytes(half)
        report = load(tmp_path / "log").report
        REPORT_SCHEMA.validate(report)
        assert report["missing"]
        assert not REPORT_SCHEMA.is_valid(report | {"status": "validated"})


@pytest.mark.parametrize(
    "wrong",
    [
        {"schema": 2},
        {"complete": "yes"},
        {"platform": {"kind": "real"}},
        {"cpus": [{"index": 0, "pmu": {"gp_mask": 15}}]},
        {"cpus": [{"index": 0, "microcode": "f0"}]},
        {"results": [{"id": "a", "cpu": 0, "verdict": "ok"}]},
        {"results": [{"id": "a", "cpu": True, "verdict": "pass"}]},
        {"results": [LEAST["results"][0] | {"figure": {"kind": "lbr", "title": "no entries"}}]},
    ],
)
def test_a_wrong_report_is_rejected(wrong):
    assert not REPORT_SCHEMA.is_valid(LEAST | wrong)
    with pytest.raises(Trouble):
        require_valid(LEAST | wrong)


def with_result(**fields):
    return {"results": [LEAST["results"][0] | fields]}


def with_bins(*bins):
    series = [{"label": "", "bins": list(bins)}]
    return with_result(figure={"kind": "histogram", "title": "", "series": series})


MISTAKES = {
    "`schema` is true, not 1": {"schema": True},
    "`label` is an object, not text": {"label": {}},
    "`complete` is 'yes', not true or false": {"complete": "yes"},
    "`boots` is 1.0, not a whole number from 0 to 4294967295": {"boots": 1.0},
    "`gaps[0].cause` is 'x', not one of: absent": {
        "gaps": [{"what": "", "cause": "x", "cpus": [], "cases": []}]
    },
    "`options.only` is 7, not text": {"options": {"only": 7}},
    "`cpus[0].sibling` is -1, not a whole number": {"cpus": [{"index": 0, "sibling": -1}]},
    r"`cpus[0].microcode` is '0x1\n', not a hex": {"cpus": [{"index": 0, "microcode": "0x1\n"}]},
    "`cpus[0].entry.registers.{a}.address` is missing": {
        "cpus": [{"index": 0, "entry": {"registers": {"{a}": {"value": None}}}}]
    },
    f"`results[0].verdict` is '{'x' * 39}..., not one of: error": with_result(verdict="x" * 999),
    "`results[0].later` holds a number that is not finite": with_result(later=[[float("inf")]]),
    "`results[0].figure.series[0].bins[0]` has 2 elements, not 3": with_bins([1, 2]),
    "`results[0].figure.series[0].bins[1][2]` is '3', not a": with_bins([1, 2, 3], [1, 2, "3"]),
}


@pytest.mark.parametrize("message", MISTAKES)
def test_a_mistake_is_named_with_its_place_and_what_belongs_there(message):
    assert refusal(LEAST | MISTAKES[message]).startswith(f"its {message}")


@pytest.mark.parametrize("cpu", [True, 1.0])
def test_a_result_that_only_equals_a_valid_one_is_refused_at_its_own_index(cpu):
    valid = {"id": "a", "cpu": 1, "verdict": "pass"}
    assert not refusal(LEAST | {"results": [valid]})
    assert "`results[1].cpu`" in refusal(LEAST | {"results": [valid, valid | {"cpu": cpu}]})


@pytest.mark.parametrize("odd", [{"later": 1.5}, {"complete": False, "status": "failed"}])
def test_what_does_no_harm_is_accepted_unchanged(odd):
    assert require_valid(LEAST | odd) == LEAST | odd


def test_the_command_knows_the_schemas_verdicts_and_details():
    fields = SCHEMA["$defs"]["result"]["properties"]
    assert set(VERDICTS) == set(fields["verdict"]["enum"])
    assert set(DETAILS) <= fields.keys()


def test_without_the_validator_its_package_is_named_and_no_run_is_replaced(tmp_path):
    (tmp_path / "fastjsonschema.py").write_text("raise ModuleNotFoundError")
    (tmp_path / "run.json").write_text(json.dumps(LEAST))
    surroundings = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(tmp_path)}}
    for command in (["diff", "run.json", "run.json"], ["image", "--force", "run.json"]):
        done = pmucheck(*command, **surroundings)
        assert (done.returncode, done.stderr.count("\n")) == (2, 1)
        assert "the package python3-fastjsonschema" in done.stderr
    assert json.loads((tmp_path / "run.json").read_text()) == LEAST


def damaged_reports(values_for_each_field):
    """Every field in turn gets odd values."""
    report, chance = fullest(), random.Random(1)
    for owner, key in list(places(report)):
        for odd in chance.sample(ODD, values_for_each_field):
            before = owner.copy()
            if odd is ABSENT:
                del owner[key]
            else:
                owner[key] = odd
            yield report, f"{key} = {odd!r}"
            owner.clear()
            (owner.update if isinstance(owner, dict) else owner.extend)(before)


def refusal(report):
    try:
        require_valid(report)
    except Trouble as trouble:
        return str(trouble)
    return ""


@pytest.mark.parametrize("depth", [1, pytest.param(len(ODD), marks=pytest.mark.full)])
def test_the_command_and_the_schema_agree(depth):
    for report, change in damaged_reports(depth):
        if "summary counts" not in (why := refusal(report)):  # a schema cannot count
            assert REPORT_SCHEMA.is_valid(report) == (not why), f"{change}: {why}"


@pytest.mark.parametrize("depth", [3, pytest.param(len(ODD), marks=pytest.mark.full)])
def test_whatever_is_accepted_can_be_written_in_every_format(tmp_path, depth):
    path, accepted = tmp_path / "report.json", 0
    for report, change in damaged_reports(depth):
        if not refusal(report):
            accepted += 1
            path.write_text(json.dumps(report))
            reading = load(path)
            for render in FORMATS.values():
                assert "".join(render([reading])).encode(), change
            assert "".join(FORMATS["html"]([reading, Reading(fullest())])).encode(), change
    assert accepted > 100


def test_the_least_report_opens_and_gets_a_status(tmp_path):
    (tmp_path / "report.json").write_text(json.dumps(LEAST))
    reading = load(tmp_path)
    assert reading.report == LEAST | {"status": "validated"}
    for form, render in FORMATS.items():
        # A label may name the machine, so a mail has none.
        assert ("rack 4" in "".join(render([reading, reading]))) == (form != "text")
