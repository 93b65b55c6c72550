"""The cases of precise facilities and scheduling: each passes if healthy, and notices a defect."""

import pytest

from harness import (
    FIXTURES,
    ONE_CPU,
    cpu_for_each,
    drawn_event,
    full,
    shared,
    suspected_counters,
    suspected_registers,
)

LBR_STACK = "lbr.stack.exact"
LBR_FAULT = "lbr.fault.from-logged"
RECORDS = "pebs.records.exact"
CMASK, INV, EDGE = FLAGS = ("pebs.flags.cmask", "pebs.flags.inv", "pebs.flags.edge")
GROUP = "sched.group.counted"
WATCHDOG = "sched.watchdog.ref-cycles"

HEALTHY = {
    LBR_STACK: "pass",
    LBR_FAULT: "yes",
    RECORDS: "pass",
    CMASK: "honoured",
    INV: "honoured",
    EDGE: "honoured",
    GROUP: "pass",
    WATCHDOG: "starved",
}


ONLY = ",".join(HEALTHY)

# Each table is one boot, with a CPU for each row.
QUIRKS = {
    "none": [],
    "address and inv": ["lbr-hides-faulting-address", "pebs-ignores-inv"],
    "edge": ["pebs-ignores-edge"],
    "cmask": ["pebs-ignores-cmask"],
}
DEFECTS = {
    "dead": ["msr:0x1d9:ignore=0x1", "msr:0x3f1:ignore=0xf", "counter:fixed2:dead"],
    "missing": ["msr:0x3f1:absent", "msr:0x69f:absent"],
    "lossy": ["lbr:drop=7", "pebs:drop=9", "counter:fixed0:drop=100"],
    "eventing IP": ["lbr:from:xor=0x4", "pebs:0xb0:xor=0x4"],
    "R15": ["lbr:to:xor=0x4", "pebs:0x88:xor=0x4"],
    "rate": ["msr:0x189:ignore=0x100", "counter:pmc3:drop=5"],
}
MORE_OFFSETS = {"flags": 0x00, "RIP": 0x08, "RAX": 0x10, "RSP": 0x48, "applicable counters": 0x90}
MORE_DEFECTS = {
    field: ["lbr:to:xor=0x4", f"pebs:{offset:#x}:xor=0x4"] for field, offset in MORE_OFFSETS.items()
}


@pytest.fixture
def cpu_with(boot):
    """The run that has this row of a table, and the row's CPU."""

    def find(row):
        table = next(each for each in (QUIRKS, DEFECTS, MORE_DEFECTS) if row in each)
        return boot(*cpu_for_each(table.values()), only=ONLY), list(table).index(row)

    return find


def changes(run, cpu=0):
    """The answers, or else verdicts, that differ from a healthy machine's."""
    answers = run.answers(cpu)
    return {case: answers[case] for case in HEALTHY if answers[case] != HEALTHY[case]}


def test_a_healthy_machine_passes_and_answers(cpu_with):
    run, cpu = cpu_with("none")
    assert changes(run, cpu) == {}
    assert run.status == 0
    assert run.report["cpus"][cpu]["pmu"]["lbr_depth"] == 32


def test_undefined_programming_runs_last(cpu_with):
    run, cpu = cpu_with("none")
    assert set(list(run.answers(cpu))[-len(FLAGS) :]) == set(FLAGS)


def test_each_side_of_a_dispute_changes_only_its_answer(cpu_with):
    run, cpu = cpu_with("address and inv")
    assert changes(run, cpu) == {LBR_FAULT: "no", INV: "ignored"}
    assert run.status == 0

    run, cpu = cpu_with("edge")
    assert changes(run, cpu) == {EDGE: "ignored"}
    assert run.status == 0


def test_ignoring_cmask_may_take_inv_and_edge_with_it(cpu_with):
    run, cpu = cpu_with("cmask")
    assert changes(run, cpu)[CMASK] == "ignored"
    assert set(changes(run, cpu)) <= set(FLAGS)
    assert run.status == 0


def test_dead_facilities_fail_and_give_no_answer(cpu_with):
    run, cpu = cpu_with("dead")
    failed = dict.fromkeys((LBR_STACK, RECORDS, GROUP), "fail")
    assert changes(run, cpu) == failed | dict.fromkeys((LBR_FAULT, WATCHDOG, *FLAGS), "skip")
    assert suspected_counters(run.result(GROUP, cpu)) == {"fixed2"}
    assert run.status == 1


def test_a_missing_register_is_the_hardwares_failure(cpu_with):
    run, cpu = cpu_with("missing")
    assert run.status == 1
    assert suspected_registers(run.failures(cpu)[RECORDS]).keys() == {"0x3f1"}
    assert suspected_registers(run.failures(cpu)[LBR_STACK]).keys() == {"0x69f"}


def test_lost_records_and_counts_fail(cpu_with):
    run, cpu = cpu_with("lossy")
    assert run.failures(cpu).keys() == {LBR_STACK, RECORDS, GROUP}
    assert suspected_counters(run.result(GROUP, cpu)) == {"fixed0"}
    assert drawn_event(run.result(GROUP, cpu), "instructions")["placed"] == "fixed0"


@pytest.mark.parametrize(
    ("side", "field"),
    [("FROM", "eventing IP"), ("TO", "R15"), *(full("TO", field) for field in MORE_DEFECTS)],
)
def test_a_corrupted_field_is_named(cpu_with, side, field):
    run, cpu = cpu_with(field)
    assert changes(run, cpu) == {LBR_STACK: "fail", LBR_FAULT: "skip", RECORDS: "fail"}
    assert side in run.result(LBR_STACK, cpu)["expected"]
    assert field in run.result(RECORDS, cpu)["expected"]


def test_the_watchdog_answer_follows_the_measured_rate(cpu_with):
    """With its umask dead, PMC3 counts core cycles for 0x013C. The model's core runs at 5/4 of
    the reference clock, so losing every fifth cycle brings it to the watchdog's rate."""
    run, cpu = cpu_with("rate")
    assert changes(run, cpu)[WATCHDOG] == "counted"
    rival = drawn_event(run.result(WATCHDOG, cpu), "0x013c, in step")
    assert "on pmc3, which is in step" in run.result(WATCHDOG, cpu)["measured"]
    assert "pmc3" in rival["counted"]


@pytest.mark.parametrize("find", [FIXTURES.joinpath, full(shared)], ids=["made up", "real"])
def test_eight_general_counters_make_the_range_constraint_bind(boot, find):
    run = boot("--cpuid", find("cpuid/skylake-x.txt"), *ONE_CPU, only=ONLY)
    assert run.report["cpus"][0]["pmu"]["gp_mask"] == "0xff"
    assert changes(run) == {}


def test_without_a_pmu_every_case_skips_with_a_reason(boot):
    run = boot("--cpu", "qemu")
    assert changes(run) == dict.fromkeys(HEALTHY, "skip")
    assert all(run.result(case)["reason"] for case in HEALTHY)


@pytest.mark.parametrize("kind", ["stuck0", full("stuck1")])
def test_ibs_shows_a_stuck_low_bit_of_a_fetched_page_wherever_the_image_lies(boot, kind):
    specs = [f"msr:0xc0011032:{kind}={1 << bit:#x}" for bit in range(12, 16)]
    run = boot("--cpu", "zen5", *cpu_for_each(specs), only="ibs.fetch.address")
    verdicts = [run.result("ibs.fetch.address", cpu)["verdict"] for cpu in range(len(specs))]
    assert verdicts == ["fail"] * len(specs)
