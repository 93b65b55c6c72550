"""A run's results survive a second run, a lost terminal, signals and a full disk."""

import json
import os
import pty
import signal
import subprocess
import time
from contextlib import contextmanager

import pytest

from harness import COMMAND, pmucheck
from small_disk import on_small_disk

PATIENCE = 120
LONG_RUN = ["run", "--cpus", "1"]
SHORT_RUN = ["run", "--cpu", "qemu"]
UNDER_WAY = "cpu 0 counter."


@contextmanager
def started(out, *launcher, arguments=LONG_RUN, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
    with subprocess.Popen([*launcher, COMMAND, *arguments, "--out", out], **options) as command:
        try:
            yield command
        finally:
            command.kill()


def wait_for(text, lines):
    assert any(text in line for line in lines)


def assert_kept(command, out):
    assert command.wait(PATIENCE) == 2
    report = json.loads((out / "report.json").read_text())
    assert report["results"] and not report["complete"]
    assert (out / "report.html").exists() and (out / "model.json").exists()


def test_a_second_run_is_refused_until_the_first_is_dead(tmp_path):
    with started(tmp_path) as first:
        wait_for("simulating", first.stdout)
        second = pmucheck(*SHORT_RUN, "--out", tmp_path)
        assert second.returncode == 2
        assert f"another run is writing to {tmp_path}" in second.stderr
        assert list(tmp_path.iterdir()) == [tmp_path / "console.log"]
    assert first.returncode == -signal.SIGKILL
    assert pmucheck(*SHORT_RUN, "--out", tmp_path).returncode == 3


def test_sighup_keeps_the_results_whatever_signals_follow(tmp_path):
    with started(tmp_path, start_new_session=True) as command:
        wait_for(UNDER_WAY, command.stdout)
        command.send_signal(signal.SIGHUP)
        deadline = time.monotonic() + PATIENCE
        while not (tmp_path / "report.html").exists() and time.monotonic() < deadline:
            time.sleep(0.002)
            if command.poll() is not None:
                break
            os.killpg(command.pid, signal.SIGINT)  # as Ctrl-C, which reaches mtools too
        assert_kept(command, tmp_path)
        assert "Traceback" not in command.stderr.read()


def test_a_closed_pipe_keeps_the_results_and_says_where(tmp_path):
    with started(tmp_path) as command:
        wait_for(UNDER_WAY, command.stdout)
        command.stdout.close()
        assert_kept(command, tmp_path)
        assert f"the results so far are in {tmp_path}" in command.stderr.read()


@pytest.mark.parametrize(
    "launcher",
    [["setsid", "--ctty"], pytest.param([], marks=pytest.mark.full)],
    ids=["with SIGHUP", "with EIO alone"],
)
def test_a_terminal_that_goes_away_keeps_the_results(tmp_path, launcher):
    ours, theirs = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    with started(tmp_path, *launcher, env={**os.environ, "TERM": "xterm"}, **streams) as command:
        os.close(theirs)
        with os.fdopen(ours) as terminal:
            wait_for(UNDER_WAY, terminal)
        assert_kept(command, tmp_path)


def test_nohup_lets_the_run_finish(tmp_path):
    with started(tmp_path, "nohup", arguments=SHORT_RUN) as command:
        wait_for("pmucheck", command.stdout)
        command.send_signal(signal.SIGHUP)
        command.communicate(timeout=PATIENCE)
    assert command.returncode == 3


def test_a_full_disk_is_named_and_the_results_go_elsewhere(tmp_path):
    (disk := tmp_path / "disk").mkdir()
    environment = {**os.environ, "TMPDIR": str(tmp_path)}
    done = on_small_disk(disk, 4096, *SHORT_RUN, "--out", "disk", env=environment)
    assert done.returncode == 2
    for name in ("console.log", "report.json"):
        assert f"cannot write disk/{name}: No space left on device" in done.stderr
    (refuge,) = tmp_path.glob("pmucheck-results-*")
    assert str(refuge) in done.stderr
    assert json.loads((refuge / "report.json").read_text())["complete"]
    assert list(disk.iterdir()) == [disk / "console.log"]


def test_no_file_of_a_run_passes_for_an_output(boot, tmp_path):
    run = boot("--cpu", "qemu")
    for path in run.folder.iterdir():
        (copy := tmp_path / "copy").write_bytes(path.read_bytes())
        done = pmucheck("report", "--force", "-o", copy, run.folder)
        assert "holds a run's results" in done.stderr, path
        assert copy.read_bytes() == path.read_bytes()
