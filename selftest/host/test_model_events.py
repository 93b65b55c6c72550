"""The model's reader of Intel's event lists, and what the model does with them."""

import json
import shutil
import struct

import pytest

from harness import COMMAND, FIXTURES, PERFMON_PLATFORMS, ROOT, shared
from pmucheck import model
from pmucheck.model_events import Core, find_list
from pmucheck.status import Trouble

MAP = """Family-model,Version,Filename,EventType,Core Type,Native Model ID,Core Role Name
GenuineIntel-6-55-[01234],V1,/uncore.json,uncore,,,
GenuineIntel-6-55-[01234],V1,/early.json,core,,,
GenuineIntel-6-55-[56789ABCDEF],V1,/late.json,core,,,
GenuineIntel-6-3C,V1,/early.json,core,,,
GenuineIntel-6-C5,V1,/skymont.json,hybridcore,0x20,0x000003,Atom
GenuineIntel-6-C5,V1,/crestmont.json,hybridcore,0x20,0x000002,LowPower_Atom
GenuineIntel-6-C5,V1,/lioncove.json,hybridcore,0x40,0x000003,Core
GenuineIntel-18-1,V1,/coyotecove.json,hybridcore,0x40,0x000005,Core
"""
PLATFORMS = PERFMON_PLATFORMS | {"pantherlake": "PTL", "clearwaterforest": "CWF", "novalake": "NVL"}
PMU_EVENTS = FIXTURES / "pmu-events"
PENDING = {"EventName": "PENDING", "EventCode": "0x48", "UMask": "0x01", "Counter": "2"}


@pytest.fixture(autouse=True)
def built_companions(monkeypatch):
    monkeypatch.setattr(model, "companion", COMMAND.with_name)


@pytest.fixture
def checkout(tmp_path):
    (tmp_path / "mapfile.csv").write_text(MAP, encoding="utf-8-sig", newline="\r\n")
    return tmp_path


def describe(profile, checkout):
    return model.describe(profile, model.Choices(events=checkout)).description


def rows_of(description):
    """CPU, selector, MSR, value, accepted, counters listed, counting, counting without a list."""
    return [[int(field, 0) for field in row] for row in model.query("events", description)]


def counting(checkout, *events, profile="skylake-x"):
    (checkout / "early.json").write_text(json.dumps({"Events": events}))
    rows = rows_of(describe(profile, checkout))
    return {(row[1], row[3]): row[6] for row in rows if row[0] == 0}


@pytest.mark.parametrize(
    ("model_number", "stepping", "hybrid_id", "name"),
    [
        (0x55, 4, 0, "early.json"),
        (0x55, 0xB, 0, "late.json"),
        (0xC5, 2, 0x20000002, "crestmont.json"),
        (0xC5, 2, 0x20000003, "skymont.json"),
        (0xC5, 2, 0x40000003, "lioncove.json"),
        (0xC5, 2, 0x40000004, None),
        (0x5, 0, 0, None),
    ],
)
def test_the_map_picks_the_list(checkout, model_number, stepping, hybrid_id, name):
    core = Core("GenuineIntel", 6, model_number, stepping, hybrid_id, 4)
    assert find_list(checkout, core) == (name and checkout / name)


@pytest.mark.parametrize(("signature", "name"), [(0x300F10, "coyotecove.json"), (0x610, None)])
def test_the_extended_family_counts(checkout, signature, name):
    vendor = struct.unpack("<3I", b"GenuntelineI")  # EBX, ECX and EDX
    leaves = {0: (0x1A, *vendor), 1: (signature,), 0xA: (0x805,), 0x1A: (0x40000005,)}
    assert find_list(checkout, Core.of(leaves)) == (name and checkout / name)


def test_the_list_decides_where_an_event_counts(checkout):
    precise = {**PENDING, "EventCode": "0xC0", "Counter": "0,3"}
    unmodelled = {**PENDING, "EventCode": "0x08"}
    cycles = {**PENDING, "CounterMask": "1", "Counter": "1"}
    assert counting(checkout, PENDING, cycles, precise, unmodelled) == {
        (0x148, 0): 0x4,
        (0x1000148, 0): 0x2,
        (0x1C0, 0): 0x9,
        (0x108, 0): 0,
    }


def test_without_smt_the_other_column_applies(checkout):
    event = {**PENDING, "CounterHTOff": "1,5"}
    assert counting(checkout, event, profile="haswell") == {(0x148, 0): 0x4}
    assert counting(checkout, event, profile="skylake-x") == {(0x148, 0): 0x22}


def test_offcore_events_are_told_apart_by_their_value(checkout):
    offcore = {**PENDING, "EventCode": "0xB7, 0xBB", "MSRIndex": "0x1a6,0x1a7"}
    reads = {**offcore, "MSRValue": "0x10001 ", "Counter": "0"}
    assert counting(checkout, reads, {**offcore, "MSRValue": "0x10002"}) == {
        (0x1B7, 0x10001): 0x1,
        (0x1BB, 0x10001): 0x1,
        (0x1B7, 0x10002): 0x4,
        (0x1BB, 0x10002): 0x4,
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("{", "is broken"),
        pytest.param("[" * 100000, "is broken", id="nested"),
        ('{"Events": 1}', "no array of events"),
        ("[1]", "lacks its EventCode"),
        (json.dumps([{**PENDING, "UMask": "0x100"}]), "PENDING has '0x100' for its UMask"),
        (json.dumps([{**PENDING, "Counter": "two"}]), "PENDING has 'two' for its Counter"),
    ],
)
def test_a_bad_list_is_named(checkout, content, message):
    (checkout / "early.json").write_text(content)
    with pytest.raises(Trouble, match=message) as refusal:
        describe("skylake-x", checkout)
    assert "early.json" in str(refusal.value)


def test_a_core_whose_list_the_checkout_lacks_keeps_its_own_counters(checkout):
    assert describe("skylake-x", checkout) == describe("skylake-x", None)


@pytest.mark.parametrize("content", [b"", b"\xff", MAP.replace("0x40", "big").encode()])
def test_a_bad_map_is_named(tmp_path, content):
    (tmp_path / "mapfile.csv").write_bytes(content)
    with pytest.raises(Trouble, match=r"mapfile\.csv is broken"):
        describe("arrowlake-h", tmp_path)


@pytest.mark.parametrize("profile", ["nehalem", "skylake", "alderlake"])
def test_the_small_lists_load_whole_and_agree_with_the_designs(profile):
    check_lists(profile, ROOT / "selftest/fixtures/perfmon")


@pytest.mark.parametrize("profile", PLATFORMS)
def test_intels_lists_load_whole_and_agree_with_the_designs(profile):
    check_lists(profile, shared("perfmon"))


def listed_by_linux(profile):
    """The counters listed for each selector, once for each different list."""
    lists = {}
    for cpu, selector, *_, listed, _, _ in rows_of(describe(profile, PMU_EVENTS)):
        lists.setdefault(cpu, set()).add((selector, listed))
    return {frozenset(each) for each in lists.values()}


def test_linuxs_lists_go_by_pattern_and_unit():
    big = frozenset({(1 << 40 | 0x11C4, 0xFF), (1 << 40 | 0x51C5, 0xFF)})
    small = frozenset({(0x7EC4, 0x3F), (0x1B7, 0x3F)})
    assert listed_by_linux("skylake") == {frozenset({(0xC4, 0xF), (0x148, 0x4), (0x1C6, 0xF)})}
    assert listed_by_linux("arrowlake-h") == {big, small, frozenset({(0x7EC4, 0xFF)})}


@pytest.mark.parametrize("profile", ["zen2", "skylake-x"], ids=["AMD", "SMT off"])
def test_counters_of_which_linux_says_nothing_stay_as_designed(profile):
    assert describe(profile, PMU_EVENTS) == describe(profile, None)


@pytest.mark.parametrize("content", ["{", "[1]", "7"])
def test_a_bad_list_of_linuxs_is_named(tmp_path, content):
    tree = shutil.copytree(PMU_EVENTS, tmp_path / "pmu-events")
    (tree / "arch/x86/client/pipeline.json").write_text(content)
    with pytest.raises(Trouble, match="client is broken"):
        describe("skylake", tree)


def check_lists(profile, checkout):
    expected = sum(
        len(event["MSRIndex"].split(","))
        if int(event["MSRIndex"].split(",")[0], 0)
        else len(f"{event['EventCode']}{event['UMask']}".split(","))
        for path in checkout.glob(f"{PLATFORMS[profile]}/events/*.json")
        for event in json.loads(path.read_bytes())["Events"]
        if not event["Counter"].startswith("Fixed")
    )
    description = describe(profile, checkout)
    assert description.count(b"\nevent ") == expected > 0

    for _, selector, _, value, accepted, listed, with_list, without_list in rows_of(description):
        assert accepted, (hex(selector), hex(value))
        assert with_list in (0, listed), hex(selector)
        assert without_list & listed == with_list, hex(selector)
