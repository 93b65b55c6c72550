"""The serial console carries the whole report, on whichever port a headless machine has.

A lab has no screen and no keyboard. OVMF's own console is on COM1 and COM2, and not on COM3.
"""

import json
import struct

import pytest

from harness import pmucheck, program
from lab import Lab, new_stick
from pmucheck.loader import load, sources_in

FEW = "only=platform.nmi.self"
LABEL = "Räck ~4 'a' \"b\" @pmu `\\ 机架 🙂"
COM1, COM2, COM3 = 0x3F8, 0x2F8, 0x3E8
IN_MEMORY, IN_IO = 0, 1
SPARE_RAM = 0x6000000
LCR, LSR = 3, 5


def port_at(address):
    return ["-chardev", "stdio,id=log", "-device", f"isa-serial,chardev=log,iobase={address:#x}"]


def spcr(folder, space, address, *, stride=1):
    """Revision 2 of the table, after the header, which QEMU adds."""
    register = struct.pack("<BBBBQ", space, 8 * stride, 0, stride.bit_length(), address)
    body = bytes(4) + register + bytes(6) + bytes([7, 0, 1]) + bytes(19)
    (folder / "spcr").write_bytes(body)
    return ["-acpitable", f"sig=SPCR,rev=2,data={folder / 'spcr'}"]


def rebuilt(folder, boot):
    (folder / "serial.log").write_bytes(boot.raw)
    reading = load(folder / "serial.log")
    assert not reading.notes
    return reading.report


def assert_everything_came_once(folder, stick, boot):
    assert rebuilt(folder, boot) == stick.report()
    for piece in (b"Reading options from pmucheck.args", b"<{'run'", b"pmucheck: finished: "):
        assert boot.raw.count(piece) == 1


def test_the_log_of_an_ordinary_run_gives_its_report(boot):
    run = boot("--cpus", "5", only="platform.nmi.self,counter.instructions.exact", label=LABEL)
    done = pmucheck("report", "--format", "json", run.folder / "console.log")
    assert (done.returncode, done.stderr, json.loads(done.stdout)) == (0, "", run.report)
    assert [each.name for each in sources_in(run.folder)] == [run.folder]
    assert run.report["label"] == LABEL
    assert "cpu 4 * . 2 as cpu 0\n" in run.output
    assert "\n@pmu" not in run.output
    assert max(map(len, run.text("console.log").split("Starting the")[1].splitlines())) < 80


def test_spcr_leads_to_a_port_that_uefi_does_not_use(tmp_path):
    stick = new_stick(tmp_path / "stick.img", FEW)
    boot = Lab(stick, serial=port_at(COM3), arguments=spcr(tmp_path, IN_IO, COM3)).boot()
    assert b"BdsDxe" not in boot.raw
    assert_everything_came_once(tmp_path, stick, boot)


def test_the_second_port_is_not_doubled_when_uefi_uses_it(tmp_path):
    stick = new_stick(tmp_path / "stick.img", FEW)
    ports = ["-serial", "null", "-serial", "stdio"]
    boot = Lab(stick, serial=ports, arguments=spcr(tmp_path, IN_IO, COM2)).boot()
    assert b"BdsDxe" in boot.raw
    assert_everything_came_once(tmp_path, stick, boot)


def test_without_any_console_the_first_port_is_used(tmp_path):
    stick = new_stick(tmp_path / "stick.img", FEW, program=program("no_console"))
    assert_everything_came_once(tmp_path, stick, Lab(stick).boot())


@pytest.mark.parametrize("address", [COM3, None])
@pytest.mark.full
def test_a_port_that_never_answers_costs_one_warning(tmp_path, address):
    """Nothing decodes COM3, and the zeros of spare RAM are a UART that is never ready."""
    table = spcr(tmp_path, IN_IO, address) if address else spcr(tmp_path, IN_MEMORY, SPARE_RAM)
    stick = new_stick(tmp_path / "stick.img", FEW)
    boot = Lab(stick, arguments=table).boot()
    assert boot.text.count(f"serial port at {address or SPARE_RAM:#x} does not answer") == 1
    assert_everything_came_once(tmp_path, stick, boot)


@pytest.mark.full
@pytest.mark.parametrize(("value", "address"), [("com3,9600", COM3), ("COM1", COM1)])
def test_the_option_overrides_spcr(tmp_path, value, address):
    stick = new_stick(tmp_path / "stick.img", FEW, f"serial={value}")
    boot = Lab(stick, serial=port_at(address), arguments=spcr(tmp_path, IN_IO, COM2)).boot()
    assert_everything_came_once(tmp_path, stick, boot)


@pytest.mark.full
def test_off_leaves_the_port_alone(tmp_path):
    stick = new_stick(tmp_path / "stick.img", FEW, "serial=off")
    boot = Lab(stick, serial=port_at(COM3), arguments=spcr(tmp_path, IN_IO, COM3)).boot()
    assert (boot.raw, stick.report()["complete"]) == (b"", True)


@pytest.mark.full
@pytest.mark.parametrize("stride", [1, 4])
def test_a_memory_mapped_port_is_written_at_its_stride(tmp_path, stride):
    """QEMU's PC has no such UART. RAM that reads as ready keeps each register's last value."""
    ram = tmp_path / "ram"
    with ram.open("wb") as file:
        file.truncate(512 << 20)
        file.seek(SPARE_RAM + LSR * stride)
        file.write(b"\x60")
    backend = f"memory-backend-file,id=ram,size=512M,share=on,mem-path={ram}"
    arguments = ["-object", backend, "-machine", "memory-backend=ram"]
    arguments += spcr(tmp_path, IN_MEMORY, SPARE_RAM, stride=stride)
    stick = new_stick(tmp_path / "stick.img", FEW, program=program("no_console"))
    assert Lab(stick, arguments=arguments).boot().powered_off
    with ram.open("rb") as file:
        file.seek(SPARE_RAM)
        registers = file.read(8 * stride)[::stride]
    ram.unlink()
    assert (registers[0], registers[LCR]) == (ord("\n"), 3)


@pytest.mark.full
def test_a_read_only_stick_loses_nothing(tmp_path):
    stick = new_stick(tmp_path / "stick.img", "only=counter.instructions.exact", f"label={LABEL}")
    report = rebuilt(tmp_path, Lab(stick, read_only=True, profile="skylake", cpus=2).boot())
    assert Lab(stick, profile="skylake", cpus=2).boot().finished == "validated"
    saved = stick.report()
    assert report["results"][0].pop("microseconds") and saved["results"][0].pop("microseconds")
    for field in ("status", "label", "cpus", "results"):
        assert report[field] == saved[field]


@pytest.mark.full
def test_the_log_of_a_resumed_run_gives_its_report(boot):
    run = boot("--fault", "msr:0x3f1:reset", only="counter.instructions.exact,pebs.flags.cmask")
    reading = load(run.folder / "console.log")
    assert run.ids("crash") == {"pebs.flags.cmask"}
    assert reading.report == run.report
    assert "the run was resumed" in reading.notes[0]
    assert [each.name for each in sources_in(run.folder)] == [run.folder]
