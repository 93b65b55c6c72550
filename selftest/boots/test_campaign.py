"""A healthy machine gives no false alarm: calm, under noise, and with all its errata at once."""

import csv
import zlib

import pytest

from harness import COMMAND, on_profile, pmucheck, shared

ALARMS = ("fail", "error", "crash")
QUICK = {"skylake", "lunarlake", "zen4"}
# Their Skymont cores offer automatic counter reload, and Panther Lake architectural PEBS too.
BEYOND_THE_DRIVER = {"lunarlake", "arrowlake-h", "pantherlake"}
LISTED = pmucheck("list", "cpus").stdout.splitlines() if COMMAND.exists() else []
PROFILES = dict.fromkeys(line.split("\t")[0] for line in LISTED if not line.startswith("qemu"))

pytestmark = pytest.mark.parametrize(
    "profile",
    [on_profile(name, name, quick=name in QUICK) for name in PROFILES],
)


def seed_for(*words):
    return str(zlib.crc32(" ".join(words).encode()))


def findings(run, *verdicts):
    assert run.report["complete"]
    return [each for each in run.results if each["verdict"] in verdicts]


def answers(run):
    return {(each["id"], each["cpu"]): each["answer"] for each in findings(run, "observed")}


def test_calm(boot, profile):
    run = boot("--cpu", profile)
    assert findings(run, *ALARMS, "inconclusive", "erratum") == []
    assert run.status == (4 if profile in BEYOND_THE_DRIVER else 0)
    assert {gap["cause"] for gap in run.report["gaps"]} <= {"unsupported"}
    assert len(run.report["cpus"]) >= 2


def test_the_counters_are_those_of_the_real_machine(boot, profile):
    with shared("cpuid/expected.tsv").open() as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if row["profile"] == profile]
    pmus = [cpu["pmu"] for cpu in boot("--cpu", profile).report["cpus"]]
    assert {(pmu["gp_mask"], pmu["fixed_mask"]) for pmu in pmus} == {
        (row["gp_mask"], row["fixed_mask"]) for row in rows
    }


def test_noise(boot, profile):
    run = boot("--cpu", profile, "--noise", seed_for(profile))
    assert findings(run, *ALARMS, "erratum") == []
    calm = answers(boot("--cpu", profile))
    assert {key: answer for key, answer in answers(run).items() if calm.get(key) != answer} == {}


def test_all_errata_at_once(boot, profile):
    run = boot("--cpu", profile, "--fault", "errata", "--noise", seed_for(profile, "errata"))
    assert findings(run, *ALARMS) == []
    assert "blocked" not in {gap["cause"] for gap in run.report["gaps"]}
