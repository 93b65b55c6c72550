"""The enum cases, against counters and leaves that are not what the CPU says."""

import struct

import pytest

from harness import ONE_CPU, faults

ONLY = "enum.*"


def failures(run):
    return {
        (each["id"], each["cpu"]): each.get("suspects")
        for each in run.results
        if each["verdict"] not in ("pass", "observed", "skip")
    }


def test_a_broken_counter_is_named_on_its_own_cpu(boot):
    specs = [
        "msr:0x188:absent@0",
        "msr:0x30b:stuck0=0x800000000000@0",
        "counter:fixed1:dead@1",
        "msr:0x329:stuck0=0xffffffffffffffff@1",
    ]
    run = boot("--cpu", "icelake", *faults(*specs), only=ONLY)
    assert failures(run) == {
        ("enum.counters.listed", 0): ["IA32_PERFEVTSEL2", "IA32_PMC2"],
        ("enum.counters.width", 0): ["IA32_FIXED_CTR2"],
        ("enum.counters.listed", 1): ["IA32_FIXED_CTR1"],
        ("enum.metrics.listed", 1): ["MSR_PERF_METRICS"],
    }


def write_dump(folder, vendor, leaves):
    ebx, edx, ecx = struct.unpack("<3I", vendor)
    first = (0x0, 0, leaves[-1][0], ebx, ecx, edx)
    dump = folder / "dump.txt"
    row = "CPUID {0:08X}: {2:08X}-{3:08X}-{4:08X}-{5:08X} [SL {1:02X}]\n"
    dump.write_text("".join(row.format(*leaf) for leaf in [first, *leaves]))
    return dump


def test_zx_c_has_its_status_cleared_with_the_counters_enabled(boot, tmp_path):
    """The corpus has no dump of it, so this is a Nano's leaf 0xA under ZX-C's signature."""
    leaves = [(0x1, 0, 0x6FE, 0, 0, 0), (0xA, 0, 0x06280202, 0, 0, 0x503)]
    dump = write_dump(tmp_path, b"CentaurHauls", leaves)
    # The first case leaves overflows behind.
    only = "enum.counters.width,enum.quirks.applied,msr.global-status.bits"
    run = boot("--cpuid", dump, *ONE_CPU, *faults("errata"), only=only)
    assert run.ids("pass") == {"enum.counters.width", "msr.global-status.bits"}
    assert run.result("enum.quirks.applied")["answer"] == "enabled-acknowledge"


@pytest.mark.parametrize(("lost", "verdict"), [("0xf8000000", "pass"), ("0xfc000000", "fail")])
def test_a_nano_needs_only_three_bits_of_cmask(boot, tmp_path, lost, verdict):
    leaves = [(0x1, 0, 0x6FD, 0, 0, 0), (0xA, 0, 0x06280202, 0, 0, 0x503)]
    dump = write_dump(tmp_path, b"CentaurHauls", leaves)
    narrow = faults(*(f"msr:{msr}:stuck0={lost}" for msr in ("0x186", "0x187")))
    run = boot("--cpuid", dump, *ONE_CPU, *narrow, only="msr.eventsel.bits,counter.flags.cmask")
    assert run.ids(verdict) == {"msr.eventsel.bits", "counter.flags.cmask"}


@pytest.mark.parametrize(("stepping", "verdict"), [(9, "skip"), (10, "pass")])
def test_an_early_bonnell_has_its_lbr_left_alone(boot, tmp_path, stepping, verdict):
    leaves = [(0x1, 0, 0x106C0 + stepping, 0, 0x8000, 0), (0xA, 0, 0x07280203, 0, 0, 0x503)]
    dump = write_dump(tmp_path, b"GenuineIntel", leaves)
    only = "enum.quirks.applied,lbr.freeze.on-pmi"
    run = boot("--cpuid", dump, *ONE_CPU, *faults("errata"), only=only)
    assert run.result("lbr.freeze.on-pmi")["verdict"] == verdict
    assert (run.result("enum.quirks.applied")["answer"] == "broken-lbr") == (verdict == "skip")


def test_an_unknown_cpu_whose_leaves_disagree(boot, tmp_path):
    leaves = [
        (0x1, 0, 0x900F10, 0, 0, 0),
        (0x7, 0, 1, 0, 0, 0),
        (0x7, 1, 0x100, 0, 0, 0),
        (0xA, 0, 0x07300805, 0, 0x7, 0x8603),
        (0x23, 0, 0x3, 0, 0, 0),
        (0x23, 1, 0x3F, 0x7, 0, 0),
    ]
    dump = write_dump(tmp_path, b"GenuineIntel", leaves)
    run = boot("--cpuid", dump, *ONE_CPU, only=ONLY)
    assert {case for case, _ in failures(run)} == {"enum.leaves.agree"}
    assert run.report["cpus"][0]["pmu"]["gp_mask"] == "0x3f"
    assert run.result("enum.counters.listed")["verdict"] == "pass"
