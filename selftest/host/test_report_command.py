"""`pmucheck report` and its loader, on the files that a release saved.

Those in saved/ are never regenerated: every later release must open them whole.
"""

import json
import random
import re
import resource
import zlib
from pathlib import Path

import pytest

from harness import pmucheck
from pmucheck.console import ScreenLines
from pmucheck.loader import REPORT_LIMIT, load

SAVED = Path(__file__).parent / "saved/0.1.0"
LOG = (SAVED / "console.log").read_bytes()
JSON = (SAVED / "report.json").read_bytes()
REPORT = json.loads(JSON)
LINES = LOG.splitlines(keepends=True)
FAILING = b"<{'case':['counter.instructions.exact',1]}>"


@pytest.fixture
def read(tmp_path):
    def from_bytes(content):
        (tmp_path / "capture").write_bytes(content)
        return load(tmp_path / "capture")

    return from_bytes


def line_with(piece):
    return next(number for number, line in enumerate(LINES) if piece in line)


def another_boot(log, tag, **header):
    """The log with a new tag, and numbers of the `run` record changed, digit for digit."""

    def resealed(frame):
        text = b"@pmu" + tag + frame[1]
        for name, value in header.items():
            text = re.sub(rb"(?<='%b':)\d" % name.encode(), b"%d" % value, text)
        return text + b"%08x@" % zlib.crc32(text)

    return re.sub(rb"@pmu\w{4}([^@]*)\w{8}@", resealed, log)


def wrapped(line, columns, joint):
    return joint.join(line[at : at + columns] for at in range(0, len(line), columns))


def each_line(change):
    return b"".join(change(line.rstrip(b"\r\n")) + b"\n" for line in LINES)


CAPTURES = {
    "as sent": LOG,
    "lf": LOG.replace(b"\r\n", b"\n"),
    "cr": LOG.replace(b"\r\n", b"\r"),
    "cr cr lf": LOG.replace(b"\r\n", b"\r\r\n"),
    "bom": LOG.decode().encode("utf-8-sig"),
    "powershell": LOG.decode().encode("utf-16"),
    "appended in utf-16": b"started\n" + LOG.decode().encode("utf-16-be"),
    "line noise": random.Random(1).randbytes(999) + wrapped(LOG, 61, b"\xff\0"),
    "conserver": each_line(lambda line: b"[Mon Mar  3 10:00:00 2025] " + line),
    "lava": each_line(lambda line: b'- {"msg": %b}' % json.dumps(line.decode()).encode()),
    "prefixed, then wrapped": each_line(lambda line: wrapped(b"[12.5] " + line, 80, b"\r\n")),
    "wrapped by the cursor": each_line(lambda line: wrapped(line, 40, b"\x1b[25;01H\x1b[0m")),
    "cursor in place of line ends": LOG.replace(b"\r\n", b"\x1b[25;01H"),
    "repainted": b"".join(b"".join(LINES[at : at + 3]) for at in range(len(LINES))),
}


@pytest.mark.parametrize("name", CAPTURES)
def test_a_log_gives_the_report(read, name):
    reading = read(CAPTURES[name])
    assert (reading.report, reading.notes) == (REPORT, [])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_report_opens_whole(read, encoding):
    later = REPORT | {"a later field": [1]}
    assert read(json.dumps(later, ensure_ascii=False).encode(encoding)).report == later


def test_a_folder_stands_for_its_report_or_else_its_log(tmp_path):
    (tmp_path / "console.log").write_bytes(LOG)
    assert load(tmp_path).report == REPORT
    (tmp_path / "report.json").write_text(json.dumps(REPORT | {"label": "saved"}))
    assert load(tmp_path).report["label"] == "saved"


def test_a_case_that_never_ended_is_a_crash(read):
    report = read(b"".join(LINES[: line_with(FAILING) + 1])).report
    *finished, last = report["results"]
    assert finished == REPORT["results"][:3]
    assert (last["id"], last["cpu"], last["verdict"]) == ("counter.instructions.exact", 1, "crash")
    assert (report["complete"], report["status"], report["summary"]["crash"]) == (False, "error", 1)
    assert "it has 3 of 6 results" in report["missing"]


def test_a_damaged_result_is_named_and_is_no_crash(read):
    report = read(LOG.replace(b"'fail',", b"'pass',", 1)).report
    assert report["results"] == [each for each in REPORT["results"] if each["verdict"] != "fail"]
    assert (report["complete"], report["status"]) == (False, "error")
    assert "the result is unreadable for counter.instructions.exact on CPU 1" in report["missing"]


def test_no_cut_gives_a_success_or_a_wrong_result(read):
    first, last = LOG.index(b"@\r\n") + 1, LOG.rindex(b"@\r\n")
    for size in [*range(first, last, 97), last]:
        report = read(LOG[:size]).report
        sound = [each for each in report["results"] if each["verdict"] != "crash"]
        assert (report["complete"], report["status"]) == (False, "error")
        assert sound == REPORT["results"][: len(sound)]


def test_any_lost_line_is_noticed(read):
    for number, line in enumerate(LINES):
        if line.startswith(b"@pmu"):
            reading = read(b"".join(LINES[:number] + LINES[number + 1 :]))
            assert reading.notes
            assert reading.report["complete"] == (b"<{'case'" in line)
            assert all(each in REPORT["results"] for each in reading.report["results"])


def test_a_log_that_starts_late_claims_no_platform(read):
    report = read(b"".join(LINES[line_with(FAILING) :])).report
    assert (report["platform"], report["complete"]) == ({"kind": "unknown"}, False)
    assert report["results"] == REPORT["results"][3:]


def test_of_separate_runs_the_last_counts(read):
    cut = another_boot(b"".join(LINES[: line_with(FAILING)]), b"0001")
    reading = read(LOG + cut)
    assert reading.report["results"] == REPORT["results"][:3]
    assert reading.notes[0] == "it holds 2 separate runs; this is the last"
    assert read(cut + LOG).report == REPORT


def test_a_resumed_run_is_joined(read):
    first = b"".join(LINES[: line_with(FAILING) + 1])
    second = another_boot(LOG, b"0001", earlier=4)
    reading = read(first + second)
    assert reading.report == REPORT
    assert reading.notes == ["the run was resumed; this joins its 2 boots"]
    cut_short = read(first + second[: second.index(b"<{'cpu'")]).report
    assert cut_short["results"][:3] == REPORT["results"][:3]


def test_a_later_boot_without_records_is_mentioned(read):
    assert "started again" in read(LOG + b"\r\npmucheck 0.1.0\r\n").notes[0]


def changed(**fields):
    return json.dumps(REPORT | fields).encode()


UNUSABLE = {
    "it is empty": b"",
    "its JSON is cut off": JSON[:-40],
    "neither a report.json nor a log": random.Random(2).randbytes(4096),
    "nor a log": b"[" * 100_000,
    "not a report.json": b'{"name": "other"}',
    "needs a newer pmucheck": changed(schema=2),
    "`results` is null, not a list": changed(results=None),
    r"`results\[0\].cpu` is missing": changed(results=[{"id": "a"}]),
    "two results": changed(results=REPORT["results"][:1] * 2),
    "summary counts 6 results": changed(results=[]),
    "describes CPU 0 twice": changed(cpus=REPORT["cpus"][:1] * 2),
    "`platform.kind` is 'real', not one of": changed(platform={"kind": "real"}),
    "`later` is nested more than": changed(later=json.loads("[" * 99 + "]" * 99)),
    "`later` holds a number that is not finite": changed(later=[float("nan")]),
    "it is an inventory": b'{"schema": 1, "cpus": []}',
    "HTML or XML": b"<!doctype html><script>" + JSON,
    "KTAP report": b"KTAP version 1\n1..0\n",
    "has no records": LOG[: LOG.index(b"@pmu")],
    "all cut off or damaged": LOG[: LOG.index(b"@pmu") + 30],
    "refused its options": b"pmucheck 0.1.0\r\npmucheck: finished: refused\r\n",
}


@pytest.mark.parametrize("cause", UNUSABLE)
def test_an_unusable_file_is_named_with_the_cause(tmp_path, cause):
    (tmp_path / "input").write_bytes(UNUSABLE[cause])
    done = pmucheck("report", "--format", "json", "-o", "out", "input", cwd=tmp_path)
    assert done.returncode == 2
    assert re.fullmatch(rf"pmucheck: error: cannot use input: .*{cause}.*\n", done.stderr)
    assert not (tmp_path / "out").exists()


def test_a_huge_file_is_refused(tmp_path):
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(REPORT_LIMIT + 1)
    done = pmucheck("report", "--format", "json", tmp_path / "huge")
    assert (done.returncode, "huge is over the limit" in done.stderr) == (2, True)


def in_little_memory(path, **options):
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (100 << 20, 100 << 20))

    return pmucheck("report", "--format", "json", path, preexec_fn=limit, **options)


@pytest.mark.parametrize("path", [SAVED / "report.json", SAVED / "console.log", "/dev/stdin"])
def test_memory_follows_the_size_of_the_input(path):
    done = in_little_memory(path, input=JSON.decode())
    assert (done.returncode, done.stderr) == (0, "")
    assert json.loads(done.stdout) == REPORT


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(REPORT_LIMIT + 1)
    assert "huge is over the limit" in in_little_memory(tmp_path / "huge").stderr


def test_an_endless_input_is_refused():
    assert "/dev/zero is over the limit" in pmucheck("report", "/dev/zero").stderr
    assert "/dev/zero: out of memory" in in_little_memory("/dev/zero").stderr


def test_the_command_writes_each_report():
    log, both = (
        pmucheck("report", "--format", "json", *inputs)
        for inputs in ([SAVED / "console.log"], [SAVED, SAVED / "report.json"])
    )
    assert (log.returncode, log.stderr, json.loads(log.stdout)) == (0, "", REPORT)
    assert both.stdout == log.stdout * 2


def test_an_incomplete_report_is_written_but_is_no_success(tmp_path):
    (tmp_path / "cut.log").write_bytes(LOG[: LOG.index(b"<{'end'")])
    done = pmucheck("report", "--format", "json", "-o", "out", "cut.log", cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert "cut.log: the end of the run is missing" in done.stderr
    assert json.loads((tmp_path / "out").read_text())["results"] == REPORT["results"]


@pytest.mark.parametrize(
    ("out", "given"),
    [("run/console.log", "run/console.log"), ("link", "run/console.log"), ("link", "run")],
)
def test_an_input_is_never_overwritten(tmp_path, out, given):
    log = tmp_path / "run/console.log"
    log.parent.mkdir()
    log.write_bytes(LOG)
    (tmp_path / "link").symlink_to(log)
    done = pmucheck("report", "--format", "json", "-o", out, given, cwd=tmp_path)
    assert (done.returncode, "would overwrite the input" in done.stderr) == (2, True)
    assert log.read_bytes() == LOG


def test_the_terminal_shows_no_records_and_whole_lines():
    lines = ScreenLines()
    sent = b"[1/9] cpu 0 a.* .\\\r\n@pmu1\r\n@pmu2\r\ns\\\r\n@pmu3\r\n.\r\nLabel \\\r\n"
    assert lines.feed(sent) == ["[1/9] cpu 0 a.* .s.", "Label \\"]
    assert lines.feed(b"[4/9] cpu 0 b.* \\\r\n@pmu4\r\n") == []
    assert lines.flush() == ["[4/9] cpu 0 b.* "]
