"""Event strings from public reports and from perf's own commands, typed as they stand."""

import pytest

from harness import FIXTURES, ONE_CPU

ROUNDS = 10_000
ALL_RINGS = 0x30000


@pytest.fixture
def ask(boot):
    def run(profile, groups, *arguments):
        settings = [f"--set=group={group}" for group in groups]
        done = boot("--cpu", profile, *ONE_CPU, *settings, *arguments, only="sched.group.?")
        results = [done.result(f"sched.group.{number + 1}") for number in range(len(groups))]
        assert {each["verdict"] for each in results} == {"observed"}
        return results

    return run


def counts(result):
    return {each["event"]: each["count"] for each in result["counts"]}


def test_skylake(ask):
    caches = "L1-dcache-loads,L1-dcache-load-misses,L1-dcache-stores"
    stores, hitting, missing, storing, offcore, guest, clocks = ask(
        "skylake",
        [
            "cpu/mem-stores/P workload=stores",
            f"{caches} workload=loads",
            f"{caches} workload=misses",
            f"{caches} workload=stores",
            "LLC-load-misses,LLC-stores workload=misses",
            "{cycles:G,cycles:H}",
            "msr/tsc/,ref-cycles",
        ],
    )
    assert counts(stores) == {"cpu/mem-stores/P": 4 * ROUNDS}
    assert len({each["offset"] for each in stores["samples"] if each["data_address"]}) == 4
    assert list(counts(hitting).values()) == [4 * ROUNDS, 0, 0]
    assert list(counts(missing).values()) == [ROUNDS, ROUNDS, 0]
    assert list(counts(storing).values()) == [0, 0, 4 * ROUNDS]
    assert counts(offcore) == {"LLC-load-misses": ROUNDS, "LLC-stores": 0}
    assert counts(guest)["cycles:G"] == counts(guest)["cycles:H"] >= ROUNDS
    assert counts(clocks)["msr/tsc/"] == pytest.approx(counts(clocks)["ref-cycles"], rel=0.01)
    assert counts(clocks)["msr/tsc/"] > ROUNDS / 2


def test_the_group_of_perf_mem_samples_only_slow_loads(ask):
    group = "{cpu/mem-loads-aux/,cpu/mem-loads,ldlat=30/}:P"
    slow, fast = ask("sapphirerapids", [f"{group} workload=misses", f"{group} workload=loads"])
    assert [int(each["selector"], 16) ^ ALL_RINGS for each in slow["counts"]] == [0x8203, 0x01CD]
    assert counts(slow)["cpu/mem-loads,ldlat=30/"] == ROUNDS
    assert min(each["latency"] for each in slow["samples"]) > 30
    assert counts(fast)["cpu/mem-loads,ldlat=30/"] == 0


@pytest.mark.full
def test_a_topdown_group_that_its_leader_reads(ask):
    (result,) = ask("icelake", ["{slots,topdown-retiring}:S"])
    assert 3 * ROUNDS <= counts(result)["topdown-retiring"] < counts(result)["slots"]


def test_amds_names_come_from_linuxs_list(ask):
    groups = ["ex_ret_cond", "ex_ret_fused_instr,fpu_pipe_assignment.total0,idle-cycles-frontend"]
    conditional, others = ask("zen2", groups, "--events", FIXTURES / "pmu-events")
    assert counts(conditional) == {"ex_ret_cond": ROUNDS}
    selectors = [int(each["selector"], 16) ^ ALL_RINGS for each in others["counts"]]
    assert selectors == [0x1000000D0, 0x0100, 0x00A9]
