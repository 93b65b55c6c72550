"""What one run on the model costs, in the things that take a real machine's time."""

import re
from dataclasses import dataclass

from harness import BUILD, program
from lab import THE_END, Lab, new_stick
from pmucheck.disk import SECTOR

# For each further CPU whose verdicts and answers equal those of its type's first.
TARGETS = {"serial": 1500, "written": 1 << 20, "files": 64_000, "calls": 8}


@dataclass
class Cost:
    serial: int  # bytes, as are the next two
    written: int
    files: int
    calls: int  # to MP Services, beside those for paired cases
    paired_calls: int
    memory: int
    stack: int  # the most that was used of another CPU's
    boot_stack: int  # and of the boot CPU's, with the platform firmware's own calls
    seconds: float  # QEMU's CPU time, from the firmware's first line to its last
    report: dict


def tracing_writes(log):
    """QEMU's arguments for a log that disk_writes() reads."""
    return ["-trace", "virtio_blk_handle_write", "-D", log]


def disk_writes(log):
    """The bytes that each write covered."""
    writes = re.findall(r" sector (\d+) nsectors (\d+)", log.read_text())
    return [range(int(at) * SECTOR, (int(at) + int(count)) * SECTOR) for at, count in writes]


def measure(folder, *settings, cpus, noise=None):
    stick = new_stick(folder / "stick.img", "finish=exit", *settings, program=program("meter"))
    stick.write("pmucheck.efi", (BUILD / "pmucheck.efi").read_bytes())
    trace = tracing_writes(folder / "writes")
    with Lab(stick, profile="skylake", cpus=cpus, noise=noise, arguments=trace).running() as boot:
        boot.wait_for(r"^pmucheck \d")
        start = boot.cpu_seconds
        boot.wait_for(THE_END)
        seconds = boot.cpu_seconds - start
        boot.wait_for(r"^meter: .*\n")
    files = [path for path in stick.paths() if re.fullmatch(r"pmucheck/run-0001/.+", path)]
    metered = re.findall(r"(\w+)=(\d+)", boot.text.rpartition("meter: ")[2])
    return Cost(
        serial=boot.raw.rindex(b"meter: ") - re.search(rb"pmucheck \d", boot.raw).start(),
        written=sum(map(len, disk_writes(folder / "writes"))),
        files=sum(len(stick.read(path)) for path in files),
        seconds=seconds,
        report=stick.report(),
        **{name: int(value) for name, value in metered},
    )


def per_further_cpu(few, many, name):
    more_cpus = len(many.report["cpus"]) - len(few.report["cpus"])
    return (getattr(many, name) - getattr(few, name)) / more_cpus
