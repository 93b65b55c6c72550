"""--events: what the command writes is read back with the firmware's own reader."""

import codecs
import csv
import json
import random
import shutil
import subprocess
from contextlib import suppress

import pytest

from harness import BUILD, FIXTURES, PERFMON_PLATFORMS, pmucheck, shared
from pmucheck.disk import Volume
from pmucheck.events import build_table, source_files
from pmucheck.status import Trouble
from small_checkout import EVENTS, LIST, MAP, event, write_checkout

FIXED = {"INST_RETIRED.ANY": 0, "CPU_CLK_UNHALTED.THREAD": 1, "CPU_CLK_UNHALTED.CORE": 1}
FIXED |= {"CPU_CLK_UNHALTED.REF": 2, "CPU_CLK_UNHALTED.REF_TSC": 2}
SHIFTS = {"EdgeDetect": 18, "AnyThread": 21, "Invert": 23, "CounterMask": 24, "UMaskExt": 40}
# Offcore, snoop, load latency and front end. An event that needs another one says which.
WRITABLE_MSRS = {0x1A6, 0x1A7, *range(0x3E0, 0x3E4), 0x1328, 0x1329, 0x3F6, 0x3F7}
PMU_EVENTS = FIXTURES / "pmu-events"
EVERY_PMC = 0xFFFFFFFF


@pytest.fixture
def checkout(tmp_path):
    return write_checkout(tmp_path / "perfmon")


@pytest.fixture
def read_back(tmp_path):
    def read(table, model, stepping=0, core_type=0, native_model=0, family=6, *, amd=False):
        path = tmp_path / "pmucheck.events"
        path.write_bytes(table)
        cpu = [*map(str, (family, model, stepping, core_type, native_model)), *["amd"] * amd]
        reader = BUILD / "selftest/host/print_event_list"
        name, *lines = subprocess.check_output([reader, path, *cpu], text=True).splitlines()
        rows = (line.split("\t") for line in lines)
        return name, {row[0]: (row[1], *map(int, row[2].split())) for row in rows}

    return read


def numbers(text):
    return [int(word, 0) for word in text.split(",")]


def mask(entry, key):
    text = entry.get(key, entry["Counter"])
    if text.startswith("Fixed"):
        return 1 << 32 + FIXED.get(entry["EventName"], int(text[-1]))
    return sum(1 << counter for counter in numbers(text))


def assert_same_event(entry, stored):
    errata, counters, smt_off, pebs, value, unknown_msr, flags, *ways = stored
    assert errata == {"null": "", "0": ""}.get(entry.get("Errata", "0"), entry.get("Errata"))
    assert (counters, smt_off) == (mask(entry, "Counter"), mask(entry, "CounterHTOff"))
    assert value == int(entry["MSRValue"], 0)
    assert bool(flags & 4) == (entry.get("TakenAlone") == "1")
    if entry.get("Precise", entry.get("PEBS")) != "0":
        assert flags & 1
        assert pebs == mask(entry, "PEBScounters")
    modifiers = sum(int(entry.get(key, "0"), 0) << shift for key, shift in SHIFTS.items())
    codes = [c | u << 8 for c in numbers(entry["EventCode"]) for u in numbers(entry["UMask"])]
    if counters >> 32:
        codes = [counters.bit_length() - 32 << 8]
    msrs = numbers(entry["MSRIndex"])
    msrs = msrs if any(msrs) else [0] * len(codes)
    assert ways[0::2] == [modifiers | code for code in codes[: len(msrs)]]
    assert ways[1::2] == [msr if msr in WRITABLE_MSRS else 0 for msr in msrs]
    assert unknown_msr == next((msr for msr in msrs if msr and msr not in WRITABLE_MSRS), 0)


def test_the_reference_material_has_the_lists_that_the_tests_name():
    platforms = {path.parts[-3] for path in shared("perfmon").glob("*/events/*_core.json")}
    assert platforms >= set(PERFMON_PLATFORMS.values())


def test_every_event_of_every_platform_comes_back(read_back, sample):
    folder = sample("perfmon")
    table = build_table(folder)
    seen = set()
    with (folder / "mapfile.csv").open() as file:
        rows = {row["Filename"]: row for row in csv.DictReader(file)}
    for path in folder.glob("*/events/*_core.json"):
        row = rows[f"/{path.relative_to(folder)}"]
        kind = [int(row[key] or "0", 0) for key in ("Core Type", "Native Model ID")]
        _, family, model, *steppings = row["Family-model"].split("-")
        stepping = int(steppings[0].strip("[]")[0], 16) if steppings else 0
        name, stored = read_back(table, int(model, 16), stepping, *kind, family=int(family))
        entries = json.loads(path.read_text())["Events"]
        assert (name, len(stored)) == (path.stem.lower(), len(entries))
        for entry in entries:
            assert_same_event(entry, stored[entry["EventName"].lower()])
        seen.add(path.parts[-3])
    assert seen == {path.parent.name for path in folder.glob("*/events")}
    assert seen


def test_the_family_is_decimal_and_chooses_too(checkout, read_back):
    (checkout / "mapfile.csv").write_text(MAP.replace("6-4E", "18-1"))
    table = build_table(checkout)
    assert read_back(table, 1, family=18)[0] == "small_core"
    assert read_back(table, 1, family=6)[0] == read_back(table, 1, family=0x18)[0] == "none"
    assert read_back(table, 0x55, family=18)[0] == "none"


def test_steppings_choose_and_absent_lists_are_passed_over(checkout, read_back):
    table = build_table(checkout)
    name, events = read_back(table, 0x55, stepping=4)
    assert (name, len(events)) == ("small_core", len(EVENTS))
    assert "future_kind_new" in events
    assert read_back(table, 0x55, stepping=5) == ("none", {})


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: codecs.BOM_UTF8 + text,
        lambda text: text.replace(b"\n", b"\r\n"),
        lambda text: text.rstrip(),
        lambda text: text.replace(b",core,", b",Core,"),
        lambda text: b"\n" + text.replace(b"\n", b" \n\n"),
    ],
)
def test_files_as_people_save_them(checkout, resave):
    clean = build_table(checkout)
    for path in (checkout / "mapfile.csv", checkout / LIST):
        path.write_bytes(resave(path.read_bytes()))
    assert build_table(checkout) == clean


def as_list(*events):
    return json.dumps({"Events": events})


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("mapfile.csv", None, "mapfile.csv is missing"),
        ("mapfile.csv", "", "line 1: expected Family-model"),
        ("mapfile.csv", MAP.replace(",", ";"), "with commas"),
        ("mapfile.csv", MAP[:-20], "line 5: the row is cut short"),
        ("mapfile.csv", MAP.replace("6-4E", "4E"), "line 2: 'GenuineIntel-4E' is not like"),
        ("mapfile.csv", MAP.replace("/SKL", "/../SKL"), "outside the checkout"),
        (LIST, None, "none of the core event lists"),
        (LIST, as_list(*EVENTS)[:-30], "is not whole JSON"),
        (LIST, "[" * 100_000, "is not whole JSON"),
        (LIST, "{}", "has no events"),
        (LIST, as_list(7), "an entry that is no event"),
        (LIST, as_list(event("A", "0x1C0", "0")), "event A: EventCode is '0x1C0'"),
        (LIST, as_list(event("A", "1", "0", None)), "event A: it has no Counter"),
        (LIST, as_list(event("A", "1", "0"), event("a", "2", "0")), "the same name"),
        (LIST, as_list(event("A" * 115, "1", "0")), "1 to 114 characters"),
    ],
    ids=range(15),
)
def test_bad_input_is_refused_by_name(checkout, tmp_path, name, content, cause):
    (checkout / name).unlink()
    if content is not None:
        (checkout / name).write_text(content)
    done = pmucheck("image", "--events", checkout, tmp_path / "stick.img")
    assert done.returncode == 2
    assert done.stderr.startswith("pmucheck: error: ")
    assert cause in done.stderr
    assert not (tmp_path / "stick.img").exists()


def test_damaged_input_is_refused_or_gives_a_table_that_the_firmware_takes(checkout, read_back):
    chance = random.Random(7)
    tables = set()
    for _ in range(600):
        path = write_checkout(checkout) / chance.choice(["mapfile.csv", LIST])
        content = bytearray(path.read_bytes())
        for _ in range(chance.randint(1, 2)):
            content[chance.randrange(len(content))] = chance.choice(b'019xF,"-[/. \n\0\xff')
        path.write_bytes(content)
        with suppress(Trouble):
            tables.add(build_table(checkout))
    assert len(tables) > 20
    for table in tables:
        read_back(table, 0x4E)


def test_an_image_carries_the_table(checkout, tmp_path):
    image = tmp_path / "stick.img"
    assert pmucheck("image", "--events", checkout, image).returncode == 0
    with image.open("rb") as file:
        assert Volume(file, 1 << 20).read("EFI/BOOT/pmucheck.events") == build_table(checkout)
    image.unlink()


@pytest.fixture
def x86(tmp_path):
    """The folder arch/x86 of pmu-events, in a kernel's tree."""
    return shutil.copytree(PMU_EVENTS, tmp_path / "linux/tools/perf/pmu-events") / "arch/x86"


def test_linuxs_lists_are_found_from_any_folder_on_the_way(x86):
    assert {build_table(folder) for folder in [x86, *x86.parents[:5]]} == {build_table(PMU_EVENTS)}
    assert {x86 / "mapfile.csv", x86 / "late_zen/core.json"} < set(source_files(x86.parents[4]))


def test_the_first_pattern_that_matches_chooses_linuxs_list(read_back):
    table = build_table(PMU_EVENTS)
    amd = [read_back(table, model, family=23, amd=True)[0] for model in (1, 0x1F, 0x20, 0x31)]
    assert amd == ["early_zen", "early_zen", "none", "late_zen"]
    assert read_back(table, 0x31, family=23)[0] == read_back(table, 0x4E, amd=True)[0] == "none"
    assert [read_back(table, 0x55, stepping)[0] for stepping in (4, 5)] == ["client", "none"]
    kinds = [(0x40, 3), (0x20, 3), (0x20, 2), (0, 0)]
    units = [read_back(table, 0xC5, 2, *kind)[0].removeprefix("hybrid_cpu_") for kind in kinds]
    assert units == ["core", "atom", "lowpower", "core"]


def test_amds_core_events_have_twelve_bits_and_every_counter(read_back):
    _, stored = read_back(build_table(PMU_EVENTS), 0x31, family=23, amd=True)
    assert {name: row[7] for name, row in stored.items()} == {
        "ex_ret_cond": 0xD1,
        "ex_ret_fused_instr": 0x1000000D0,
        "ex_ret_instr": 0xC0,
        "fpu_pipe_assignment.total0": 0x100,
    }
    assert {row[1:3] for row in stored.values()} == {(EVERY_PMC, EVERY_PMC)}


def test_what_linux_drops_from_intels_lists_is_restored(read_back):
    table = build_table(PMU_EVENTS)
    client = read_back(table, 0x5E)[1]
    big, small = (read_back(table, 0x97, 2, core_type, 1)[1] for core_type in (0x40, 0x20))
    # From the flags on, and then the ways.
    precise, pebs_only, taken_alone, no_pebs_counters = 1, 2, 4, 32
    assert {name: row[6:] for name, row in client.items()} == {
        "inst_retired.any": (no_pebs_counters, 0x100, 0),
        "cpu_clk_unhalted.thread_any": (no_pebs_counters, 0x200200, 0),
        "br_inst_retired.all_branches": (no_pebs_counters, 0xC4, 0),
        "l1d_pend_miss.pending": (no_pebs_counters, 0x148, 0),
        "frontend_retired.dsb_miss": (no_pebs_counters | taken_alone, 0x1C6, 0x3F7),
    }
    flags = no_pebs_counters | precise | pebs_only
    assert big["br_misp_retired.cond_cost"][6:] == (flags, 1 << 40 | 0x51C5, 0)
    assert small["ocr.demand_data_rd.any_response"][7:] == (0x1B7, 0x1A6, 0x2B7, 0x1A7)


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        ("mapfile.csv", "(97|C5)", "(97|C5", "line 2: missing \\)"),
        ("mapfile.csv", "[45]E", "[[45]E", "line 4: the pattern has a bad set"),
        ("mapfile.csv", ",early_zen", ",../early_zen", "line 5: the row is not like"),
        ("mapfile.csv", ",early_zen", ",client", "two vendors"),
        ("late_zen/core.json", "0x1d0", "0x11d0", "ex_ret_fused_instr: EventCode is '0x11d0'"),
        ("late_zen/core.json", '"EventCode": "0xd1"', '"a": 1', "ex_ret_cond: it has no EventCode"),
        ("late_zen/core.json", "[", "[1,", "core.json is no array of events"),
        ("late_zen/core.json", "]", "", "core.json is not whole JSON"),
    ],
    ids=range(8),
)
def test_a_bad_tree_of_linuxs_is_refused_by_name(x86, name, old, new, cause):
    (x86 / name).write_text((x86 / name).read_text().replace(old, new))
    with pytest.raises(Trouble, match=cause):
        build_table(x86)


@pytest.mark.full
def test_a_damaged_tree_is_refused_or_gives_a_table_that_the_firmware_takes(x86, read_back):
    chance = random.Random(7)
    tables = set()
    for _ in range(60):
        path = chance.choice(sorted(source_files(x86)))
        whole = path.read_bytes()
        content = bytearray(whole)
        content[chance.randrange(len(content))] = chance.choice(b'019xF,"-[(|. \n\0\xff')
        path.write_bytes(content)
        with suppress(Trouble):
            tables.add(build_table(x86))
        path.write_bytes(whole)
    assert len(tables) > 5
    for table in tables:
        read_back(table, 0x4E)
