"""The flags, the aliases, isolation and the policy follow what the CPU does under PEBS."""

import pytest

from harness import cpu_for_each, on_profile

FLAGS = ("pebs.flags.cmask", "pebs.flags.inv", "pebs.flags.edge")
ATTRIBUTIONS = ("pebs.flags.attribution", "pebs.alias.attribution")
ALIAS, ISOLATION, POLICY = "pebs.alias.measures", "pebs.flags.isolation", "pebs.flags.policy"

CASES = (*ATTRIBUTIONS, ALIAS, ISOLATION, POLICY)
ANSWERS = {
    "pebs-ignores-edge": ["flagged", "flagged", "cycles", "pass", "allow-aliases"],
    "pebs-ignores-cmask": ["raw", "raw", "events", "pass", "refuse-flags"],
    "pebs-flags-corrupt-neighbour": ["flagged", "flagged", "cycles", "fail", "refuse-flags"],
    "pebs-triggers-on-raw-event": ["raw", "flagged", "cycles", "pass", "allow-aliases"],
    "pebs-triggers-after-stalls": ["flagged", "raw", "cycles", "pass", "refuse-flags"],
}

# The profiles whose model retires two loads in a cycle, and the rest.
EVERY_EVENT = ("skylake", "lunarlake", "nehalem", "haswell", "icelake", "sapphirerapids", "tremont")
FEWER_EVENTS = ("core2", "silvermont", "goldmont")


@pytest.mark.parametrize("fault", ANSWERS)
def test_the_policy_follows_the_other_answers(boot, fault):
    run = boot("--cpu", "sandybridge", *cpu_for_each(ANSWERS), only=",".join(CASES))
    answers = run.answers(list(ANSWERS).index(fault))
    assert [answers[case] for case in CASES] == ANSWERS[fault]


def deciding_cells(result):
    return [row for row in result["figure"]["rows"] if "undecided" not in row["label"]]


def on_profiles(names):
    return [on_profile(name, name, quick=name in ("skylake", "lunarlake")) for name in names]


@pytest.mark.parametrize("profile", on_profiles(EVERY_EVENT + FEWER_EVENTS))
def test_a_cell_decides_on_fifty_records_and_states_its_spread(boot, profile):
    results = [each for each in boot("--cpu", profile).results if "like" not in each]
    cells = [
        row
        for result in results
        if result["id"] in (*FLAGS, ALIAS, "pebs.flags.any") and result["verdict"] != "skip"
        for row in deciding_cells(result)
    ]
    assert len(cells) >= 4
    for cell in cells:
        assert min(cell["predicted"]) >= 50
        least, most = cell["spread"]
        assert 0 < least * cell["runs"] <= cell["measured"] <= most * cell["runs"]


@pytest.mark.parametrize("profile", on_profiles(EVERY_EVENT))
def test_branches_and_loads_decide_too(boot, profile):
    run = boot("--cpu", profile)
    for case in FLAGS:
        events = {row["label"].split()[0] for row in deciding_cells(run.result(case))}
        assert events >= {"instructions", "branches", "loads"}
    rows = run.result("pebs.flags.attribution")["figure"]["rows"]
    assert [row["sampled"].split()[0] for row in rows] == ["branches", "loads"]


@pytest.mark.xdist_group("lunarlake")
def test_precise_cycles_are_tried_on_their_fixed_counter(boot):
    run = boot("--cpu", "lunarlake")
    cell = deciding_cells(run.result(ALIAS))[-1]
    assert (cell["label"], cell["matches"]) == ("core cycles on fixed1", "cycles")
    row = run.result("pebs.alias.attribution")["figure"]["rows"][-1]
    assert row["counter"] == "fixed1"
    assert row["at_flagged_events"] > 2 * row["at_raw_events"]
