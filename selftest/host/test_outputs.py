"""What `image` and `report` may replace, and that they write it whole or not at all."""

import filecmp
import json
import os
import resource
import shutil
import stat
import subprocess
from pathlib import Path

import pytest

import made_up
from harness import BUILD, COMMAND, ROOT, pmucheck
from lab import new_stick, small_volume
from pmucheck.report import FORMATS
from small_checkout import write_checkout
from small_disk import on_small_disk

SAVED = ROOT / "selftest/host/saved/0.1.0"
JOURNAL = ROOT / "selftest/fixtures/journal-1"
JSON, LOG = ((SAVED / name).read_bytes() for name in ("report.json", "console.log"))

# The arguments that come before the output's name.
WRITERS = {
    **{
        form: ["report", "--format", form, SAVED, "-o"] for form in FORMATS if form != "constraints"
    },
    "fleet": ["report", SAVED, SAVED / "console.log", "-o"],
    "stick": ["image"],
    "iso": ["image", "--iso"],
}


def write(writer, out, *more, **options):
    return pmucheck(*WRITERS[writer], out, *more, **options)


def assert_refused(cause, out, *arguments, **options):
    def state():
        return out.stat().st_ino, out.stat().st_mtime_ns, sorted(out.parent.iterdir())

    before = state()
    done = pmucheck(*arguments, **options)
    assert state() == before
    assert done.returncode == 2
    assert cause in done.stderr


def assert_never_replaced(out, writers=("json", "stick")):
    assert_refused("holds a run's results", out, *WRITERS[writers[0]], out)
    for writer in writers:
        assert_refused("holds a run's results", out, *WRITERS[writer], out, "--force")


@pytest.mark.parametrize("writer", WRITERS)
def test_a_users_file_is_replaced_only_by_force(tmp_path, writer):
    out = tmp_path / "lab.cfg"
    out.write_text("only=lbr.*\n")
    assert_refused("add --force", out, *WRITERS[writer], out)
    assert write(writer, out, "--force").returncode == 0
    assert out.stat().st_size > 500


@pytest.mark.parametrize("writer", WRITERS)
def test_an_empty_file_and_an_earlier_output_are_replaced(tmp_path, writer):
    out = tmp_path / "out"
    out.touch()
    for _ in range(2):
        earlier = out.stat().st_ino
        assert write(writer, out).returncode == 0
        assert out.stat().st_ino != earlier


def test_an_output_of_another_kind_takes_force(tmp_path):
    out = tmp_path / "out"
    assert write("html", out).returncode == 0
    for writer in ("json", "junit", "ocp", "iso", "stick", "fleet"):
        assert_refused("add --force", out, *WRITERS[writer], out)
        assert write(writer, out, "--force").returncode == 0


def test_a_glob_after_the_option_loses_no_report(tmp_path):
    reports = [made_up.saved(made_up.report(), tmp_path / f"{name}.json") for name in "abc"]
    assert_refused("holds a run's results", reports[0], "report", "-o", *reports)


@pytest.mark.parametrize("pattern", ["{}.json", "{}/report.json"])
def test_a_glob_loses_no_rebuilt_report_either(tmp_path, pattern):
    first, second = (tmp_path / pattern.format(name) for name in "ab")
    for path in (first, second):
        path.parent.mkdir(exist_ok=True)
    assert write("json", first).returncode == 0
    arguments = ["report", "--format", "json", "-o", first, made_up.saved(made_up.report(), second)]
    assert_refused("another run's report", first, *arguments)
    assert pmucheck(*arguments, "--force").returncode == 0
    assert pmucheck(*arguments).returncode == 0


RESULTS = {
    "report": JSON,
    "report in utf-16": JSON.decode().encode("utf-16"),
    "report cut off": JSON[:-40],
    "report with sorted keys": json.dumps(json.loads(JSON), sort_keys=True).encode(),
    "page": (BUILD / "viewer.html").read_bytes() + JSON + b"</script>\n",
    "log": LOG,
    "log among other output": b"noise\n" * 9999 + LOG + b"noise\n" * 9999,
    "journal": (JOURNAL / "journal-001.txt").read_bytes(),
    "inventory": (JOURNAL / "inventory.json").read_bytes(),
}


@pytest.mark.parametrize("name", RESULTS)
def test_a_runs_file_is_never_replaced_whatever_its_name(tmp_path, name):
    (tmp_path / "out").write_bytes(RESULTS[name])
    assert_never_replaced(tmp_path / "out")


def test_the_report_that_was_made_for_an_unfinished_run_is_kept(tmp_path):
    shutil.copy(JOURNAL / "inventory.json", tmp_path)
    for form in ("json", "html"):
        out = tmp_path / f"report.{form}"
        out.write_text(pmucheck("report", "--format", form, JOURNAL).stdout)
        assert_never_replaced(out, [form])


@pytest.mark.parametrize("make", [new_stick, small_volume])
def test_an_image_that_holds_a_run_is_never_replaced(tmp_path, make):
    disk = make(tmp_path / "stick.img")
    disk.mtool("mmd", "::pmucheck", "::pmucheck/run-0001")
    disk.write("pmucheck/run-0001/report.json", JSON)
    assert_never_replaced(disk.path)


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_force_spares_every_input(tmp_path, link):
    lists = write_checkout(tmp_path / "perfmon")
    config, program = tmp_path / "lab.cfg", tmp_path / "signed.efi"
    config.write_text("only=lbr.*\n")
    shutil.copy(BUILD / "pmucheck.efi", program)
    image = ["image", "--force", "--config", config, "--boot", program, "--events", lists]
    for number, path in enumerate([config, program, lists / "mapfile.csv", *lists.rglob("*.json")]):
        link(path, out := tmp_path / f"link{number}")
        assert_refused("would overwrite the input", out, *image, out)
    earlier = tmp_path / "earlier.json"
    assert write("json", earlier).returncode == 0
    link(earlier, out := tmp_path / "link")
    report = ["report", "--force", "--format", "json", "-o", out, earlier]
    assert_refused("would overwrite the input", out, *report)


@pytest.mark.parametrize("home", ["build", "lib/pmucheck"])
def test_only_make_renews_the_template(tmp_path, home):
    home = tmp_path / home
    home.mkdir(parents=True)
    names = ("pmucheck", "pmucheck.efi", "pmucheck.img")
    subprocess.run(["cp", *(BUILD / name for name in names), home], check=True)
    command, template = home / "pmucheck", home / "pmucheck.img"
    (link := tmp_path / "link").symlink_to(template)
    for writer in (["image", "--boot", BUILD / "pmusim.efi"], WRITERS["iso"], WRITERS["html"]):
        assert_refused("is the template", template, *writer, link, "--force", command=command)
    done = pmucheck("image", template, command=command)
    assert done.returncode == (0 if home.name == "build" else 2)
    assert filecmp.cmp(template, BUILD / "pmucheck.img", shallow=False)


def test_a_link_and_the_permissions_stay(tmp_path):
    out, link = tmp_path / "out", tmp_path / "link"
    link.symlink_to(out)
    assert write("fleet", link, umask=0o022).returncode == 0
    assert stat.S_IMODE(out.stat().st_mode) == 0o644
    out.chmod(0o600)
    assert write("html", link).returncode == 0
    assert (link.is_symlink(), stat.S_IMODE(out.stat().st_mode)) == (True, 0o600)
    assert out.read_text() == pmucheck("report", SAVED).stdout
    out.chmod(0o444)
    assert_refused("write-protected", out, *WRITERS["html"], link)


def test_a_stream_gets_the_output_and_stays_what_it_is(tmp_path):
    expected = pmucheck("report", "--format", "junit", SAVED).stdout
    assert write("junit", "/dev/stdout").stdout == expected
    os.mkfifo(fifo := tmp_path / "fifo")
    with os.fdopen(os.open(fifo, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        assert write("junit", fifo).returncode == 0
        assert reader.read() == expected
    assert fifo.is_fifo()


def test_dev_stdout_adds_to_a_file_that_the_shell_appends_to(tmp_path):
    out = tmp_path / "all.jsonl"
    for _ in range(2):
        with out.open("a") as file:
            subprocess.run([COMMAND, *WRITERS["ocp"], "/dev/stdout"], stdout=file, check=True)
    assert out.read_text() == 2 * pmucheck("report", "--format", "ocp", SAVED).stdout


@pytest.mark.parametrize("writer", ["html", "stick", "iso"])
def test_a_file_that_may_not_grow_is_named_and_the_old_one_kept(tmp_path, writer):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    out = tmp_path / "out"
    assert write(writer, out).returncode == 0
    assert_refused(f"cannot write {out}: ", out, *WRITERS[writer], out, preexec_fn=limit)


@pytest.mark.parametrize("writer", ["html", "stick", "iso"])
@pytest.mark.parametrize(
    "share_that_fits", [0.5, *(pytest.param(each, marks=pytest.mark.full) for each in (0.01, 0.95))]
)
def test_a_full_disk_is_named_and_the_old_file_kept(tmp_path, writer, share_that_fits):
    (disk := tmp_path / "disk").mkdir()
    old = tmp_path / "old"
    assert write(writer, old).returncode == 0
    subprocess.run(["cp", "--sparse=always", old, disk / "out"], check=True)
    taken, needed = (path.stat().st_blocks * 512 for path in (disk / "out", old))
    done = on_small_disk(disk, taken + int(needed * share_that_fits), *WRITERS[writer], "disk/out")
    assert filecmp.cmp(disk / "out", old, shallow=False)
    assert (done.returncode, list(disk.iterdir())) == (2, [disk / "out"])
    assert "cannot write disk/out: " in done.stderr


@pytest.mark.parametrize("arguments", [WRITERS["junit"][:-1], ["list", "cpus"]])
def test_a_full_standard_output_is_status_2(arguments):
    with Path("/dev/full").open("w") as full:
        done = subprocess.run([COMMAND, *arguments], stdout=full, stderr=full, check=False)
    assert done.returncode == 2
