"""What a console looks like on a terminal. boots/test_terminal.py has whole runs."""

import re
import sys

import pytest

from harness import ROOT
from pseudo_terminal import on_terminal

# Feeds a log in small pieces, as a serial port would.
PLAYER = """
import sys
from pmucheck import console, display

log, screen = open(sys.argv[1], "rb"), console.ScreenLines()
with display.for_boot(in_full=len(sys.argv) > 2) as shown:
    while chunk := log.read(7):
        for line in screen.feed(chunk):
            shown.show(line)
        shown.preview(screen.unfinished)
    for line in screen.flush():
        shown.show(line)
"""

# Lines that stay on the screen are marked with a plus.
CONSOLE = """\
+pmucheck 0.1.0
-[ 1/20] cpu 0 enum.quiet ........ pass
-[ 2/20] cpu 0 enum.asked ........ observed
-    answer:   none
+pmucheck: warning: the stick is full
-[ 3/20] cpu 0 enum.absent ....... skip
-    reason:   no LBR
+[ 4/20] cpu 0 counter.bad ....... fail
+    expected: 500 on pmc1
+[ 5/20] cpu 0 counter.known ..... erratum
+[ 6/20] cpu 0 counter.noisy ..... inconclusive
+[ 7/20] cpu 0 sched.group.1 ..... observed
+    measured: cycles 1200
-[ 8/20] cpu 0 sched.event.* ..so.
-[13/20] cpu 5 * .. 7 as cpu 0, 0:00:09 left
+[20/20] cpu 5 pmi.lost .......... crash
+
+======== FAILED =========
+Results  1 fail
+pmucheck: finished: failed
""".splitlines()
EVERYTHING = [line[1:] for line in CONSOLE]
REMARKABLE = [line[1:] for line in CONSOLE if line[0] == "+"]


@pytest.fixture
def play(tmp_path):
    def run(text, *arguments, **terminal):
        (tmp_path / "log").write_text(text, newline="\r\n")
        command = [sys.executable, "-B", "-c", PLAYER, tmp_path / "log", *arguments]
        session = on_terminal(*command, cwd=ROOT / "tools", **terminal)
        assert session.status == 0, session.written
        return session

    return run


def test_the_bar_advances_and_only_the_remarkable_stays(play):
    session = play("\n".join(EVERYTHING))
    assert session.screen() == [*REMARKABLE, ""]
    done = [int(number) for number in re.findall(r"\[[#-]{20}\] +(\d+)/20", session.written)]
    assert done == sorted(done)
    assert "[--------------------]  0/20 cpu 0 enum.quiet\r" in session.written
    assert "[###################-] 19/20 cpu 5 * 0:00:09 left\r" in session.written


@pytest.mark.parametrize("columns", [1, 12, 59, 60])
def test_a_narrow_terminal_keeps_no_piece_of_the_bar(play, columns):
    long_case = f"[ 1/20] cpu 0 enum.{'long' * 20} . pass\n"
    screen = play(long_case + "\n".join(EVERYTHING), columns=columns).screen()
    assert "".join(screen).replace(" ", "") == "".join(REMARKABLE).replace(" ", "")


@pytest.mark.parametrize(("arguments", "term"), [([], "dumb"), ([], ""), (["verbose"], "xterm")])
def test_without_the_bar_there_is_every_line_and_no_escape(play, arguments, term):
    session = play("\n".join(EVERYTHING), *arguments, term=term)
    assert session.written == "".join(f"{line}\r\n" for line in EVERYTHING)


def test_a_case_that_never_ends_is_left_on_the_screen(play):
    last = "[ 2/20] cpu 0 msr.hangs ......"
    assert play(f"{EVERYTHING[1]}\n{last} ").screen() == [last, ""]


@pytest.mark.parametrize("term", ["xterm", "dumb"])
def test_a_label_cannot_steer_the_terminal(play, term):
    session = play("Label    a\x1b]0;title\x07b\x1b[2Jc\x9b2Jd\u202ee\x08f\n", term=term)
    assert session.screen() == [r"Label    a]0;titlebc2Jd\u202eef", ""]
