"""A note's file, read as text within its limit."""

import os
import stat

from sereno.errors import Flaw, Flawed, cause_of
from sereno.text.catalogue import flaws

MAX_BYTES = 1024 * 1024  # of a card's instructions, a profile or a contract
MAX_BLANK = 4096  # a larger file is taken to hold something
MAX_CARD_BYTES = 2 * MAX_BYTES  # with its header and its log, which Sereno adds to
MAX_NOTE_BYTES = 16 * MAX_BYTES  # any other note. A larger one counts as an attachment.


def read_bytes(path: str, limit: int = MAX_CARD_BYTES) -> tuple[bytes, os.stat_result]:
    """At most one byte past the limit, and never through a link, which could lead out of the vault."""
    if not stat.S_ISREG(os.lstat(path).st_mode):
        raise Flawed(0, flaws.NOT_A_FILE)
    with open(path, "rb") as file:
        status = os.fstat(file.fileno())
        return file.read(min(status.st_size, limit) + 1), status


def decode(data: bytes, limit: int = MAX_CARD_BYTES) -> str:
    if len(data) > limit:
        raise Flawed(0, flaws.TOO_LARGE)
    try:
        if b"\0" not in data:
            return data.decode()
        position = data.index(b"\0")
    except UnicodeDecodeError as error:
        position = error.start
    raise Flawed(data.count(b"\n", 0, position) + 1, flaws.NOT_UTF8)


def losslessly_decoded(data: bytes) -> str:
    """Whatever it holds, `losslessly_encoded` gives the same bytes back."""
    return data.decode(errors="surrogateescape")


def losslessly_encoded(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def read_text(path: str, limit: int = MAX_CARD_BYTES) -> str:
    return decode(read_bytes(path)[0], limit)


def unreadable(error: OSError | Flawed) -> Flaw:
    return error.flaw if isinstance(error, Flawed) else Flaw(0, flaws.UNREADABLE(cause=cause_of(error)))


def is_blank(data: bytes) -> bool:
    return not data.removeprefix(b"\xef\xbb\xbf").strip()
