"""constraints=discover, and the table that the command makes of it."""

import json
import re

import pytest

from harness import ONE_CPU, PERFMON_PLATFORMS, cpu_for_each, pmucheck, shared
from small_checkout import EVENTS, LIST, MAP, event, write_checkout

SWEEP = "sched.events.*"
DISCOVER = {"only": SWEEP, "constraints": "discover"}
SOME = re.compile(r"inst_retired.*|.*all_loads|.*latency_gt_4|l1d_pend.*|o.*data_rd.any_resp.*")
LONG_NAME = "L" * 113

# The model counts each event where the list allows it, so the first is narrower than our table.
MORE_EVENTS = [
    event("CALLS", "0xC4", "0x02", "0,1,2", PEBS="1"),
    event("LOADS", "0xD0", "0x81", PEBS="1"),
    event("LOCKS", "0xD0", "0x21", PEBS="1"),
    event("STALLS", "0x0E", "0x01", "0,1", CounterMask="1", Invert="1"),
]


def table_of(run):
    done = pmucheck("report", "--format", "constraints", run.folder)
    assert done.returncode == 0, done.stderr
    return done.stdout


def row_of(run, name, cpu=0):
    (row,) = run.result(f"sched.events.{name}", cpu)["figure"]["rows"]
    return row


def answers_of(run, cpu=0):
    return {case.removeprefix("sched.events."): text for case, text in run.answers(cpu).items()}


def is_discovery(case):
    return case.endswith(("-counters", "-pebs"))


FAULTS = {
    "healthy": [],
    "healthy too": [],
    "dead in ring 3": "counter:pmc1:dead-ring=3",
    "wrong unit mask": "msr:0x188:stuck0=0x200",
    "refuses and ignores PEBS": ["msr:0x3f1:reject=0x1", "msr:0x3f1:ignore=0x2"],
}
CPU = {name: number for number, name in enumerate(FAULTS)}


@pytest.fixture(scope="module")
def run(boot, tmp_path_factory):
    checkout = write_checkout(tmp_path_factory.mktemp("list"), EVENTS + MORE_EVENTS)
    return boot("--events", checkout, *cpu_for_each(FAULTS.values()), **DISCOVER)


@pytest.mark.xdist_group("discovery")
class TestOneBoot:
    def test_a_healthy_cpu(self, run):
        assert answers_of(run).items() >= {
            ("inst_retired.any_p", "pass"),
            ("inst_retired.any_p-counters", "0xf"),
            ("inst_retired.any-counters", "0x100000000"),
            ("inst_retired.any-pebs", "skip"),
            ("branches.alone-counters", "0xf"),
            ("branches.narrow", "list=0x3 tables=0xf"),
            ("branches.narrow-counters", "0x3"),
            ("calls-pebs", "0x7"),
            ("offcore.reads-counters", "0xf,0xf"),
            ("rtm_retired.start-counters", "skip"),
        }
        assert row_of(run, "branches.narrow-counters")["silent"] == "0xc"
        assert row_of(run, "branches.alone-pebs")["unrecorded"] == "0xf"
        assert not run.failures()

    def test_a_rare_event_gets_a_longer_run(self, run):
        assert answers_of(run).items() >= {("locks-counters", "0xf"), ("locks-pebs", "0xf")}

    def test_an_inverted_event_does_not_make_a_silent_counter_count(self, run):
        assert row_of(run, "stalls-counters").items() >= {("counters", "0x3"), ("silent", "0xc")}

    def test_a_broken_counter_is_no_constraint(self, run):
        cpu = CPU["dead in ring 3"]
        assert answers_of(run, cpu)["loads-counters"] == "0xd unfit=0x2"
        assert "sched.events.loads" in run.failures(cpu)

    def test_a_counter_that_counts_something_else(self, run):
        for name in ("calls-counters", "calls-pebs"):
            row = row_of(run, name, CPU["wrong unit mask"])
            assert (row["counters"], row["other"], row["silent"]) == ("0x3", "0x4", "0x8")

    def test_pebs_that_is_refused_or_broken(self, run):
        answers = answers_of(run, CPU["refuses and ignores PEBS"])
        assert answers["loads-pebs"] == "0xc refused=0x1 unfit=0x2"

    def test_discovery_never_fails(self, run):
        assert not any(map(is_discovery, run.ids("fail", "error", "crash", "inconclusive")))

    def test_the_table(self, run):
        assert run.result("sched.events.calls-pebs", CPU["healthy too"])["like"] == 0
        head, counting, pebs = re.split(r"\n(?:Counting|PEBS)\n", table_of(run))
        assert "SIMULATED" in head.splitlines()[1]
        assert re.search(r"r20c4 +0x3 +1  our table has 0xf: branches.narrow\n", counting)
        assert re.search(r"0xb7-0xc0 +0xf +2\n", counting)
        assert "calls (r02c4): 0x3 on CPU 3, our table has 0xf, the list has 0x7" in counting
        assert "CPU 2" not in counting
        assert "not exercised\n    rtm_retired.start\n" in counting
        assert "0xf overflows without a record: branches.alone" in pebs
        assert "0x1 refuses PEBS" in pebs


@pytest.mark.full
def test_the_sweep_keeps_its_verdicts_where_pebs_is_declined(boot, tmp_path):
    names = [event(LONG_NAME + last, "0xC0", "0x00") for last in "AB"]
    machine = ("--events", write_checkout(tmp_path, EVENTS + names), *ONE_CPU)
    plain, run = boot(*machine, only=SWEEP), boot(*machine, risky="no", **DISCOVER)
    assert run.status == plain.status
    assert run.outcomes().items() > plain.outcomes().items()
    assert len(run.outcomes()) == 1 + 3 * len(EVENTS + names)
    assert {each["cause"] for each in run.results if each["id"].endswith("-pebs")} == {"declined"}


@pytest.mark.full
def test_the_controls_own_event_may_have_a_constraint(boot, tmp_path):
    checkout = write_checkout(tmp_path, [event("INSTRUCTIONS", "0xC0", "0x00", "1")])
    run = boot("--events", checkout, *ONE_CPU, **DISCOVER)
    assert answers_of(run)["instructions-counters"] == "0x2"


@pytest.mark.full
def test_offcore_registers_that_each_serve_one_counter(boot, tmp_path):
    registers = {"MSRIndex": "0x3e0,0x3e1,0x3e2,0x3e3", "MSRValue": "0x4000000000000009"}
    write_checkout(tmp_path, [event("READS", "0xB7", "0x01,0x02,0x04,0x08", **registers)])
    arctic_wolf = f"GenuineIntel-18-1,V1,/{LIST},hybridcore,0x20,0x000005,Atom"
    (tmp_path / "mapfile.csv").write_text(f"{MAP}{arctic_wolf}\n")
    run = boot("--cpu", "novalake", "--events", tmp_path, cpus="types", **DISCOVER)
    (cpu,) = (each["index"] for each in run.report["cpus"] if each["core"] == "Arctic Wolf")
    assert answers_of(run, cpu).items() >= {("reads", "pass"), ("reads-counters", "0xf")}


@pytest.mark.full
def test_a_guest_discovers_nothing(boot, tmp_path):
    run = boot("--events", write_checkout(tmp_path), "--guest", "kvm", *ONE_CPU, **DISCOVER)
    assert not any(map(is_discovery, run.ids("observed", "fail")))
    assert f"Unknown, {len(EVENTS)} events: a hypervisor" in table_of(run)


@pytest.mark.full
def test_counters_without_a_global_control(boot, tmp_path):
    plain_events = [each for each in EVENTS if "MSRIndex" not in each]
    events = ("--events", write_checkout(tmp_path, plain_events), *ONE_CPU)
    report = boot(*events, only="sched.events.list-used").report
    (leaf,) = (row for row in report["cpus"][0]["cpuid"] if row["leaf"] == "0xa")
    leaf.update(eax=hex(int(leaf["eax"], 16) & ~0xFF | 1), edx="0x0")
    (tmp_path / "version-1.json").write_text(json.dumps(report))
    run = boot(*events, "--cpuid", tmp_path / "version-1.json", **DISCOVER)
    assert run.report["cpus"][0]["pmu"]["version"] == 1
    assert not run.failures()
    assert answers_of(run).items() >= {
        ("inst_retired.any_p", "pass"),
        ("branches.alone-counters", "0xf"),
        ("branches.narrow-counters", "0x3"),
    }


@pytest.mark.full
def test_a_cpu_that_is_narrower_than_both_sources(boot):
    machine = ("--cpu", "icelake", *ONE_CPU, "--fault", "constraint-narrower-than-table")
    only = "sched.events.mem_inst_retired.all_loads*"
    table = table_of(boot(*machine, "--events", shared("perfmon"), **DISCOVER | {"only": only}))
    assert len(re.findall(r"0xd0 +0x7 +1  our table has 0xf: .*\n +the list has 0xf: ", table)) == 2


@pytest.mark.full
@pytest.mark.parametrize("profile", PERFMON_PLATFORMS)
def test_a_healthy_cpu_counts_where_its_list_says_whatever_the_noise(boot, profile):
    """The model takes its counters from the list, so discovery has to find just those."""
    lists = (shared("perfmon") / PERFMON_PLATFORMS[profile]).glob("events/*")
    events = [each for path in lists for each in json.loads(path.read_text())["Events"]]
    names = {each["EventName"].lower() for each in events}
    only = ",".join(f"sched.events.{name}*" for name in sorted(filter(SOME.fullmatch, names)))
    machine = ("--cpu", profile, "--events", shared("perfmon"))
    settings = DISCOVER | {"only": only, "cpus": "types"}
    calm, noisy = boot(*machine, **settings), boot(*machine, "--noise", "7", **settings)
    for run in (calm, noisy):
        assert not run.ids("fail", "error", "crash")
        assert table_of(run).count("\nCounting\n") == len(run.report["cpus"])
    found = [each for each in calm.results if is_discovery(each["id"]) and "answer" in each]
    assert found
    for result in found:
        assert "unfit" not in result["answer"]
        again = noisy.result(result["id"], result["cpu"])
        assert again.get("answer", result["answer"]) == result["answer"]
        if result["id"].endswith("-counters"):
            assert all(row["counters"] == row["list"] for row in result["figure"]["rows"])
