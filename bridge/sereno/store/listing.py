"""One folder of the vault, as its files' statuses. Two listings with the same bytes mean that nothing has changed."""

import os
import stat
from operator import attrgetter
from typing import NamedTuple

import msgspec
from msgspec import Struct

from sereno.config.policy import INSTRUCTION_FILES, is_protected
from sereno.store.database import StoreDamaged
from sereno.system import disk
from sereno.text.catalogue import changes as words


class Status(NamedTuple):
    mode: int
    inode: int
    size: int
    mtime: int
    ctime: int  # 0 for a file that must be read again

    @property
    def identity(self) -> tuple[int, int, int]:
        """What a rename keeps, and a write changes."""
        return self.inode, self.size, self.mtime


Files = dict[str, tuple[int, int, int, int, int]]  # by name; plain tuples, since there may be very many

_STATUS = attrgetter("st_mode", "st_ino", "st_size", "st_mtime_ns", "st_ctime_ns")
_DECODER = msgspec.msgpack.Decoder(tuple[bytes, list[tuple[int, int, int, int, int]]])
_INITIALS = ".~" + "".join(name[0] + name[0].lower() for name in INSTRUCTION_FILES)
_DATALESS = 0x40000000  # on macOS: iCloud has evicted it


class Listing(Struct, frozen=True):
    files: Files
    folders: list[str]
    protected: list[str]  # the dot-paths, which are not saved, and the instruction files


def read(folder: str) -> Listing:
    """It follows no link. Raises OSError."""
    files, folders, protected = {}, [], []
    with (
        disk.opened(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW) as descriptor,
        os.scandir(descriptor) as found,
    ):
        for entry in found:
            name = entry.name
            if name[0] in _INITIALS:  # asking about every name would add a fifth to the time
                protected += [name] if is_protected(name) else []
                if name.startswith(disk.HIDDEN):
                    continue
            if entry.is_dir(follow_symlinks=False):
                folders.append(name)
                continue
            try:
                files[name] = _STATUS(entry.stat(follow_symlinks=False))
            except FileNotFoundError:
                continue
    return Listing(files, folders, protected)


def encode(files: Files) -> bytes:
    return msgspec.msgpack.encode((os.fsencode("/".join(files)), list(files.values())))


def decode(listing: bytes, contents: bytes) -> tuple[Files, dict[str, int]]:
    """The statuses, and the content of each file."""
    try:
        joined, statuses = _DECODER.decode(listing)
        names = os.fsdecode(joined).split("/") if joined else []
        ids = msgspec.msgpack.decode(contents, type=list[int])
        return dict(zip(names, statuses, strict=True)), dict(zip(names, ids, strict=True))
    except msgspec.DecodeError, ValueError, TypeError:
        raise StoreDamaged(words.STORE_DAMAGED) from None


def is_on_disk(path: str, status: Status) -> bool:
    """Whether reading it is safe: a pipe could hang, and an evicted file would be downloaded."""
    is_file = stat.S_ISREG(status.mode) or stat.S_ISLNK(status.mode)
    return is_file and not getattr(os.lstat(path), "st_flags", 0) & _DATALESS
