"""The firmware's PE file as pefile reads it, beside the ELF file as readelf does."""

import re
import shutil
import struct
import subprocess

import pefile
import pytest

from harness import BUILD, ROOT
from pmucheck import __version__

PAGE = 4096
R_X86_64_RELATIVE = 8
# The linker insists on these, and relative relocations do not use them.
LINKER_TABLES = {".dynsym", ".dynstr", ".hash"}


@pytest.fixture(scope="module")
def image():
    return pefile.PE(data=(BUILD / "pmucheck.efi").read_bytes())


@pytest.fixture(scope="module")
def sections(image):
    return {section.Name.rstrip(b"\0").decode(): section for section in image.sections}


def readelf(option):
    command = ["readelf", "--wide", option, BUILD / "pmucheck.so"]
    return subprocess.check_output(command, text=True)


def extent(section):
    return range(section.VirtualAddress, section.VirtualAddress + section.Misc_VirtualSize)


def test_the_header_is_that_of_an_nx_compatible_application(image, sections):
    header = image.OPTIONAL_HEADER
    assert header.Subsystem == pefile.SUBSYSTEM_TYPE["IMAGE_SUBSYSTEM_EFI_APPLICATION"]
    assert header.IMAGE_DLLCHARACTERISTICS_NX_COMPAT
    assert not image.FILE_HEADER.IMAGE_FILE_RELOCS_STRIPPED
    assert header.AddressOfEntryPoint in extent(sections[".text"])
    assert image.verify_checksum()


def test_sections_fill_whole_pages_of_the_image_and_all_of_the_file(image):
    header = image.OPTIONAL_HEADER
    assert header.SectionAlignment == PAGE
    address, offset = PAGE, header.SizeOfHeaders
    for section in image.sections:
        assert (section.VirtualAddress, section.PointerToRawData) == (address, offset)
        assert section.SizeOfRawData >= section.Misc_VirtualSize > 0
        address += -(-section.Misc_VirtualSize // PAGE) * PAGE
        offset += section.SizeOfRawData
    assert (address, offset) == (header.SizeOfImage, len(image.__data__))


def test_only_text_is_executable_and_it_is_not_writable(sections):
    assert [name for name, each in sections.items() if each.IMAGE_SCN_MEM_EXECUTE] == [".text"]
    assert not sections[".text"].IMAGE_SCN_MEM_WRITE


def test_all_that_was_linked_is_in_the_image(image, sections):
    row = r"\] (\.\S+) +\S+ +(\w{16}) \w+ (\w+) \w\w +W?A"
    linked = {
        name: range(int(start, 16), int(start, 16) + int(size, 16))
        for name, start, size in re.findall(row, readelf("--sections"))
        if name not in LINKER_TABLES
    }
    assert linked == {name: extent(section) for name, section in sections.items()}
    symbols = re.findall(r": (\w{16}) +(\w+) (?:FUNC|OBJECT) .* \d+ (\S+)", readelf("--syms"))
    assert "efi_main" in {name for *_, name in symbols}
    for start, size, name in symbols:
        assert int(start, 16) + int(size, 0) <= image.OPTIONAL_HEADER.SizeOfImage, name


def test_relocations_patch_writable_data_and_point_into_the_image(image, sections):
    """The start-up code applies .rela after the platform firmware has protected the sections."""
    entries = list(struct.iter_unpack("<QQq", sections[".rela"].get_data(ignore_padding=True)))
    assert entries
    assert sections[".data"].IMAGE_SCN_MEM_WRITE
    for place, kind, target in entries:
        assert kind == R_X86_64_RELATIVE
        assert place in extent(sections[".data"])[:-7]
        assert 0 <= target <= image.OPTIONAL_HEADER.SizeOfImage
    (block,) = image.DIRECTORY_ENTRY_BASERELOC
    assert block.struct.VirtualAddress < image.OPTIONAL_HEADER.SizeOfImage
    assert {entry.type for entry in block.entries} == {0}  # padding: the loader patches nothing


def test_gnu_efis_headers_are_all_that_a_program_needs_in_fedoras_layout_too(tmp_path):
    """Fedora has no start-up object in /usr/lib, and has named the x86_64 folder x64."""
    headers = shutil.copytree("/usr/include/efi", tmp_path / "include")
    (headers / "x86_64").rename(headers / "x64")
    (headers / "efi.h").write_text((headers / "efi.h").read_text().replace('"x86_64/', '"'))
    linked = tmp_path / "selftest/boots/programs/give_up.so"
    command = ["make", f"BUILD={tmp_path}", f"EFI_INCLUDE={headers}", "EFI_LD=ld --trace", linked]
    inputs = subprocess.check_output(command, cwd=ROOT, text=True).split()
    objects = [name for name in inputs if name.endswith((".o", ".a"))]
    assert objects
    assert [name for name in objects if not name.startswith(str(tmp_path))] == []


def test_sbat_is_exact_and_unpadded(sections):
    assert sections[".sbat"].get_data(ignore_padding=True).decode() == (
        "sbat,1,SBAT Version,sbat,1,https://github.com/rhboot/shim/blob/main/SBAT.md\n"
        f"pmucheck,1,pmucheck,pmucheck,{__version__},none\n"
    )
