"""`pmucheck image`: a stick or a CD, with the firmware and the files that it reads."""

from dataclasses import dataclass
from pathlib import Path

from . import events, iso, output, overwrite, stick, user_code
from .config import check_config
from .disk import BOOT_PROGRAM
from .files import companion, home
from .status import Trouble

INSTALLED_HOME = "lib/pmucheck"


@dataclass(frozen=True)
class Inputs:
    program: Path | None
    config: Path | None
    event_lists: Path | None

    def _firmware(self) -> Path:
        return self.program or companion("pmucheck.efi")

    def contents(self) -> dict[str, bytes]:
        """Returns the files, keyed by their paths on the volume."""
        files = {BOOT_PROGRAM: stick.read_efi_program(self._firmware())}
        if self.config:
            files[stick.CONFIG] = stick.read_config(self.config)
        if self.event_lists:
            files[stick.EVENTS] = events.build_table(self.event_lists)
        return files

    def paths(self) -> list[Path]:
        paths = [self._firmware(), *filter(None, [self.config])]
        if self.event_lists:
            paths += events.source_files(self.event_lists)
        return paths


def write(out: Path, inputs: Inputs, *, as_iso: bool, size: int | None, force: bool) -> None:
    contents = inputs.contents()
    if output.is_stream(out) or out.is_block_device():
        raise Trouble(f"{out} is not a regular file; write an image file, then copy it with dd")
    # `make` renews the template of a checkout this way.
    is_plain = inputs == Inputs(None, None, None) and not as_iso and size is None
    renews_template = is_plain and not home().match(INSTALLED_HOME)
    kind = "iso" if as_iso else "stick"
    code_files = user_code.files_of(inputs.config, contents.get(stick.CONFIG))
    if inputs.config:
        check_config(inputs.config, contents[stick.CONFIG], contents.get(stick.EVENTS))
    if code_table := user_code.build_table(code_files):
        contents[stick.CODE] = code_table
    paths = [*inputs.paths(), *code_files.values()]
    overwrite.check(out, kind, paths, force=force, renews_template=renews_template)
    with output.whole(out) as file:
        try:
            if as_iso:
                iso.build(file, contents)
            else:
                stick.build(file, contents, size or stick.DISK_SIZE)
        except Trouble as trouble:
            raise Trouble(f"cannot write {out}: {trouble}") from trouble
