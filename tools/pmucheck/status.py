"""How the command ends."""

from enum import IntEnum


class Status(IntEnum):
    OK = 0
    FAILED = 1
    TROUBLE = 2
    NOTHING_VALIDATED = 3
    PARTIAL = 4


class Trouble(Exception):
    """Something that the user can put right. The message names the cause."""
