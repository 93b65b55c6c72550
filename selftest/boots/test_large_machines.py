"""What a further CPU of a known type costs, and that its batch hides nothing."""

import json
import re

import pytest

from harness import BUILD, full, pmucheck
from lab import Disk, Lab, new_stick
from pmucheck.loader import load
from pmucheck.stick import CLUSTER
from run_cost import TARGETS, disk_writes, measure, per_further_cpu, tracing_writes

SOME = "platform.*,enum.*,counter.branches.exact,smt.leak.plain,pebs.flags.edge"
BEFORE, FATAL, AFTER = "counter.branches.exact", "pebs.buffer.reload", "smt.leak.plain"
SLOW = "pebs.flags.inv"  # so that a clock of whole seconds moves during the run
SMALLEST_STACK = 4096
BOOT_STACK = 128 * 1024  # UEFI specification, 2.3.4


@pytest.mark.parametrize("only", [SOME, full("*")])
def test_a_further_cpu_meets_its_targets(tmp_path, only):
    few, many = (measure(tmp_path, f"only={only}", cpus=cpus, noise=1) for cpus in (2, 6))
    assert many.report["status"] == "validated"
    for name, target in TARGETS.items():
        assert 0 < per_further_cpu(few, many, name) <= target, name
    assert 0 < many.stack <= SMALLEST_STACK / 8
    assert 0 < many.boot_stack <= BOOT_STACK * 3 / 4


@pytest.mark.parametrize(("cpus", "only"), [(6, f"{BEFORE},{AFTER},{SLOW}"), full(20, "counter.*")])
def test_a_fault_on_a_late_cpu_is_reported_in_full(boot, cpus, only):
    late = cpus - 2
    run = boot("--cpus", str(cpus), "--fault", f"counter:pmc1:drop=100@{late}", only=only)
    own = {each["cpu"]: each for each in run.results if each["id"] == BEFORE}
    assert {each["cpu"] for each in run.results if each["verdict"] == "fail"} == {late}
    assert own[late].keys() >= {"expected", "measured", "registers", "suspects", "microseconds"}
    assert own[cpus - 1] == {"id": BEFORE, "cpu": cpus - 1, "verdict": "pass", "like": 0}
    assert re.search(rf"cpu {late} {BEFORE} \.+ fail\n    expected: ", run.output)
    assert re.search(rf"Running \d+ cases on {cpus} CPUs\n", run.output)
    assert re.search(r"cpu 1 \* \.+ \d+ as cpu 0, \d:\d\d:\d\d left\n", run.output)
    assert run.report["started"] < run.report["ended"]
    assert load(run.folder / "console.log").report == run.report


def test_a_failure_that_every_cpu_shares_keeps_its_evidence(boot):
    run = boot("--fault", "counter:pmc1:dead", only=BEFORE)
    first, second = run.results
    assert first.pop("microseconds") and first["registers"]
    assert second == first | {"cpu": 1, "like": 0}
    assert load(run.folder / "console.log").report["results"][1] == second


def test_a_users_group_keeps_its_counts_on_every_cpu(boot):
    run = boot(group="instructions", only="sched.group.1")
    assert [("measured" in each, "like" in each) for each in run.results] == [(True, False)] * 2


def test_a_reset_in_a_batch_resumes_and_names_its_case(tmp_path):
    stick = new_stick(tmp_path / "stick.img", f"only={BEFORE},{FATAL},{AFTER}")
    lab = Lab(stick, profile="skylake", cpus=4, faults=["msr:0x3f1:reset@2"])
    (log := tmp_path / "console.log").write_bytes((first := lab.boot()).raw)
    assert first.reset
    assert "it ends in the batch of CPU 2" in load(log).notes

    (pulled := tmp_path / "pulled").mkdir()
    stick.mtool("mcopy", "::pmucheck/run-0001/*", pulled)
    so_far = load(pulled).report["results"]
    assert [(each["cpu"], each.get("like")) for each in so_far] == [(0, None)] * 3 + [(1, 0)] * 3

    assert "went down in the batch of cpu 2" in lab.boot().text
    assert lab.boot().finished == "failed"
    report = stick.report()
    assert report["results"][:6] == so_far
    odd = [each for each in report["results"] if each["verdict"] != "pass"]
    assert [(each["id"], each["cpu"], each["verdict"]) for each in odd] == [
        (FATAL, 2, "crash"),
        (FATAL, 3, "skip"),
    ]
    assert [cpu["index"] for cpu in report["cpus"] if cpu.get("batch_went_down")] == [2]


def test_a_reset_in_a_batch_that_does_not_repeat_is_a_gap(tmp_path):
    stick = new_stick(tmp_path / "stick.img", f"only={FATAL}")
    assert Lab(stick, profile="skylake", cpus=2, faults=["msr:0x3f1:reset@1"]).boot().reset
    assert Lab(stick, profile="skylake", cpus=2).boot().finished == "partial"
    assert [each["verdict"] for each in stick.report()["results"]] == ["pass", "pass"]
    assert [(gap["cause"], gap["cpus"]) for gap in stick.report()["gaps"]] == [
        ("inconclusive", [1])
    ]


def test_without_a_journal_undefined_programming_waits_for_every_cpu(tmp_path):
    stick = new_stick(tmp_path / "stick.img", f"only={BEFORE},pebs.flags.edge", "risky=yes")
    boot = Lab(stick, read_only=True, profile="skylake", cpus=2).boot()
    (log := tmp_path / "console.log").write_bytes(boot.raw)
    order = [(each["cpu"], each["verdict"]) for each in load(log).report["results"]]
    assert order == [(0, "pass"), (1, "pass"), (0, "observed"), (1, "observed")]


@pytest.mark.parametrize("size", ["128M", full("512M"), full("3G")])
def test_no_write_touches_the_program_or_its_folders(tmp_path, size):
    (config := tmp_path / "lab.cfg").write_text("only=platform.*\nfinish=poweroff\n")
    stick = Disk(tmp_path / "stick.img")
    assert pmucheck("image", "--size", size, "--config", config, stick.path).returncode == 0
    with stick.path.open("rb") as file:
        start = file.read(8 << 20)
    program = (BUILD / "pmucheck.efi").read_bytes()
    kept = range(start.index(b"BOOT       \x10"), start.index(program) + len(program))

    Lab(stick, arguments=tracing_writes(tmp_path / "writes")).boot()
    writes = disk_writes(tmp_path / "writes")
    assert writes and stick.report()["complete"]
    assert not [each for each in writes if each.start < kept.stop and kept.start < each.stop]


def test_a_run_that_will_not_fit_says_so_first_and_is_saved_once_its_json_is(tmp_path):
    stick = new_stick(tmp_path / "stick.img", "only=platform.*")
    stick.fill(leaving=5 * CLUSTER)  # two folders, the inventory, the journal and the JSON
    text = Lab(stick).boot().text
    assert re.search(r"this run needs about \d+ KiB, and the boot volume has 32 KiB", text)
    assert text.index("this run needs") < text.index("] cpu 0 ")
    assert "report.ktap was not saved" in text and "NOT SAVED" not in text
    assert json.loads(stick.read("pmucheck/run-0001/report.json"))["complete"]
