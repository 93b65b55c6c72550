"""The rows of fixtures/statuses.tsv, as reports."""

import pytest

from harness import ROOT

CPUS = {
    "counts": {"pmu": {"present": True, "counted": True}},
    "dead": {"pmu": {"present": True, "counted": False}},
    "no-pmu": {"pmu": {"present": False}},
    "untested": {"tested": False, "reason": "its window did not open"},
}


def _result(word):
    case, _, rest = word.partition("@")
    cpu, _, outcome = rest.partition("=")
    result = dict(zip(("verdict", "cause", "reason"), outcome.split(","), strict=False))
    if "reason" in result:
        result["reason"] = f"the control failed: see {result['reason']}"
    return {"id": case, "cpu": int(cpu)} | result


def _row(line):
    status, stated, cpus, results = line.split("\t")
    report = {
        "schema": 1,
        "label": "",
        "platform": {"kind": "simulated"},
        "complete": "missing" not in results,
        "cpus": [{"index": index} | CPUS[word] for index, word in enumerate(cpus.split())],
        "results": [_result(word) for word in results.split() if word != "missing"],
    }
    stated = {} if stated == "-" else {"status": stated}
    return pytest.param(report | stated, status, id=line.replace("\t", "; "))


_LINES = (ROOT / "selftest/fixtures/statuses.tsv").read_text().splitlines()
each_row = pytest.mark.parametrize(
    ("made", "status"), [_row(line) for line in _LINES if not line.startswith("#")]
)
