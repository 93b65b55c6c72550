"""The documented goals, in a Debian that has only make. `-k trixie` tries one release."""

import os
import platform
import shutil
import subprocess

import pytest

from harness import ROOT

SCRIPTS = ROOT / "selftest/linux"
SHORT_RUN = "pmucheck run --cpus 1 --set only=counter.branches.exact"
# Each goal needs more packages than those before it, so none leans on another's. FULL does not
# reach that `make test`, which therefore leaves this file out.
EVERY_GOAL = [
    "make install",
    "make deb",
    "make run",
    f"/usr/local/bin/{SHORT_RUN}",
    "make uninstall",
    "apt-get install -y --no-install-recommends ./build/pmucheck_*.deb",
    f"/usr/bin/{SHORT_RUN}",
    "make test",
]
COMMANDS = {"bookworm": EVERY_GOAL, "trixie": EVERY_GOAL, "sid": ["make run"]}

pytestmark = pytest.mark.full


def copy_tracked_files(folder):
    for name in subprocess.check_output(["git", "ls-files", "-z"], cwd=ROOT, text=True).split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)


def script(name, *arguments):
    subprocess.run(["sh", SCRIPTS / name, *arguments], stdin=subprocess.DEVNULL, check=True)


@pytest.fixture
def root(tmp_path):
    if os.geteuid() != 0:
        pytest.skip("debootstrap and chroot need root")
    if platform.freedesktop_os_release()["ID"] != "debian":
        pytest.skip("needs a Debian machine, for its mirror and keys")
    if not (ROOT / ".git").exists():
        pytest.skip("needs a git checkout")
    folder = tmp_path / "root"
    folder.mkdir()
    yield folder
    shutil.rmtree(folder)  # gigabytes, which pytest would keep


@pytest.mark.parametrize("release", COMMANDS)
def test_the_goals_work_on_a_clean_system(root, release):
    script("bootstrap_root.sh", release, root)
    copy_tracked_files(root / "pmucheck")
    for command in COMMANDS[release]:
        script("enter_root.sh", root, "sh", "-c", command)
