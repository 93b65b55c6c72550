"""usage: workload_index.py NASM OUT.json SOURCE.asm...

Cuts each function out of the workloads' sources, with its macros expanded, for the text report.
The JSON maps its name, and the name that a group's `workload=` has for it, to its file and lines.
"""

import json
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TypedDict

LONGEST_EXCERPT = 40
LONGEST_REPEATED_BLOCK = 16
FEWEST_REPEATS = 3

NAME = re.compile(r"(?<![\w.@$])[A-Za-z_.][\w.@]*")
LABEL = re.compile(rf"({NAME.pattern}):\s*(.*)")
CONSTANT = re.compile(r"^(\w+):? equ .*", re.MULTILINE)
FUNCTION = re.compile(r"\[global (\w+):function")
LEAVES = re.compile(r"(ret|jmp)\b[^$]*")
NEXT_FUNCTION = re.compile(r"align .*|\w+:")
GROUP_WORKLOAD = re.compile(r'\[(GROUP_\w+)\] = "?(\w+)')


class Excerpt(TypedDict):
    file: str
    lines: list[str]
    omitted: int  # lines after those


def _qualified(line: str, scope: str) -> str:
    return NAME.sub(lambda name: scope * bool(re.match(r"\.\w", name[0])) + name[0], line)


def _code(expanded: str) -> Iterator[str]:
    """Yields the lines of .text, with each label by itself and local ones by their full names."""
    in_text, scope = True, ""
    for raw in expanded.splitlines():
        line = " ".join(raw.split())
        if line.startswith("[section"):
            in_text = line.startswith("[section .text")
        if not in_text or not line or line[0] in "[%" or CONSTANT.match(line):
            continue
        if label := LABEL.fullmatch(line):
            scope = scope if line[0] == "." else label[1]
            yield _qualified(f"{label[1]}:", scope)
            line = label[2]
        if padding := re.fullmatch(r"times \(\(\((.+?)\) - \(\(\$-\$\$\).*\) (\w+)", line):
            line = f"align {padding[1]}, {padding[2]}".removesuffix(", nop")
        if line:
            yield _qualified(line, scope)


def _names_in(lines: list[str]) -> set[str]:
    return {name for line in set(lines) if line[-1] != ":" for name in NAME.findall(line)}


def _body(code: list[str], places: dict[str, int], name: str) -> list[str]:
    """It ends where control leaves, once every later label that it names has been passed."""
    end = furthest = places[name]
    for end in range(places[name], len(code)):
        furthest = max([furthest, *(places.get(each, 0) for each in _names_in([code[end]]))])
        # A handler may resume after UD2, so that ends the function only if another one follows.
        is_last = code[end] == "ud2" and NEXT_FUNCTION.fullmatch("".join(code[end + 1 : end + 2]))
        if end >= furthest and (is_last or LEAVES.fullmatch(code[end])):
            break
    body = code[places[name] : end + 1]
    used = _names_in(body) | {name}
    body = [line for line in body if line[-1] != ":" or line[:-1] in used]
    if any(line[-1] == ":" and not line.startswith((f"{name}.", "..@")) for line in body[1:]):
        return body
    return [re.sub(rf"\b{name}\.", ".", line) for line in body]


def _repeats(lines: list[str], start: int, size: int) -> int:
    block, count = lines[start : start + size], 1
    while lines[start + count * size : start + (count + 1) * size] == block:
        count += 1
    return count


def _folded(lines: list[str]) -> Iterator[str]:
    at = 0
    while at < len(lines):
        runs = ((size, _repeats(lines, at, size)) for size in range(1, LONGEST_REPEATED_BLOCK + 1))
        size, count = next((run for run in runs if run[1] >= FEWEST_REPEATS), (1, 1))
        block = [line if line[-1] == ":" else f"    {line}" for line in lines[at : at + size]]
        yield from [f"%rep {count}", *block, "%endrep"] if count > 1 else block
        at += size * count


def _definitions(lines: list[str], constants: dict[str, str]) -> list[str]:
    needed: list[str] = []
    while (more := [constants[n] for n in constants if n in _names_in(lines + needed)]) != needed:
        needed = more
    return needed


def excerpts(expanded: str, file: str) -> dict[str, Excerpt]:
    code = list(_code(expanded))
    places = {line[:-1]: at for at, line in enumerate(code) if line[-1] == ":"}
    constants = {each[1]: " ".join(each[0].split()) for each in CONSTANT.finditer(expanded)}
    found = {}
    for name in FUNCTION.findall(expanded):
        lines = list(_folded(_body(code, places, name)))
        shown = lines[:LONGEST_EXCERPT]
        found[name] = Excerpt(
            file=file, lines=_definitions(shown, constants) + shown, omitted=len(lines) - len(shown)
        )
    return found


def _group_table(path: str) -> dict[str, str]:
    return dict(GROUP_WORKLOAD.findall(Path(path).read_text(encoding="utf-8")))


def main() -> None:
    nasm, out, *sources = sys.argv[1:]
    index: dict[str, Excerpt] = {}
    for source in sources:
        command = [nasm, "-f", "elf64", "-I", "./", "-E", source]
        index |= excerpts(subprocess.check_output(command, text=True), source)
    words = _group_table("tests/user/group_words.c")
    for key, function in _group_table("tests/user/workload.c").items():
        index[words[key]] = index[function]
    Path(out).write_text(json.dumps(index), encoding="utf-8")


if __name__ == "__main__":
    main()
