"""From the user's source to the table on the stick."""

import re

import pytest

from harness import BUILD, pmucheck
from pmucheck import stick, user_code
from pmucheck.assembler import CODE_LIMIT, assemble
from pmucheck.disk import Volume
from pmucheck.status import Trouble

SOURCE = "nop ; café\n  mov rax, [rsi]\n"
BYTES = bytes.fromhex("90488b06")


@pytest.fixture
def saved(tmp_path):
    def save(content, name="mine.asm"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.mark.parametrize(
    "content",
    [
        SOURCE.encode("utf-8-sig"),
        SOURCE.replace("\n", "\r\n").encode("utf-16"),
        SOURCE.replace("\n", "\r").encode("latin-1"),
        SOURCE.replace(" ", "\u00a0").rstrip(),
        SOURCE.upper() + "\x1a",
    ],
)
def test_a_source_as_editors_save_it_gives_the_same_code(saved, content):
    code = assemble(saved(content))
    assert code.content == BYTES
    assert [(each["line"], each["offsets"]) for each in code.lines] == [(1, [0]), (2, [1])]


def test_a_label_on_a_line_of_its_own_is_listed(saved):
    lines = [".top: ; again", "jnz .out", "%if 0", ".never:", "%endif", "jmp .top", ".out:"]
    code = assemble(saved("\n".join(lines)))
    assert [(each["line"], each["size"], each["offsets"]) for each in code.lines] == [
        (1, 0, [0]),
        (2, 2, [0]),
        (6, 2, [2]),
        (7, 0, [4]),
    ]


def test_every_byte_belongs_to_the_line_that_brought_it_in(saved):
    saved("%macro twice 1\n  inc %1\n  dec %1\n%endmacro\n\n\n\n\n  pause\n", "more.inc")
    lines = ['%include "more.inc"', "twice ecx", "%rep 3", "  nop", "%endrep", "times 20 cld"]
    lines += ["align 16", "mov rax, 0x1122334455667788", "db 'more than nine bytes of text'", "ret"]
    code = assemble(saved("\n".join(lines)))
    assert code.alignment == 16
    assert [(each["line"], each["size"], each["offsets"]) for each in code.lines] == [
        (1, 2, [0]),
        (2, 2, [2]),
        (2, 2, [4]),
        (4, 1, [6, 7, 8]),
        (6, 20, [9]),
        (7, 3, [29]),
        (8, 10, [32]),
        (9, 28, [42]),
        (10, 1, [70]),
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("nop\nmov rax\n", "mine.asm:2: error: invalid combination"),
        ("nop\n\nnopp\n", "mine.asm:3: error: label alone"),
        ("top: nop\nmov rax, top\n", "mine.asm:2: this takes a label's absolute address"),
        ("nop\nsection .data\ndq 1\n", "several sections"),
        ("; nothing\n", "has no instruction"),
        (f"times {CODE_LIMIT + 1} nop", f"gives {CODE_LIMIT + 1} bytes of code"),
        ("%rep 1000000\n%rep 1000000\nnop\n%endrep\n%endrep", "does not assemble"),
        (BYTES + b"\0", "name it .bin"),
    ],
)
def test_a_mistake_is_named_with_its_line(saved, content, message):
    with pytest.raises(Trouble, match=message):
        assemble(saved(content))


def test_code_at_the_limit_is_taken_and_a_warning_is_shown(saved, capsys):
    assert len(assemble(saved(f"db 256\ntimes {CODE_LIMIT - 1} nop")).content) == CODE_LIMIT
    assert "mine.asm:1: warning: byte data exceeds bounds" in capsys.readouterr().err


def test_an_instruction_that_a_semicolon_hides_gets_a_warning(saved, capsys):
    assemble(saved("; add rax, rbx\nnop ; load it, and wait\nADD RAX, RBX; ADD RBX, RAX"))
    assert re.findall(r":(\d): warning: what follows", capsys.readouterr().err) == ["3"]


def test_a_path_goes_by_the_config_or_by_the_working_folder(saved, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(user_code, "companion", BUILD.joinpath)
    config = saved("group = cycles workload='sub\\a b.asm' setup=b.bin # c.asm", "lab/x.cfg")
    files = user_code.files_of(config, config.read_bytes(), ["group=cycles workload=c.bin"])
    assert [path.resolve() for path in files.values()] == [
        tmp_path / "lab/sub/a b.asm",
        tmp_path / "lab/b.bin",
        tmp_path / "c.bin",
    ]
    with pytest.raises(Trouble, match=r"write \./b\.bin there"):
        user_code.files_of(config, config.read_bytes(), ["group=cycles workload=b.bin"])


def test_image_puts_the_code_on_the_stick_or_writes_nothing(saved, tmp_path):
    config, image = saved("group = cycles workload=mine.asm", "x.cfg"), tmp_path / "x.img"
    for content, message in [(None, "cannot read the source file"), ("foo bar", "mine.asm:1:")]:
        if content:
            saved(content)
        done = pmucheck("image", "--config", config, image)
        assert (done.returncode, image.exists()) == (2, False)
        assert message in done.stderr
    source = saved(SOURCE)
    assert pmucheck("image", "--config", config, image).returncode == 0
    with image.open("rb") as file:
        assert b"mine.asm" + BYTES in Volume(file, stick.PARTITION_START).read(stick.CODE)
    assert pmucheck("image", "--config", config, "--force", source).returncode == 2
    assert source.read_text() == SOURCE
