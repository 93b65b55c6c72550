"""KTAP, in the file and on the console, as the Linux kernel's own parser reads it."""

import importlib
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from harness import BUILD, ROOT

pytestmark = pytest.mark.xdist_group("unsaved")

CASES = "platform.nmi.self,counter.instructions.exact"
HEADER = "KTAP version 1"


@pytest.fixture(scope="module")
def parse():
    folder = Path(os.environ.get("KUNIT_TOOLS", BUILD / "linux/kunit"))
    if not (folder / "kunit_printer.py").exists():
        subprocess.run(["sh", ROOT / "selftest/linux/fetch_kunit_parser.sh", folder], check=True)
    sys.path.append(str(folder))
    parser = importlib.import_module("kunit_parser")
    parser.stdout.print = lambda _message: None
    return lambda text: parser.parse_run_tests(text.split("\n"))


def succeeds(parse, text):
    try:
        return parse(text).status.name == "SUCCESS"
    except IndexError:  # its answer to a second header
        return False


def assert_avoids_the_traps(text):
    lines = text.replace("\r", "").split("\n")
    (start,) = (at for at, line in enumerate(lines) if re.search(r"TAP version \d+$", line))
    results = [line for line in lines[start:] if re.match(r"\s*(not )?ok ", line)]
    assert lines[start : start + 2] == [HEADER, f"1..{len(results)}"]
    for number, line in enumerate(results, start=1):
        assert re.fullmatch(rf"(not )?ok {number} [^#\s]+( # .+)?", line)
        assert not re.match("not ok .* # (XFAIL|SKIP)", line)


def test_the_file_and_the_console_avoid_the_parsers_traps(boot, unsaved_console):
    assert_avoids_the_traps(boot("--cpu", "qemu").text("report.ktap"))
    assert_avoids_the_traps(unsaved_console)


@pytest.mark.full
def test_the_parser_gives_each_result_its_verdict(boot, parse):
    faults = ("--fault", "errata", "--fault", "counter:pmc1:dead-ring=3")
    cases = "platform.entry.*,counter.cpuid.once,counter.ring*"
    run = boot("--cpu", "core2", *faults, cpus="first", only=cases)
    words = {"fail": "FAILURE", "skip": "SKIPPED", "inconclusive": "SKIPPED"}
    parsed = parse(run.text("report.ktap"))
    assert {"pass", "fail", "skip", "observed", "erratum"} <= {r["verdict"] for r in run.results}
    assert (parsed.status.name, parsed.counts.errors) == ("FAILURE", 0)
    assert [(each.name, each.status.name) for each in parsed.subtests] == [
        (f"{each['id']}.cpu0", words.get(each["verdict"], "SUCCESS")) for each in run.results
    ]


@pytest.mark.full
def test_nothing_validated_is_no_success(boot, parse):
    parsed = parse(boot("--cpu", "qemu").text("report.ktap"))
    assert (parsed.status.name, parsed.counts.failed, parsed.counts.errors) == ("FAILURE", 1, 0)


@pytest.mark.full
@pytest.mark.parametrize("label", [HEADER, "reboot: System halted"])
def test_no_cut_that_loses_a_result_is_a_success(boot, parse, label):
    text = boot(only=CASES, label=label).text("report.ktap")
    assert succeeds(parse, text)
    last_name = list(re.finditer(r"^ok \d+ ", text, re.M))[-1].end()
    assert not any(succeeds(parse, text[:size]) for size in range(last_name + 1))


@pytest.mark.full
def test_the_console_of_an_unsaved_run(parse, unsaved_console):
    log = unsaved_console
    counts = parse(log).counts
    assert "\x1b[" in log
    assert (counts.failed, counts.total(), counts.errors) == (1, 8, 0)
    assert parse(log + log).counts == counts
    for size in range(log.index(HEADER) - 100, len(log), 7):
        assert not succeeds(parse, log[:size])
        assert not succeeds(parse, log[:size] + log)  # a reset, and a second boot
