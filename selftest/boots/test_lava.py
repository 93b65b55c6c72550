"""lava/pmucheck.yaml: LAVA's schema, and its patterns on a real console."""

import re

import pytest
import yaml

from harness import ROOT, pmucheck
from pmucheck.console import FINISHED, STATUS_OF_WORD
from pmucheck.loader import load

pytestmark = pytest.mark.xdist_group("unsaved")

JOB = yaml.safe_load((ROOT / "lava/pmucheck.yaml").read_text())
(MONITOR,), (GATE,) = (
    JOB["actions"][2]["test"]["monitors"],
    JOB["actions"][3]["test"]["interactive"],
)
SEARCH_WINDOW = 4000


class Connection:
    """Matches as pexpect does for LAVA: on the text so far, the earliest match winning."""

    def __init__(self, text, chunk):
        self.chunks = (text[at : at + chunk] for at in range(0, len(text), chunk))
        self.buffer = ""

    def expect(self, *patterns):
        while True:
            matches = (re.search(pattern, self.buffer, re.S) for pattern in patterns)
            if match := min(filter(None, matches), key=re.Match.start, default=None):
                self.buffer = self.buffer[match.end() :]
                return match
            if (chunk := next(self.chunks, None)) is None:
                raise TimeoutError
            self.buffer = (self.buffer + chunk)[-SEARCH_WINDOW:]


def dispatch(text, chunk=1000):
    """The cases that LAVA would record, and its verdict on the run."""
    connection, cases = Connection(text, chunk), {}
    connection.expect(MONITOR["start"])
    while (match := connection.expect(MONITOR["end"], MONITOR["pattern"])).groupdict():
        cases[match["test_case_id"]] = MONITOR["fixupdict"][match["result"]]
    (step,) = GATE["script"]
    outcomes = {
        GATE["prompts"][0]: "fail",
        **{failure["message"]: failure["exception"] for failure in step["failures"]},
        step["successes"][0]["message"]: "pass",
    }
    return cases, outcomes[connection.expect(*outcomes).re.pattern]


def test_lava_accepts_the_job():
    validate = pytest.importorskip("lava_common.schemas", reason="needs lava-common").validate
    voluptuous = pytest.importorskip("voluptuous")
    validate(JOB, strict=True)
    with pytest.raises(voluptuous.Invalid):
        validate(JOB | {"actions": [{"test": {"monitors": [MONITOR | {"end": None}]}}]})


@pytest.mark.parametrize("chunk", [7, 1000])
def test_each_result_is_collected_or_stands_in_its_cpus_fold(tmp_path, unsaved_console, chunk):
    (tmp_path / "log").write_text(unsaved_console)
    results = load(tmp_path / "log").report["results"]
    expected = {
        f"{'pmucheck.alike' if 'like' in each else each['id']}.cpu{each['cpu']}": (
            "pass" if "like" in each else each["verdict"]
        )
        for each in results
    }
    assert len(expected) < len(results)
    assert set(expected.values()) == {"pass", "fail", "skip"}
    assert dispatch(unsaved_console, chunk) == (expected, "fail")


def test_the_other_verdicts_are_collected_a_character_at_a_time():
    lines = ["ok 1 a # XFAIL erratum", "ok 2 b # observed", "ok 3 c # SKIP inconclusive"]
    lines += ["not ok 4 d # crash", '# label: "ok 5 e"', f"{FINISHED}failed"]
    cases, _ = dispatch("\r\n".join(["pmucheck 0.1.0", *lines]), chunk=1)
    assert cases == {"a": "skip", "b": "pass", "c": "skip", "d": "fail"}


@pytest.mark.parametrize("status", STATUS_OF_WORD)
def test_only_a_validated_run_passes(status):
    log = f"pmucheck 0.1.0\r\nLabel {FINISHED}validated\r\n{FINISHED}{status}\r\n"
    outcome = {"validated": "pass", "failed": "fail"}.get(status, "TestError")
    assert dispatch(log, chunk=1) == ({}, outcome)


def test_the_job_runs_the_risky_cases_that_a_network_boot_would_hold_back():
    assert "risky=yes" in JOB["actions"][1]["boot"]["commands"][-1].split()


def test_a_hang_times_out(unsaved_console):
    for piece in ("@pmu", "\nnot ok", FINISHED):
        with pytest.raises(TimeoutError):
            dispatch(unsaved_console[: unsaved_console.index(piece)])


def test_cases_stay_distinct_under_lavas_names():
    cases = [line.split("\t")[0] for line in pmucheck("list", "cases").stdout.splitlines()]
    assert len({re.sub(r"\W+", "_", case) for case in cases}) == len(cases) > 0
