"""A disk that fills up, in a mount namespace that nothing else sees."""

import subprocess

import pytest

from harness import COMMAND, pmucheck

PRIVATELY = ["unshare", "--map-root-user", "--mount"]
SCRIPT = """
mount -t tmpfs -o size="$1" small "$PWD/$2" && cp -a "$2.before/." "$2" || exit 99
folder=$2
shift 2
"$@"
status=$?
cp -a "$folder" "$folder.after"
exit $status
"""


def on_small_disk(folder, size, *arguments, **options):
    """Runs the command beside `folder`, which holds `size` bytes for that long."""
    if subprocess.run([*PRIVATELY, "true"], check=False).returncode:
        pytest.skip("needs a mount namespace")
    folder.rename(folder.with_suffix(".before"))
    folder.mkdir()
    words = [*PRIVATELY[1:], "sh", "-c", SCRIPT, "sh", str(size), folder.name, COMMAND, *arguments]
    done = pmucheck(*words, command=PRIVATELY[0], cwd=folder.parent, **options)
    folder.with_suffix(".after").replace(folder)
    return done
