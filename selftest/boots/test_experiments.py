"""The user's own counters, bits and code, from a config file to the report."""

import json
import re
from collections import Counter

import pytest

from harness import ONE_CPU, ROOT, faults, pmucheck, shared
from lab import Lab, new_stick

ROUNDS = 1001  # no multiple of the copies in the loop
# Seven instructions, of which three are taken branches.
MIXED = """\
    mov rax, [rsi + 8]
    add rbx, rax
    mov [rsi + 64], rbx
    call .callee
    jmp .on
.callee:
    ret
.on:
    imul rcx, rbx
"""
LOAD, CALL, JUMP, RETURN, LAST = 0, 11, 16, 18, 19
KERNEL_ADDRESS = "0xffffffff81000000"
FILES = {
    "mixed.asm": MIXED,
    "seed.asm": "mov qword [rsi + 8], 1\nmov r13d, 7\nxor r15d, r15d",
    "three.bin": b"\x90\x90\x90",
    "invalid.asm": "nop\nud2",
    "wild.asm": "nop\nnop\nmov al, [rsi + (1 << 20)]",
    "endless.asm": "nop\n.again: jmp .again",
    "counts.asm": "mov r15d, 1",
    "returns.asm": "nop\nret",
    "kernel.asm": f"mov rax, {KERNEL_ADDRESS}\njmp rax",
    "spoils.asm": "std\nmov rbx, -1\nxor ebp, ebp\npcmpeqb xmm6, xmm6\nvpcmpeqb ymm7, ymm7, ymm7",
    "deaf.asm": "int 0x80\n.again: jmp .again",
    "privileged.asm": "mov rax, cr3",
    "resets.asm": "push 0\npush 0\nlidt [rsp]\nud2",
}


def save(folder, lines):
    for name, content in FILES.items():
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    config = folder / "pmucheck.cfg"
    config.write_text("".join(f"{line}\n" for line in lines))
    return config


@pytest.fixture
def ask(boot, tmp_path):
    """Runs the groups alone. Returns the run, and CPU 0's result of each group by its key."""

    def run(profile, groups, *arguments, lines=()):
        only = "only = " + " ".join(f"sched.group.{n + 1}" for n in range(len(groups)))
        config = save(tmp_path, [only, *(f"group = {each}" for each in groups.values()), *lines])
        done = boot("--cpu", profile, "--config", config, *arguments)
        return done, {key: done.result(f"sched.group.{n}") for n, key in enumerate(groups, 1)}

    return run


def counts(result):
    return [(each["event"], each["counter"], each["count"]) for each in result["counts"]]


def offsets(result):
    return Counter(sample["offset"] for sample in result["samples"])


MINE = f"workload=mixed.asm rounds={ROUNDS}"
OWN_CODE = {
    "counted": f"{{instructions,branches,r81d0,r82d0}} {MINE} setup=seed.asm",
    "ring 0": f"instructions:k {MINE} ring=0",
    "raw": "{instructions,branches:k} workload=three.bin rounds=1",
    "branches": f"r4c4/counter=2/pp {MINE} lbr=any",
    "loads": f"r81d0/period=99/pp {MINE} setup=seed.asm lbr=any_ret,u",
    "invalid": "cycles workload=invalid.asm",
    "wild": "cycles workload=wild.asm",
    "bad set-up": "cycles workload=three.bin setup=invalid.asm",
    "endless": "cycles workload=endless.asm",
    "returns": "cycles workload=returns.asm",
    "kernel": "cycles workload=kernel.asm lbr=any",
    "deaf": "cycles workload=deaf.asm",
    "privileged": "cycles workload=privileged.asm",
    "counts": "cycles workload=counts.asm",
    "spoils": "instructions workload=spoils.asm rounds=100 ring=0",
    "last": "{instructions,branches:p}",
}


@pytest.fixture
def own_code(ask):
    return ask("skylake", OWN_CODE, *ONE_CPU)


def test_counts_are_for_the_code_alone(own_code):
    run, results = own_code
    assert run.status == 0
    assert [count / ROUNDS for _, _, count in counts(results["counted"])] == [7, 3, 2, 2]
    assert all(each["least"] == each["most"] for each in results["counted"]["counts"])
    assert counts(results["ring 0"]) == [("instructions:k", "fixed0", 7 * ROUNDS)]
    assert [count for _, _, count in counts(results["raw"])] == [3, 0]
    assert "it leaves out ring 3, where the workload runs" in results["raw"]["measured"]
    assert results["counted"]["workload"] == {"name": "mixed.asm", "ring": 3, "argument": ROUNDS}


def test_samples_land_on_the_instructions_of_their_event(own_code):
    run, results = own_code
    landed = offsets(results["branches"])
    assert set(landed) == {CALL, JUMP, RETURN}
    assert max(landed.values()) <= 2 * min(landed.values())
    assert {sample["counter"] for sample in results["branches"]["samples"]} == {"pmc2"}
    loads = [each for each in results["loads"]["samples"] if each["offset"] == LOAD]
    assert loads
    for sample in loads:
        assert (sample["scratch_offset"], sample["registers"]["r13"]) == (8, "0x7")
    lines = next(each["lines"] for each in run.report["code"] if each["name"] == "mixed.asm")
    assert {"line": 4, "text": "call .callee", "size": 5, "offsets": [CALL]} in lines


def test_the_branch_stack_has_only_the_codes_own_branches(own_code):
    _, results = own_code
    stack = [(b["kind"], b["from_offset"], b["to_offset"]) for b in results["branches"]["branches"]]
    last_round = [("call", CALL, RETURN), ("return", RETURN, JUMP), ("jump", JUMP, LAST)]
    assert stack[-3:] == last_round and set(stack) == set(last_round)
    assert {each["kind"] for each in results["loads"]["branches"]} == {"return"}
    jump, fault = results["kernel"]["branches"]
    assert (jump["from_offset"], jump["to"], fault["from"]) == (7, KERNEL_ADDRESS, KERNEL_ADDRESS)


def test_code_that_goes_wrong_is_an_answer_and_costs_no_other_result(own_code):
    _, results = own_code
    answers = {
        "invalid": "#UD at offset 1",
        "wild": "#PF(0x4) at offset 2",
        "bad set-up": "#UD at offset 1 of the set-up",
        "endless": "stopped",
        "returns": "returned",
        "counts": "changed-r15",
        "kernel": "#PF(0x14) outside the code",
        "privileged": "#GP(0x0) at offset 0",
    }
    assert {key: results[key]["answer"] for key in answers} == answers
    assert re.fullmatch(r"#GP\(0x\w+\) at offset 0", results["deaf"]["answer"])
    assert results["invalid"]["fault"].items() >= {"vector": 6, "offset": 1}.items()
    assert results["endless"]["fault"]["offset"] == 1
    assert counts(results["spoils"])[0][2] == 500
    assert counts(results["last"])[0] == ("instructions", "fixed0", 40_000)


@pytest.fixture
def broken(ask):
    groups = {"plain": "branches:p", "forced": "branches/cmask=1/p force"}
    groups |= {"each": "branches/counter=each/ rounds=9"}
    return ask("skylake", groups, *ONE_CPU, *faults("pebs:drop=1", "counter:pmc2:dead"))


def test_no_record_is_an_answer_only_where_pebs_works(own_code, broken):
    """On Skylake, the architectural event for branches is not precise."""
    _, results = own_code
    assert (results["last"]["answer"], results["last"]["counts"][1]["samples"]) == ("fits", 0)
    run, results = broken
    assert (run.status, results["plain"]["cause"], results["forced"]["cause"]) == (
        4,
        *["blocked"] * 2,
    )


def test_a_dead_counter_costs_no_other_turn(broken):
    result = broken[1]["each"]
    assert (result["cause"], [count for _, _, count in counts(result)]) == ("blocked", [9, 9, 0, 9])


def test_a_log_carries_the_code_and_the_records(own_code):
    run, _ = own_code
    rebuilt = json.loads(pmucheck("report", "--format", "json", run.folder / "console.log").stdout)
    assert (rebuilt["code"], rebuilt["results"]) == (run.report["code"], run.results)


FORCED = {
    "each": "r81d0/counter=each/ workload=loads rounds=100",
    "each, forced": "r81d0/counter=each/ workload=loads rounds=100 force",
    "reserved bit": "branches/eq/ force",
    "frontend": "cpu/event=0xc6,umask=1,frontend=0xffffff/ force",
    "dropped bit": "branches/edge,counter=1/ force",
    "rotated": "r81d0,r82d0,r21d0,r41d0,r1d1,branches workload=loads rounds=100",
    "long period": "branches/period=500/ rounds=100",
    "idle words": "{cycles:G,cycles/percore,freq=99/H}:S",
    "not in the model": "r1085,msr/tsc/",
}
PROBES = [
    "probe = 0x3f7",
    "probe = 0x187",
    "probe = 0x1a0",
    "probe = 0x1234",
    "probe = 0xc0000102 force",
]


@pytest.fixture
def forced(ask):
    return ask("icelake", FORCED, *ONE_CPU, "--fault=msr:0x187:stuck0=0x40000", lines=PROBES)


def test_force_tries_what_the_tables_forbid(forced):
    run, results = forced
    assert run.status == 0
    assert [count for _, _, count in counts(results["each"])] == [400] * 4
    assert [count for _, _, count in counts(results["each, forced"])] == [400] * 4 + [0] * 4
    assert results["reserved bit"]["answer"] == results["frontend"]["answer"] == "refused"
    assert "writing 0xffffff to MSR_PEBS_FRONTEND raises #GP" in results["frontend"]["measured"]
    assert results["dropped bit"]["answer"] == "drops-bits"
    assert "IA32_PERFEVTSEL1 reads 0x300c4 after 0x700c4" in results["dropped bit"]["measured"]


def test_a_list_rotates_and_each_oddity_gets_its_remark(forced):
    run, results = forced
    assert results["rotated"]["answer"] == "rotated"
    assert [count for _, _, count in counts(results["rotated"])][::5] == [400, 100]
    assert "a period of 500 is too long for 100 events" in results["long period"]["measured"]
    assert "there is no OS: S, G, H, freq, percore" in results["idle words"]["measured"]
    assert [count > 0 for _, _, count in counts(results["not in the model"])] == [False, True]
    assert "r1085 read 0 on CPU 0, but the model lacks this event" in run.output
    assert "r82d0 read 0" not in run.output


def test_a_probe_writes_only_the_pmu_unless_it_is_forced(forced):
    run, _ = forced
    answers = {each["id"]: each["answer"] for each in run.results if "probe" in each["id"]}
    assert int(answers["msr.probe.0x3f7"], 16) & 0x7FFF17 == 0x7FFF17
    assert int(answers["msr.probe.0x187"], 16) & 0xFFFFFFFF == 0xFFFBFFFF
    assert "0x40000 reads as 0" in run.result("msr.probe.0x187")["measured"]
    assert (answers["msr.probe.0x1a0"], answers["msr.probe.0x1234"]) == ("readable", "absent")
    assert int(answers["msr.probe.0xc0000102"], 16) & 0xFFFFFFFF == 0xFFFFFFFF


@pytest.mark.full
def test_only_what_can_hang_the_machine_is_risky(ask):
    groups = {
        "ring 3": "cycles workload=three.bin",
        "ring 0": "cycles workload=three.bin ring=0",
        "forced": "cycles force",
    }
    run, _ = ask("skylake", groups, *ONE_CPU, lines=[*PROBES, "risky = no"])
    ran = {each["id"] for each in run.results if each.get("cause") != "declined"}
    assert ran == {"sched.group.1", "msr.probe.0x1a0", "msr.probe.0x1234"}


@pytest.mark.full
def test_records_outlive_code_that_resets_the_machine(ask):
    groups = {key: OWN_CODE[key] for key in ("loads", "invalid")}
    groups |= {"resets": "cycles workload=resets.asm ring=0"}
    groups |= {"after": "cycles workload=endless.asm ring=0"}
    run, results = ask("skylake", groups, *ONE_CPU)
    assert (run.report["boots"], results["resets"]["verdict"]) == (2, "crash")
    assert results["loads"].keys() >= {"counts", "samples", "branches", "workload"}
    assert (results["invalid"]["fault"]["vector"], results["after"]["answer"]) == (6, "stopped")


@pytest.mark.full
def test_a_soak_keeps_the_records_of_the_repetition_that_it_shows(ask):
    _, results = ask("skylake", {0: f"cycles/name=c/ {MINE}"}, "--noise=3", lines=["scale = 3"])
    assert f"c@fixed1={results[0]['counts'][0]['count']}" in results[0]["measured"]


@pytest.mark.full
@pytest.mark.parametrize("noise", [(), ("--noise", "5")], ids=["calm", "noisy"])
@pytest.mark.parametrize(
    "profile", ["core2", "nehalem", "goldmont", "lunarlake", "pantherlake", "k10", "zen2", "zen5"]
)
def test_own_code_on_other_designs(ask, profile, noise):
    is_amd = profile in ("k10", "zen2", "zen5")
    precise = "ibs_op//u" if is_amd else "instructions:upp"
    groups = {
        "counted": f"{{instructions,branches}}:u {MINE}",
        "sampled": f"{precise} workload=mixed.asm",
    }
    groups |= {key: OWN_CODE[key] for key in ("invalid", "endless")}
    run, results = ask(profile, groups, *noise, lines=["cpus = types"])
    assert run.status == 0
    assert [count for _, _, count in counts(results["counted"])] == [7 * ROUNDS, 3 * ROUNDS]
    assert len(offsets(results["sampled"])) >= 4
    assert set(offsets(results["sampled"])) <= {LOAD, 4, 7, CALL, JUMP, RETURN, LAST}
    assert [results[key]["answer"] for key in ("invalid", "endless")] == [
        "#UD at offset 1",
        "stopped",
    ]
    for sample in results["sampled"]["samples"]:
        if is_amd and sample["offset"] == LOAD:
            assert (sample["load"], sample["scratch_offset"]) == (True, 8)


@pytest.mark.full
def test_a_stick_without_the_command_takes_raw_bytes_and_refuses_source(tmp_path):
    lines = ["only=sched.group.1", "group=instructions workload=three.bin rounds=5"]
    stick = new_stick(tmp_path / "raw.img", *lines)
    with stick.volume() as volume:
        volume.write("EFI/BOOT/three.bin", FILES["three.bin"])
    assert "instructions@fixed0=15" in Lab(stick, profile="skylake").boot().text
    stick = new_stick(tmp_path / "source.img", "group=cycles workload=mixed.asm")
    assert "mixed.asm is not on the stick" in Lab(stick, profile="skylake").boot().text


def command_in(config):
    """The arguments of the `pmucheck run` that an example's comment gives."""
    words = re.search(r"^# +pmucheck run (.*)", config.read_text(), re.MULTILINE)[1].split()
    options = dict(zip(words[::2], words[1::2], strict=True))
    assert options["--config"] == config.name
    events = ("--events", shared("perfmon")) if "--events" in options else ()
    return "--cpu", options["--cpu"], "--config", config, *events


def check_own_code(run):
    result = run.result("sched.group.1", 2)
    ((_, counter, count),) = counts(result)
    # With CMASK, two of the 17,500 branches that retire in one cycle count once.
    assert counter == "pmc5" and 10_000 <= count <= 17_500
    lines = {each["offsets"][0]: each["text"] for each in run.report["code"][0]["lines"]}
    # On the model such a cycle ends with the instruction after the branch.
    after_branches = {"mov rsi, [rsi]", "call .square", "imul rax, rax", "jmp .done"}
    assert {lines[at] for at in offsets(result)} == after_branches
    assert re.search(r"\d+ .*call \.square", run.output)


def check_2013(run):
    assert run.result("sched.group.1")["branches"][-1]["from"] == KERNEL_ADDRESS
    (flagged,), (plain,) = (run.result(f"sched.group.{number}")["counts"] for number in (2, 3))
    assert flagged["count"] > plain["count"] and flagged["samples"] > plain["samples"] > 0


def check_2015(run):
    held = int(run.result("msr.probe.0x3f7")["answer"], 16)
    for number, value in enumerate((0x3FFF17, 0x7FFFFF), 1):
        assert run.result(f"sched.group.{number}")["answer"] == (
            "refused" if value & ~held else "fits"
        )


def check_2016(run):
    found = counts(run.result("sched.group.1"))
    assert [counter[:3] for _, counter, count in found if count] == ["fix", "pmc", "tsc"]


def check_2019(run):
    assert [bool(count) for _, _, count in counts(run.result("sched.group.1"))] == [1] * 4 + [0] * 4
    assert pmucheck("report", "--format", "constraints", run.folder).returncode == 0


def check_2024(run):
    assert {each["answer"] for each in run.results if "group" in each["id"]} == {"fits", "refused"}


EXAMPLES = {
    "own-code": check_own_code,
    "lbr-and-pebs-flags-2013": check_2013,
    "frontend-mask-2015": check_2015,
    "ref-cycles-watchdog-2016": check_2016,
    "constraint-ranges-2019": check_2019,
    "eventsel-mask-hybrid-2024": check_2024,
}


def test_every_example_has_its_test():
    assert {path.stem for path in (ROOT / "examples").glob("*.cfg")} == EXAMPLES.keys()


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_answers_its_question(boot, name):
    run = boot(*command_in(ROOT / f"examples/{name}.cfg"))
    assert run.status == 0
    EXAMPLES[name](run)
