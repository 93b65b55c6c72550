"""The user's own groups, from a config file to their counts and samples."""

import re

import pytest

from harness import FIXTURES

ROUNDS = 10_000
EXAMPLE = "{cpu/event=0xc2,umask=0x01,cmask=16,inv/pp,ref-cycles}"
COUNTING = "{instructions, branches:u, branches:k} workload=calls"
INTERRUPTING = "{branches/period=3000,name=b/}:u workload=stores"
STORM = "instructions/period=1,name=i/"
PRECISE = "{instructions/period=1499,name=i/p, branches}"
ODD_NAME = '<b>%s, "café"\\n'
# With seed 7, half of an assist's 400 cycles or fewer count towards the next period.
ASSIST_AFTER_RELOAD = 200
FIGURES = re.compile(r"(.+)@(\w+)=(\d+)(?: (pebs|pmi)=(\d+) period=(\d+))?")


@pytest.fixture
def ask(boot, tmp_path):
    def run(profile, groups, *arguments, only="sched.group.?", **settings):
        config = tmp_path / "pmucheck.cfg"
        config.write_text("".join(f"group = {each}\n" for each in groups), encoding="utf-8")
        return boot("--cpu", profile, "--config", config, *arguments, only=only, **settings)

    return run


def events(result):
    """Each event's counter and count, and for one that samples its kind, samples and period."""
    assert result["verdict"] == "observed", result
    found = filter(None, map(FIGURES.fullmatch, result["measured"].split("; ")))
    return {
        name: tuple(int(each) if each.isdigit() else each for each in figures if each)
        for name, *figures in (match.groups() for match in found)
    }


def results(run, number):
    found = [each for each in run.results if each["id"] == f"sched.group.{number}"]
    assert found
    return found


def check_counting(result):
    counts = {name: figures[1] for name, figures in events(result).items()}
    assert counts == {"instructions": 4 * ROUNDS, "branches:u": 3 * ROUNDS, "branches:k": 0}


def check_interrupting(result):
    assert events(result)["b"][1:] == (ROUNDS, "pmi", 3, 3000)


def check_storm(result):
    assert "throttled after 256 PMIs" in result["measured"]
    assert events(result)["i"][1] == 4 * ROUNDS


def check_precise(result):
    assert events(result)["i"][1:] == (4 * ROUNDS, "pebs", 26, 1499)


def check_example(result, assist=0):
    (_, count, kind, samples, period), (counter, reference_cycles) = events(result).values()
    assert (kind, counter) == ("pebs", "fixed2")
    assert count > 0 and reference_cycles > 0
    assert count / period - 2 <= samples <= count / (period - assist) + 2


LONG_NAMES = [f"{number}".ljust(115, "x") for number in range(7)]
SEVEN = ["instructions", "cycles", "ref-cycles", "branches", "r81d0", "r82d0", "r1c2"]
FULL_GROUP = ",".join(f"{a}/name={b}/" for a, b in zip(SEVEN, LONG_NAMES, strict=True))


@pytest.fixture
def skylake(ask):
    groups = [EXAMPLE, COUNTING, INTERRUPTING, STORM, PRECISE, f"{FULL_GROUP} workload=loads"]
    groups += [f"instructions/period=1,name='{ODD_NAME}'/P"]
    return ask("skylake", groups, "--cpus", "1", only="platform.ring3.*", group="cycles")


def test_groups_are_counted_and_sampled(skylake):
    assert skylake.status == 0
    checks = check_example, check_counting, check_interrupting, check_storm, check_precise
    for number, check in enumerate(checks, 1):
        check(skylake.result(f"sched.group.{number}"))
    assert skylake.result("sched.group.2")["answer"] == "fits"


def test_set_adds_a_group_and_an_undefined_one_runs_last(skylake):
    assert list(events(skylake.result("sched.group.8"))) == ["cycles"]
    assert skylake.results[-1]["id"] == "sched.group.1"


def test_a_full_group_loses_nothing(skylake):
    found = events(skylake.result("sched.group.6"))
    assert list(found) == LONG_NAMES
    assert len({counter for counter, _ in found.values()}) == len(SEVEN)
    assert [found[name][1] for name in LONG_NAMES[3:6]] == [ROUNDS, 4 * ROUNDS, 0]


def test_a_name_stays_text_and_a_full_buffer_is_reported(skylake):
    result = skylake.result("sched.group.7")
    assert events(result)[ODD_NAME][1:] == (4 * ROUNDS, "pebs", 256, 1)
    assert "the PEBS buffer filled" in result["measured"]


def test_groups_that_the_cpu_cannot_take_are_refused_before_any_case(ask):
    groups = ["cycles", "cpu/event=0x3c,eq/", "{r1c0:p, cycles, cycles:ppp}", "cylces"]
    run = ask("skylake", groups, "--cpus", "1", only="")
    errors = re.findall(r"pmucheck: error: pmucheck.cfg (.*)", run.text("console.log"))
    assert [each.split(": ")[0] for each in errors] == ["line 2", "line 3", "line 4"]
    assert "eq is outside this core's config mask" in errors[0]
    assert errors[1].endswith("r1c0:p, cycles:ppp compete for pmc1")
    assert 'the nearest is "cycles"' in errors[2]
    assert run.status == 2
    assert "] cpu 0 " not in run.text("console.log")


@pytest.mark.full
def test_without_a_pmu_nothing_is_validated(ask):
    run = ask("qemu", [EXAMPLE])
    assert run.status == 3
    assert run.result("sched.group.1")["verdict"] == "skip"


@pytest.mark.full
def test_a_hybrid_runs_each_group_where_it_suits(ask):
    metrics = "{slots,topdown-retiring,topdown-bad-spec,topdown-fe-bound,topdown-be-bound}"
    listed = "{cpu_atom/MEM_UOPS_RETIRED.all_loads,name=a/,Inst_Retired.Any} workload=loads"
    crowded = "{cpu_atom/r05d0,ldlat=3/p,instructions:ppp,cpu/instructions/ppp}"
    groups = [metrics, listed, crowded]
    run = ask("alderlake", groups, "--events", FIXTURES / "perfmon", cpus="types")
    on_core, on_atom = results(run, 1)
    slots, *shares = (count for _, count in events(on_core).values())
    assert sum(shares) == pytest.approx(slots, rel=0.02)
    assert shares[0] > 0
    assert on_atom["reason"] == "slots: this core has no such event"
    on_core, on_atom = results(run, 2)
    assert on_core["reason"] == "a: this core is cpu_core, not cpu_atom"
    assert [count for _, count in events(on_atom).values()] == [4 * ROUNDS, 6 * ROUNDS]
    _, on_atom = results(run, 3)
    assert on_atom["answer"] == "fits-not-greedily"
    _, *instructions = events(on_atom).values()
    for _, count, kind, samples, period in instructions:
        assert (count, kind) == (4 * ROUNDS, "pebs")
        assert samples == pytest.approx(count / period, abs=1) and 40 <= samples <= 48


PRECISE_CYCLES = "{cycles/name=p,period=4096/pp, cycles/name=c/} workload=divides"


def ibs_samples(result):
    """By the name of each event that IBS served, its engine and its samples."""
    assert result["verdict"] == "observed", result
    found = re.findall(r"(\w+)@(ibs_\w+) ibs=(\d+)", result["measured"])
    return {name: (engine, int(samples)) for name, engine, samples in found}


def check_precise_cycles(result):
    engine, samples = ibs_samples(result)["p"]
    assert engine == "ibs_op"
    assert samples == pytest.approx(events(result)["c"][1] / 4096, rel=0.25)


def test_ibs_samples_beside_counters_and_their_interrupts(ask):
    groups = [
        PRECISE_CYCLES,
        "{ibs_op/cnt_ctl,name=o/u, ibs_fetch/name=f/, branches/period=3000,name=b/u}"
        " workload=loads ring=3",
        "ibs_op/name=o/k ring=3",
        "ibs_op/l3missonly,name=o/u workload=loads",
        "ibs_op/period=144,name=o/",
    ]
    run = ask("zen5", groups, "--cpus", "1")
    cycles, both, other_ring, filtered, storm = (
        run.result(f"sched.group.{number}") for number in range(1, 6)
    )
    assert run.status == 0
    check_precise_cycles(cycles)
    assert events(both)["b"][1:] == (ROUNDS, "pmi", 3, 3000)
    # A round is 6 to 10 ops, and the way out of the handler takes under half of each period.
    assert 6 * ROUNDS // 1024 <= ibs_samples(both)["o"][1] <= 10 * ROUNDS // 512
    assert ibs_samples(both)["f"][1] > 0
    assert ibs_samples(other_ring)["o"][1] <= 1
    assert ibs_samples(filtered)["o"][1] <= 1
    assert "throttled after 256 PMIs" in storm["measured"]


CHECKS = {COUNTING: check_counting, INTERRUPTING: check_interrupting, STORM: check_storm}
WITH_PEBS = {**CHECKS, PRECISE: check_precise, EXAMPLE: check_example}
PROFILES = {
    "nehalem": WITH_PEBS,
    "haswell": WITH_PEBS,
    "icelake": WITH_PEBS,
    "lunarlake": WITH_PEBS,
    "pantherlake": WITH_PEBS,
    "k10": {**CHECKS, PRECISE_CYCLES: check_precise_cycles},
    "zen4": {**CHECKS, PRECISE_CYCLES: check_precise_cycles},
}


@pytest.mark.full
@pytest.mark.parametrize("noise", [(), ("--noise", "7")], ids=["calm", "noisy"])
@pytest.mark.parametrize("profile", PROFILES)
def test_groups_on_other_designs(ask, profile, noise):
    run = ask(profile, PROFILES[profile], *noise, cpus="types")
    assert run.status == 0
    for number, check in enumerate(PROFILES[profile].values(), 1):
        for result in results(run, number):
            if noise and check is check_example:
                check(result, ASSIST_AFTER_RELOAD)
            else:
                check(result)
