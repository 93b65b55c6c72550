"""The measures of a run's cost, each against its target. docs/results.md has the method."""

import os
import re
import sys
import tempfile
import time
from contextlib import redirect_stdout
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median

from harness import ROOT, pmucheck, program

sys.path.insert(0, str(ROOT / "tools"))

from lab import Lab, new_stick
from pmucheck.boot import GATHERING_TIME
from run_cost import TARGETS, measure, per_further_cpu

MOST_OF_LINUX_HANDLER = 0.1
MOST_BOOT_TIME = 1.3
LEAST_SPEEDUP = 100
MOST_GROWTH = 12

COST_NAMES = {
    "serial": "Serial bytes",
    "written": "Bytes written",
    "files": "Bytes of files",
    "calls": "MP Services calls",
}
SERIAL_BYTES_A_SECOND = 115200 / 10
DISK_BYTES_A_SECOND = 10e6
SECONDS_A_CALL = 0.01

NOISE_SEED = 1
BOOTS_TIMED = 15
LOOPS_TIMED = 9
LINUX = "build/linux/linux.efi"


@dataclass
class Row:
    measure: str
    value: float
    target: float
    detail: str
    is_floor: bool = False

    @property
    def holds(self):
        return self.value >= self.target if self.is_floor else self.value <= self.target

    def __str__(self):
        value = f"{self.value:,.0f}" if self.value >= 50 else f"{self.value:.3g}"
        target = f"at {'least' if self.is_floor else 'most'} {self.target:,}"
        verdict = "holds" if self.holds else "MISSED"
        return f"{self.measure:<44}{value:>10}  {target:<18}{verdict}\n    {self.detail}"


def handler_lengths(stick):
    """The shortest and the longest of a boot's PMI handlers, by the model's own tally."""
    boot = Lab(stick, profile="skylake").boot(until=None)
    return [int(n) for n in re.search(r"^handled 0 \d+ (\d+) (\d+)$", boot.debug, re.M).groups()]


def our_longest_handler(folder):
    return max(handler_lengths(new_stick(folder / "ours.img", "only=pmi.overflow.once")))


def nmi_handler(folder):
    ours = our_longest_handler(folder)
    linux = min(handler_lengths(new_stick(folder / "linux.img", program=ROOT / LINUX)))
    detail = f"our longest has {ours} instructions, and Linux's shortest {linux:,}"
    yield Row("NMI entry to IRET, against Linux", ours / linux, MOST_OF_LINUX_HANDLER, detail)


def boot_cost(folder, last_line, efi_program=None):
    """QEMU's CPU seconds, and those that have passed, from its start to that line."""
    stick = new_stick(folder / "stick.img", program=efi_program)
    start = time.monotonic()
    with Lab(stick).running() as boot:
        while last_line not in boot.raw:
            time.sleep(GATHERING_TIME)  # as the command does
            assert boot.wait_for(partial(has_grown, len(boot.raw)))
        return boot.cpu_seconds, time.monotonic() - start


def has_grown(size, boot):
    return len(boot.raw) > size


def boot_time(folder):
    """The two take turns, and each gives its median."""
    turns = [
        boot_cost(folder, b"pmucheck: finished")
        + boot_cost(folder, b"powering off", program("power_off"))
        for _ in range(BOOTS_TIMED)
    ]
    ours, our_wait, bare, bare_wait = map(median, zip(*turns, strict=True))
    detail = (
        f"{ours:.2f} s of CPU time against {bare:.2f} s; "
        f"by the clock, {our_wait:.2f} s against {bare_wait:.2f} s"
    )
    yield Row("Boot to verdict, against an empty program", ours / bare, MOST_BOOT_TIME, detail)


def instructions_a_second(*arguments):
    done = pmucheck("run", "--boot", program("tight_loop"), "--cpus", "1", *arguments)
    done.check_returncode()
    return int(re.search(r"instructions-a-second: (\d+)", done.stdout)[1])


def model_speed(folder):
    rates = [
        [instructions_a_second("--out", folder, *way) for way in ((), ("--no-interpreter",))]
        for _ in range(LOOPS_TIMED)
    ]
    quick, stepped = map(max, zip(*rates, strict=True))
    name = "The model on a tight loop, against stepping"
    detail = f"{quick:,} against {stepped:,} instructions a second"
    yield Row(name, quick / stepped, LEAST_SPEEDUP, detail, is_floor=True)


def estimate(few, many, threads):
    """Seconds of I/O on a real machine, whose experiments take far less."""

    def at_that_size(name):
        return getattr(few, name) + (threads - 2) * per_further_cpu(few, many, name)

    serial = at_that_size("serial") / SERIAL_BYTES_A_SECOND
    disk = at_that_size("written") / DISK_BYTES_A_SECOND
    calls = (at_that_size("calls") + at_that_size("paired_calls")) * SECONDS_A_CALL
    return (
        f"ESTIMATE for {threads:,} threads at 115200 baud, 10 MB/s and 10 ms a call: "
        f"{serial + disk + calls:.0f} s\n    {serial:.0f} s of serial output, {disk:.0f} s of "
        f"writes and {calls:.0f} s of calls; {at_that_size('files') / 1e6:.0f} MB of files"
    )


def growth_rows(name, few, many):
    detail = f"{many.seconds:.1f} s of CPU time against {few.seconds:.1f} s"
    yield Row(f"Time at {name}", many.seconds / few.seconds, MOST_GROWTH, detail)
    detail = f"{many.memory >> 10:,} KiB against {few.memory >> 10:,} KiB"
    yield Row(f"Memory at {name}", many.memory / few.memory, MOST_GROWTH, detail)


def more_cpus(folder):
    few, many = (measure(folder, cpus=cpus, noise=NOISE_SEED) for cpus in (2, 20))
    assert few.report["status"] == many.report["status"] == "validated"
    for name, words in COST_NAMES.items():
        detail = f"{getattr(few, name):,} in all at 2 CPUs, and {getattr(many, name):,} at 20"
        each = per_further_cpu(few, many, name)
        yield Row(f"{words} for a further CPU", each, TARGETS[name], detail)
    yield from growth_rows("20 CPUs, against 2", few, many)
    for threads in (256, 1024):
        yield estimate(few, many, threads)


def more_repetitions(folder):
    few, many = (measure(folder, f"scale={scale}", cpus=2) for scale in (1, 10))
    assert few.report["status"] == many.report["status"] == "validated"
    yield from growth_rows("scale=10, against 1", few, many)


MEASURES = [nmi_handler, boot_time, model_speed, more_cpus, more_repetitions]


def take(rows_of):
    """Prints its rows, and returns whether they hold."""
    with tempfile.TemporaryDirectory() as folder, redirect_stdout(None):  # a lab prints its console
        rows = list(rows_of(Path(folder)))
    print(*rows, sep="\n", flush=True)
    return all(row.holds for row in rows if isinstance(row, Row))


if __name__ == "__main__":
    results = [take(each) for each in MEASURES]
    print(f"The load average was {os.getloadavg()[1]:.1f} on {os.cpu_count()} cores.")
    if not all(results):
        sys.exit("A target was missed.")
