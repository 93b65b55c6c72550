"""What the command tells pmusim, and what it hears back."""

import json
import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from . import model_events
from .cpu import Cpu
from .disk import BOOT_PROGRAM, Volume
from .files import MIB, File, call, companion

DISK_SPARE_ROOM = 4 * MIB
TOPOLOGY_LEAF = 0xB
COUNTED = re.compile(r"counted (\d+) (\d+)")


def query(question: str, description: bytes = b"", *subjects: str) -> list[list[str]]:
    """Asks the model's own code, built for the workstation."""
    answer = call([str(companion("pmusim-query")), question, *subjects], feed=description)
    return [line.split("\t") for line in answer.decode(errors="replace").splitlines()]


@dataclass(frozen=True)
class Choices:
    """None leaves a choice to the model."""

    faults: Sequence[str] = ()
    cpus: int | None = None
    apic: str | None = None
    guest: str | None = None
    noise: int | None = None
    interpreter: bool = True
    events: Path | None = None  # a checkout of intel/perfmon, or Linux's pmu-events

    def statements(self) -> list[str]:
        values = {"cpus": self.cpus, "apic": self.apic, "guest": self.guest, "noise": self.noise}
        lines = [f"{name} {value}" for name, value in values.items() if value is not None]
        lines += [f"fault {spec}" for spec in self.faults]
        return lines if self.interpreter else [*lines, "interpreter off"]


@dataclass(frozen=True)
class Model:
    description: bytes  # in the format of tools/pmusim/machine/description.h
    cpus: list[str]  # what the model covers on each CPU that it boots
    choices: Choices

    def announcements(self) -> list[str]:
        """One for each core type."""
        numbers: dict[str, list[str]] = {}
        for number, coverage in enumerate(self.cpus):
            numbers.setdefault(coverage, []).append(str(number))
        return [f"simulating CPU {', '.join(cpus)}: {what}" for what, cpus in numbers.items()]

    def write_disk(self, file: File) -> None:
        hypervisor = companion("pmusim.efi").read_bytes()
        size = (len(hypervisor) + len(self.description)) // MIB * MIB + DISK_SPARE_ROOM
        file.truncate(size)
        volume = Volume(file)
        volume.create("PMUSIM", size)
        volume.make_boot_folder()
        volume.write(BOOT_PROGRAM, hypervisor)
        volume.write("machine.txt", self.description)


def _cpu_statements(cpu: Cpu) -> list[str]:
    lines = ["cpuid " + " ".join(map(hex, row)) for row in cpu.rows]
    if cpu.microcode is not None:
        lines.append(f"microcode {cpu.microcode:#x}")
    return lines + [f"msr {address:#x} {value:#x}" for address, value in cpu.registers.items()]


def _apic_statements(cpu: Cpu) -> list[str]:
    """The model's x2APIC ids need leaf 0xB, which some guests in that mode lack."""
    if cpu.x2apic is None:
        return []
    has_ids = any(row.leaf == TOPOLOGY_LEAF and row.ebx for row in cpu.rows)
    return ["apic x2apic" if cpu.x2apic and has_ids else "apic xapic"]


def statements_of(machine: str | list[Cpu]) -> list[str]:
    if isinstance(machine, str):
        return [f"profile {machine}"]
    return [line for cpu in machine for line in _cpu_statements(cpu)] + _apic_statements(machine[0])


def _as_text(statements: Sequence[str]) -> bytes:
    return os.fsencode("".join(f"{line}\n" for line in statements))


def _booted_cpus(description: bytes) -> list[model_events.Leaves]:
    cpus: dict[int, dict[int, tuple[int, ...]]] = {}
    for row in query("cpuid", description):
        cpu, leaf, subleaf, *registers = (int(number, 0) for number in row)
        if subleaf == 0:
            cpus.setdefault(cpu, {})[leaf] = tuple(registers)
    return list(cpus.values())


def describe(machine: str | list[Cpu], choices: Choices) -> Model:
    """The model of a profile or of a dump, unless the model refuses it or one of the choices."""
    description = _as_text(statements_of(machine) + choices.statements())
    if choices.events:
        description += _as_text(model_events.statements(choices.events, _booted_cpus(description)))
    return Model(description, [coverage for _, coverage in query("check", description)], choices)


@dataclass
class ModelLog:
    """The lines that the model writes to QEMU's debug console during one boot."""

    ready: bool = False
    fatal: str | None = None
    counted: Counter[int] = field(default_factory=Counter)

    def take(self, line: str) -> None:
        if line == "ready":
            self.ready = True
        elif line.startswith("fatal "):
            self.fatal = self.fatal or line.removeprefix("fatal ")
        elif total := COUNTED.fullmatch(line):
            self.counted[int(total[1])] = int(total[2])


def model_json(model: Model, logs: Sequence[ModelLog]) -> bytes:
    counted = [sum(log.counted[cpu] for log in logs) for cpu in range(len(model.cpus))]
    fields = {
        "faults": list(model.choices.faults),
        "noise": None if model.choices.noise is None else hex(model.choices.noise),
        "guest": model.choices.guest,
        "boots": len(logs),
        "instructions_counted": counted,
    }
    return (json.dumps(fields, indent=2) + "\n").encode()
