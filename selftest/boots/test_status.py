"""A run is validated only as far as it saw the PMU work, and says what it left out."""

import copy
import json

import pytest

from harness import pmucheck, shared
from lab import Disk, Lab
from pmucheck.loader import load
from pmucheck.schema import status_of
from small_checkout import write_checkout

ONE_CASE = "counter.instructions.exact"
COUNTERS = ("pmc0", "pmc1", "pmc2", "pmc3", "fixed0", "fixed1", "fixed2")
DEAD = [f"--fault=counter:{name}:dead" for name in COUNTERS]
E_CORE = 2
LIMIT_CPUID = "msr:0x1a0:stuck1=0x400000"


def causes(run):
    return {each["cause"] for each in run.results if each["verdict"] == "skip"}


def assert_status(run, status, exit_status):
    """The command would derive what the firmware stated."""
    unstated = {name: value for name, value in run.report.items() if name != "status"}
    assert (run.report["status"], status_of(unstated), run.status) == (status, status, exit_status)
    assert f"pmucheck: finished: {status}" in run.output


def edited_machine(run, path, edit):
    """A dump of the run's machine, with `edit(cpu, row)` applied to each row of CPUID."""
    report = copy.deepcopy(run.report)
    for cpu in report["cpus"]:
        for row in cpu["cpuid"]:
            row.update(edit(cpu["index"], row) or {})
    path.write_text(json.dumps(report))
    return path


def without_pmu_on_the_e_core(boot, tmp_path):
    def edit(cpu, row):
        zeros = dict.fromkeys(("eax", "ebx", "ecx", "edx"), "0x0")
        return (cpu, row["leaf"]) == (E_CORE, "0xa") and zeros

    return edited_machine(boot("--cpu", "alderlake", only=ONE_CASE), tmp_path / "cpu.json", edit)


def test_a_healthy_machine_has_no_gap_and_names_what_is_out_of_scope(boot):
    run = boot()
    assert_status(run, "validated", 0)
    assert (run.report["gaps"], causes(run)) == ([], {"absent"})
    assert "Not covered: uncore, Processor Trace, RAPL" in run.output


def test_a_selection_that_counts_nothing_still_validates(boot):
    assert_status(boot(only="lbr.stack.*"), "validated", 0)


def test_dead_counters_validate_no_selection(boot):
    run = boot(*DEAD, only="lbr.stack.*")
    assert_status(run, "nothing validated", 3)
    assert run.ids("pass")


def test_dead_counters_validate_no_sweep(boot, tmp_path):
    run = boot(*DEAD, "--events", write_checkout(tmp_path), only="sched.events.*")
    assert_status(run, "nothing validated", 3)
    assert "unexercised" not in causes(run)


def test_dead_counters_validate_no_group(boot):
    run = boot(*DEAD, group="{cycles,r412e}", only="sched.group.?")
    assert_status(run, "nothing validated", 3)
    assert not run.ids("pass", "observed")


def test_a_group_on_one_dead_counter_is_not_validated(boot):
    run = boot("--fault", "counter:fixed1:dead", group="cycles", only="sched.group.?")
    assert_status(run, "partial", 4)


def test_one_cpu_that_counts_nothing_leaves_a_gap(boot):
    run = boot(*(f"{fault}@1" for fault in DEAD), only="lbr.stack.*")
    assert_status(run, "partial", 4)
    assert [(gap["cause"], gap["cpus"]) for gap in run.report["gaps"]] == [("blocked", [1])]


def test_dead_pebs_does_not_vanish_as_skips(boot):
    run = boot("--fault", "pebs:drop=1", only="pebs.flags.*,lbr.fault.from-logged")
    assert_status(run, "partial", 4)
    named = {case for gap in run.report["gaps"] for case in gap["cases"]}
    assert named == run.ids("skip") >= {"pebs.flags.cmask"}
    assert causes(run) == {"blocked"}


@pytest.mark.parametrize(
    ("fault", "case"),
    [("pebs:drop=1", "pebs.status.armed"), ("pmi:drop=1", "pmi.overflow.not-early")],
)
def test_a_case_that_expects_nothing_needs_its_control(boot, fault, case):
    assert_status(boot("--fault", fault, only=case), "partial", 4)


def test_a_selector_bit_that_cpuid_offers_in_vain_is_not_absent(boot):
    fault = "umask2-enumerated-but-faults"
    run = boot("--cpu", "lunarlake", "--fault", fault, only="counter.flags.*")
    assert_status(run, "partial", 4)
    assert run.result("counter.flags.eq", 1)["cause"] == "blocked"


def test_a_guest_that_offers_no_event_validates_nothing(boot):
    dump = shared("inputs/dumps/guest-events-withdrawn.txt")
    assert_status(boot("--cpuid", dump, *DEAD[:4]), "nothing validated", 3)


def test_cpus_that_disagree_on_having_a_pmu_fail(boot, tmp_path):
    run = boot("--cpuid", without_pmu_on_the_e_core(boot, tmp_path), only="enum.*")
    assert_status(run, "failed", 1)
    failed = [(each["id"], each["cpu"]) for each in run.results if each["verdict"] == "fail"]
    assert failed == [("enum.cpus.agree", E_CORE)]


def test_a_cpu_without_a_pmu_leaves_a_gap_in_any_selection(boot, tmp_path):
    run = boot("--cpuid", without_pmu_on_the_e_core(boot, tmp_path), only=ONE_CASE)
    assert_status(run, "partial", 4)


def test_an_untested_cpu_leaves_a_gap(boot, tmp_path):
    dump = without_pmu_on_the_e_core(boot, tmp_path)
    run = boot(
        "--cpuid", dump, "--fault", f"{LIMIT_CPUID}@{E_CORE}", only=f"enum.cpus.*,{ONE_CASE}"
    )
    assert [cpu["tested"] for cpu in run.report["cpus"]] == [True, True, False]
    assert_status(run, "partial", 4)
    assert {(gap["cause"], *gap["cpus"]) for gap in run.report["gaps"]} == {("withheld", E_CORE)}


def test_an_iso_says_that_it_held_the_risky_cases_back(tmp_path):
    (tmp_path / "lab.cfg").write_text(f"only = {ONE_CASE},pebs.flags.cmask\nfinish = poweroff\n")
    assert pmucheck("image", "--iso", "--config", "lab.cfg", "cd.iso", cwd=tmp_path).returncode == 0
    boot = Lab(Disk(tmp_path / "cd.iso"), bus="cdrom", profile="skylake").boot()
    assert boot.finished == "partial"
    summary = boot.text[boot.text.index("======== PARTIAL") :]
    assert "1 case withheld on cpu 0" in summary
    assert "to cover: boot from a stick that can be written, or set risky=yes" in summary
    assert '# to cover it: "boot from a stick' in boot.text
    assert "not ok 3 pmucheck.run" in boot.text
    (tmp_path / "console.log").write_bytes(boot.raw)
    report = load(tmp_path / "console.log").report
    assert (report["status"], report["gaps"][0]["cases"]) == ("partial", ["pebs.flags.cmask"])


def test_what_the_user_declined_is_a_gap_but_no_shortfall(boot):
    run = boot(only=f"{ONE_CASE},pebs.flags.cmask", risky="no")
    assert_status(run, "validated", 0)
    assert [(gap["cause"], gap["cases"]) for gap in run.report["gaps"]] == [
        ("declined", ["pebs.flags.cmask"])
    ]


def test_pebs_without_a_driver_is_a_gap(boot):
    run = boot("--cpu", "pantherlake", only=f"{ONE_CASE},pebs.records.*")
    assert_status(run, "partial", 4)
    assert "no driver for architectural PEBS" in run.report["gaps"][0]["what"]


def test_ibs_is_a_gap_where_cpuid_announces_it(boot, tmp_path):
    def announce_ibs(_, row):
        return row["leaf"] == "0x80000001" and {"ecx": hex(int(row["ecx"], 16) | 1 << 10)}

    plain = boot("--cpu", "zen2", only="enum.features.newer")
    assert_status(plain, "validated", 0)
    dump = edited_machine(plain, tmp_path / "cpu.json", announce_ibs)
    run = boot("--cpuid", dump, only="enum.features.newer")
    assert_status(run, "partial", 4)
    assert run.result("enum.features.newer")["reason"] == "no driver for IBS"


@pytest.mark.parametrize(
    ("dump", "only", "judged"),
    [
        ("035-K19_Vermeer2.txt", "enum.*,smt.*", "smt.private.overflow"),
        ("149-WildcatLake_02.txt", "enum.*,counter.topdown.*", "counter.topdown.restore"),
        pytest.param("035-K19_Vermeer2.txt", "*", "smt.private.overflow", marks=pytest.mark.full),
        pytest.param(
            "149-WildcatLake_02.txt", "*", "counter.topdown.restore", marks=pytest.mark.full
        ),
    ],
)
def test_a_healthy_real_machine_is_not_accused(boot, dump, only, judged):
    run = boot("--cpuid", shared(f"cpuid-corpus/{dump}"), only=only)
    assert_status(run, "partial", 4)
    assert run.result(judged)["verdict"] == "pass"
    assert {gap["cause"] for gap in run.report["gaps"]} == {"unsupported"}
