"""`report --format text`."""

import json
import subprocess

import pytest

from harness import BUILD, ROOT, pmucheck
from made_up import HOSTILE, having, report, saved
from pmucheck import __version__, mail
from pmucheck.mail_result import result_lines
from pmucheck.schema import Reading

SOURCES = json.loads((BUILD / "workloads.json").read_text())
FAILURE = {
    "expected": "500 events on pmc3",
    "measured": "495",
    "registers": [{"name": "IA32_PERFEVTSEL3", "address": "0x189", "value": "0x4300c4"}],
    "workload": {"name": "workload_loop", "ring": 0, "argument": 1000},
}


def text_of(*reports, only=()):
    text = "".join(mail.render(map(Reading, reports), only))
    for line in text.split("\n"):
        assert len(line) <= 72
        assert line.isascii()
        assert line.isprintable()
    return text


def rows(text):
    return [" ".join(line.split()) for line in text.splitlines()]


def failing(cpus=2, **fields):
    made = report(cpus) | {"tool": {"name": "pmucheck", "version": __version__}}
    return having(made, "counter.case1", "fail", **FAILURE | fields)


def with_group(name="mine.asm", event="branches:pp", texts=("nop", "call f", "f: ret"), **fields):
    """Each line of the code has two bytes, and is one further down than its index."""
    made = report(1)
    lines = [
        {"line": at + 2, "text": text, "size": 2, "offsets": [2 * at]}
        for at, text in enumerate(texts)
    ]
    made["code"] = [{"name": name, "bytes": "6690" * len(lines), "lines": lines}]
    made["options"]["group"] = [f"{event} workload={name}"]
    count = {"event": event, "counter": "pmc5", "count": 3000, "least": 2990, "most": 3001}
    result = {
        "id": "sched.group.1",
        "cpu": 0,
        "verdict": "observed",
        "answer": "fits",
        "measured": f"workload={name} ring=3; {event}@pmc5=3000 pebs=3; a remark on {name}",
        "workload": {"name": name, "ring": 3, "argument": 1000},
        "counts": [count | {"sampling": "pebs", "samples": 3, "period": 130}],
        "samples": [{"event": event, "counter": "pmc5", "offset": at} for at in (2, 4, 2)],
    }
    made["results"].append(result | fields)
    return made


def test_a_failure_has_the_machine_the_registers_and_the_instructions():
    lines = rows(text_of(failing()))
    assert lines[0] == "pmucheck report: failed"
    assert "CPUs 0-1: Acme 9, signature 0x406e3, microcode 0xf0" in lines
    assert "pebs.flags.cmask: honoured" in lines
    assert lines.count("* counter.case1 on CPUs 0-1: fail") == 1
    assert {"0x189 IA32_PERFEVTSEL3 0x4300c4", "jnz workload_loop"} <= set(lines)
    assert not any("counter.case0" in line for line in lines)


def test_another_versions_workload_is_named_and_not_listed():
    text = text_of(failing() | {"tool": {"name": "pmucheck", "version": "9.9"}})
    assert "Workload workload_loop in ring 0" in text
    assert "jnz" not in text


def test_a_workload_that_is_entered_in_its_middle_says_where():
    lines = rows(text_of(failing(workload={"name": "lbr_jump_chain+0x60"})))
    assert {"[entered at byte 0x60]", "%rep 40"} <= set(lines)


def test_cpus_share_an_entry_only_if_they_agree():
    made = failing(4)
    having(made, "counter.case1", "fail", [1], **FAILURE | {"measured": "490"})
    having(made, "counter.case1", "fail", [3], **FAILURE | {"suspects": ["IA32_PMC0"]})
    having(made, "counter.case2", "pass", [1, 2, 3], like=0)
    lines = rows(text_of(made, only=["*.CASE2"]))
    assert [line for line in lines if line.startswith("* ")] == [
        "* counter.case1 on CPUs 0-2: fail",
        "* counter.case1 on CPU 3: fail",
        "* counter.case2 on CPUs 0-3: pass",
    ]
    assert "also: on CPU 1: 490" in lines
    assert lines.count("jnz workload_loop") == 1


@pytest.mark.parametrize(
    ("kind", "words"), [("simulated", "SIMULATED"), ("vm", "VIRTUAL"), ("unknown", "UNKNOWN")]
)
def test_what_is_not_hardware_says_so_at_the_top(kind, words):
    assert words in rows(text_of(report(kind=kind)))[2]


def test_nothing_identifies_the_machine(tmp_path):
    made = with_group("/home/secret/mine.asm") | {"label": "secret rack"}
    names = ("uuid", "system_serial", "board_serial", "chassis_serial", "asset_tag")
    made["platform"]["smbios"] |= {name: f"secret-{name}" for name in names}
    made["platform"]["smbios"]["system_product"] = "Server SECRET-system_serial"
    done = pmucheck("report", "--format", "text", saved(made, tmp_path / "secret.json"))
    assert done.returncode == 0
    assert "secret" not in done.stdout.lower()
    assert "Server" in done.stdout
    assert "2 3 call f" in rows(done.stdout)


def test_a_group_has_its_counts_samples_and_branches():
    branches = [
        {"from": "0x12", "to": "0x14", "from_offset": 2, "to_offset": 4, "kind": "call"},
        *2 * [{"from": "0x14", "to": "0xffff0", "from_offset": 4, "mispredicted": True}],
    ]
    made = with_group(branches=branches)
    lines = rows("\n".join(result_lines(made, made["results"][-1])))
    assert {
        "measured: a remark on mine.asm",
        "pmc5 3000 2990-3001 branches:pp",
        "e1: 3 samples by pebs, period 130",
        "2 nop",
        "2 3 call f",
        "1 4 f: ret",
        "line 3 -> line 4 call",
        "line 4 -> 0xffff0 mispredicted (2 times)",
    } <= set(lines)
    assert set(lines) <= set(rows(text_of(made)))


def test_a_label_is_listed_and_takes_no_samples():
    made = with_group()
    made["code"][0]["lines"].append({"line": 9, "text": ".at:", "size": 0, "offsets": [2]})
    assert "2 nop|9 .at:|2 3 call f" in "|".join(rows(text_of(made)))


def test_a_group_that_ran_comes_before_its_skip():
    made = with_group()
    skipped = {"id": "sched.group.1", "cpu": 1, "verdict": "skip", "cause": "absent"}
    made["results"].insert(0, skipped)
    text = text_of(made)
    assert text.index("on CPU 0: observed") < text.index("on CPU 1: skip")


def test_a_long_file_keeps_the_line_that_faulted():
    fault = {"file": "mine.asm", "offset": 1000, "vector": 6}
    made = with_group(texts=["nop"] * 500 + ["ud2"] + ["nop"] * 500, fault=fault)
    lines = rows(text_of(made))
    assert {"502 ud2 <- faults here", "[499 lines left out]"} <= set(lines)
    assert len(lines) < 100


def test_a_fault_in_the_set_up_is_not_marked_in_the_workload():
    made = with_group(fault={"file": "first.bin", "offset": 1, "vector": 6})
    made["code"].append({"name": "first.bin", "bytes": "900f0b"})
    made["options"]["group"][0] += " setup=first.bin"
    marked = [line for line in rows(text_of(made)) if "<-" in line]
    assert marked == ["+0x1 db 0x0f,0x0b <- faults here"]


def test_a_built_in_workloads_samples_are_given_by_offset():
    made = with_group("loads") | {"code": [], "tool": failing()["tool"]}
    assert {"jnz group_loads", "2 +0x2", "1 +0x4"} <= set(rows(text_of(made)))


@pytest.mark.parametrize("words", [HOSTILE + "\nFrom me\n-- \n", "w" * 300, "\u673a" * 99])
def test_users_text_stays_text(words):
    made = with_group(words, words, [words] * 3, reason=words)
    made["cpus"][0]["brand"] = made["platform"]["smbios"]["bios_version"] = words
    register = {"name": words, "address": "0x1", "left_out": words}
    made["results"][0] |= {"id": words, "verdict": "fail", "registers": [register]}
    made["results"][1] |= {"id": f"{words}2", "verdict": "observed", "answer": words}
    assert not any(line.startswith(("From", "-- ")) for line in text_of(made).splitlines())


def test_old_incomplete_and_several_reports(tmp_path):
    unfinished = saved(failing() | {"complete": False, "missing": ["its end"]}, tmp_path / "r.json")
    old = ROOT / "selftest/host/saved/0.1.0"
    done = pmucheck("report", "--format", "text", "--only", "counter.case0", old, unfinished)
    assert done.returncode == 2
    assert done.stdout.count("pmucheck report: ") == 2
    assert {"status: the report is incomplete; its end", "version: 0.1.0"} <= set(rows(done.stdout))
    assert "* counter.case0 on CPUs 0-1: pass" in done.stdout


@pytest.mark.parametrize(
    ("form", "only", "complaint"),
    [
        ("text", "counter.*, lbr.[a-z]*", "no result matches 'lbr.[a-z]*'"),
        ("text", ",", "needs an id or a glob"),
        ("junit", "counter.*", "--format text"),
    ],
)
def test_a_mistake_in_only_writes_nothing(tmp_path, form, only, complaint):
    done = pmucheck(
        "report", "--format", form, "--only", only, saved(report(), tmp_path / "r.json")
    )
    assert (done.returncode, done.stdout) == (2, "")
    assert complaint in done.stderr


def assembled(tmp_path, source):
    (tmp_path / "in.asm").write_text(source)
    command = ["nasm", "-f", "elf64", "-I", "./", "-o", tmp_path / "o", tmp_path / "in.asm"]
    subprocess.run(command, check=True, cwd=ROOT)
    subprocess.run(["objcopy", "-O", "binary", "-j", ".text", tmp_path / "o"], check=True)
    return (tmp_path / "o").read_bytes()


@pytest.mark.parametrize(
    "name",
    ["calls", "divides", "pebs_spaced_calls", "flag_retire_singly", "workload_invalid_opcodes"],
)
def test_a_listing_assembles_to_the_whole_function(tmp_path, name):
    excerpt = SOURCES[name]
    code = assembled(tmp_path, "\n".join(["default rel", *excerpt["lines"]]))
    assert code.endswith(b"\xc3")  # RET
    assert code in assembled(tmp_path, (ROOT / excerpt["file"]).read_text())
