"""`registers`, `suspects` and `figure`, from the CPU to each place that a result goes."""

import json
import re

import pytest

from harness import BUILD, ONE_CPU, full, pmucheck


def values(result):
    return {each["name"]: each["value"] for each in result["registers"]}


def test_a_dropping_counter_leads_every_failure(boot):
    run = boot("--fault", "counter:pmc1:drop=100", cpus="types")
    assert {each["suspects"][0] for each in run.results if each["verdict"] == "fail"} == {
        "IA32_PMC1"
    }
    assert list(values(run.result("counter.instructions.exact")).items()) == [
        ("IA32_PMC1", "0x0"),
        ("IA32_PERFEVTSEL1", "0x4300c0"),
        ("IA32_PERF_GLOBAL_CTRL", "0x2"),
    ]
    assert "suspects: IA32_PMC1" in run.output
    assert run.result("counter.instructions.exact")["workload"] == {
        "name": "workload_loop",
        "ring": 0,
        "argument": 1000,
    }
    # A comparison keeps one peer.
    agree = run.result("counter.cycles.agree")
    assert values(agree)["IA32_PERF_GLOBAL_CTRL"] == "0x3"
    assert agree["registers"][0]["left_out"] == "pmc2,pmc3,fixed1"


@pytest.mark.parametrize(
    ("profile", "fault", "case", "writes"),
    [
        ("alderlake", "counter:pmc1:dead", "sched.group.counted", 3),
        full("skylake", "counter:fixed0:drop=100", "sched.group.counted", 3),
        full("zen2", "counter:pmc2:dead", "sched.group.counted", 2),
    ],
)
def test_a_counter_that_is_faulty_alone_needs_only_its_own_writes(
    boot, profile, fault, case, writes
):
    run = boot("--cpu", profile, *ONE_CPU, "--fault", fault, only=case)
    result = run.result(case)
    assert len(result["registers"]) == writes
    assert result["workload"]["name"] == "sched_memory_loop"
    text = " ".join(pmucheck("report", "--format", "text", run.folder).stdout.split())
    assert "this shorter sequence was not itself run" in text
    assert "mov rcx, [rsi + 8]" in text


def test_a_counter_that_is_sound_alone_keeps_its_company(boot):
    run = boot(*ONE_CPU, "--fault", "event:0x82d0:dead", only="sched.group.counted")
    result = run.result("sched.group.counted")
    assert (result["verdict"], len(result["suspects"])) == ("fail", 1)
    assert values(result)["IA32_PERF_GLOBAL_CTRL"] == "0x70000000f"
    assert "left_out" not in result["registers"][0]


def test_a_workload_goes_only_with_evidence_and_the_command_has_its_source(boot):
    named = [each for each in boot().results if "workload" in each]
    assert {each["verdict"] for each in named} == {"observed"}
    sources = json.loads((BUILD / "workloads.json").read_text())
    in_c = {"send_and_await", "copy_instruction"}
    assert {each["workload"]["name"] for each in named} - sources.keys() == in_c


def test_a_healthy_run_has_figures_of_what_it_measured_and_no_suspects(boot):
    run = boot()
    assert not any("suspects" in each for each in run.results)
    assert {each["verdict"] for each in run.results if "registers" in each} == {"observed"}
    kinds = {each["figure"]["kind"] for each in run.results if "figure" in each}
    assert kinds == {"predictions", "histogram", "bits", "lbr", "placement", "table"}

    cmask, mask = run.result("pebs.flags.cmask"), run.result("msr.frontend.mask")
    assert {row["matches"] for row in cmask["figure"]["rows"]} == {cmask["answer"]}
    assert mask["figure"]["registers"][0]["accepted"] == mask["answer"]
    (skid,) = run.result("pmi.skid.branches")["figure"]["series"]
    assert sum(count for _, _, count in skid["bins"]) == 63
    jump, fault = run.result("lbr.fault.from-logged")["figure"]["entries"]
    assert (fault["from"], fault["marked"]) == (jump["to"], True)


def test_a_leading_result_has_words_and_figures_and_an_answer_its_registers(boot):
    cases = json.loads((BUILD / "cases.json").read_text())
    for result in (boot().result(case["id"]) for case in cases if case["rank"]):
        assert result["figure"]
        assert len(re.findall(r"\b[a-z]{2,}\b", result["measured"])) >= 8
        assert result["verdict"] == "pass" or result["registers"]


def test_an_answers_registers_are_those_of_the_sample_that_decided(boot):
    registers = {
        row["name"]: row["value"] for row in boot().result("pebs.alias.measures")["registers"]
    }
    assert registers["IA32_PERFEVTSEL0"] == "0x10c100c0"
    assert registers["IA32_PEBS_ENABLE"] == registers["IA32_PERF_GLOBAL_CTRL"] == "0x1"


def test_evidence_outlives_a_soak_a_reset_and_the_serial_line(boot):
    faults = ("--fault", "msr:0x187:stuck0=0x10000", "--fault", "msr:0x3f1:reset")
    cases = "counter.instructions.exact,msr.eventsel.bits,pebs.flags.cmask"
    run = boot(*ONE_CPU, *faults, only=cases, scale=2)
    assert run.report["boots"] == 2
    bits = run.result("msr.eventsel.bits")
    assert bits["suspects"] == ["IA32_PERFEVTSEL1"]
    assert bits["registers"] == [
        {"name": "IA32_PERFEVTSEL1", "address": "0x187", "value": "0x10000", "read": "0x0"}
    ]
    assert bits["figure"]["registers"][0]["wrong"] == "0x10000"
    rebuilt = pmucheck("report", "--format", "json", run.folder / "console.log")
    assert json.loads(rebuilt.stdout) == run.report


@pytest.mark.full
@pytest.mark.parametrize(
    ("profile", "fault", "cases", "suspect"),
    [
        ("skylake", "msr:0x3f7:reject=0x400000", "msr.*", "MSR_PEBS_FRONTEND"),
        ("skylake", "lbr:drop=7", "lbr.stack.*", "LBR stack"),
        ("skylake", "pmi:drop=2", "pmi.overflow.*", "LVTPC"),
        ("skylake", "pebs:0x10:xor=0x4", "pebs.records.*", "IA32_PEBS_ENABLE"),
        ("zen2", "counter:pmc2:extra=50", "counter.*", "PERF_CTR2"),
    ],
)
def test_every_failure_suspects_what_is_at_fault(boot, profile, fault, cases, suspect):
    run = boot("--cpu", profile, "--fault", fault, only=cases, cpus="first")
    failures = [each for each in run.results if each["verdict"] == "fail"]
    assert failures
    assert [each["id"] for each in failures if suspect not in each["suspects"]] == []
