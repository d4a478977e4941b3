"""What files have held: each content once, compressed, in chunks so that no file has to fit in memory."""

import os
import stat
import zlib
from collections.abc import Iterable, Iterator
from hashlib import sha256

from sereno.errors import SerenoError
from sereno.store.database import Store
from sereno.text.catalogue import changes as words

CHUNK = 1024 * 1024

_DIGEST_BYTES = 16
_CHUNK_BITS = 24  # a chunk's id is its content's id, and then its own number


class ContentLost(SerenoError):
    """It was left out of the store, or does not read back as it was saved."""


def chunks_of(path: str) -> Iterator[bytes]:
    """A symbolic link's content is the text of its target. Raises OSError."""
    if stat.S_ISLNK(os.lstat(path).st_mode):
        yield os.fsencode(os.readlink(path))
        return
    descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    try:
        while chunk := os.read(descriptor, CHUNK):
            yield chunk
    finally:
        os.close(descriptor)


def digest_of(chunks: Iterable[bytes]) -> bytes:
    digest = sha256()
    for chunk in chunks:
        digest.update(chunk)
    return digest.digest()[:_DIGEST_BYTES]


def stand_in_digest(inode: int, size: int, mtime: int) -> bytes:
    """For a file that is not read. A rename keeps it, and a write changes it."""
    return digest_of([f"unread {inode} {size} {mtime}".encode()])


def pack(chunk: bytes) -> bytes:
    """Most attachments are compressed already, and trying again would take ten times as long as storing them."""
    is_dense = len(chunk) > 65536 and len(zlib.compress(chunk[-8192:], 1)) > 8000
    return zlib.compress(chunk, 0 if is_dense else 4)


def find(store: Store, digest: bytes) -> tuple[int, bool] | None:
    """The content with this digest, and whether it is saved."""
    statement = "select id, stored is not null from contents where digest = ? order by stored is null limit 1"
    found: tuple[int, bool] | None = store.execute(statement, [digest]).fetchone()
    return found


def add(store: Store, digest: bytes, size: int, is_note: bool) -> int:
    """A content that is left out until it is filled."""
    row = store.execute("insert into contents (digest, size, is_note) values (?, ?, ?)", [digest, size, is_note])
    return row.lastrowid or 0


def fill(store: Store, content: int, digest: bytes, packed: Iterable[bytes]) -> None:
    stored = 0
    for number, data in enumerate(packed, content << _CHUNK_BITS):
        store.execute("insert into chunks values (?, ?)", [number, data])
        stored += len(data)
    store.execute("update contents set digest = ?, stored = ? where id = ?", [digest, stored, content])


def leave_out(store: Store, content: int) -> None:
    store.execute("delete from chunks where id >= ? and id < ?", _chunk_ids(content))
    store.execute("update contents set stored = null where id = ?", [content])


def drop_unused(store: Store) -> None:
    for (content,) in store.execute("select id from contents where files = 0 and steps = 0").fetchall():
        leave_out(store, content)
        store.execute("delete from contents where id = ?", [content])


def describe(store: Store, content: int) -> tuple[bytes, int, bool]:
    """Its digest, its size, and whether it is saved."""
    statement = "select digest, size, stored is not null from contents where id = ?"
    found: tuple[bytes, int, bool] = store.execute(statement, [content]).fetchone() or (b"", 0, False)
    return found


def read(store: Store, content: int) -> Iterator[bytes]:
    """Raises ContentLost, at the latest after its last chunk."""
    expected, _, is_saved = describe(store, content)
    digest = sha256()
    try:
        for (data,) in store.execute("select data from chunks where id >= ? and id < ?", _chunk_ids(content)):
            digest.update(chunk := zlib.decompress(data))
            yield chunk
    except zlib.error, TypeError:
        raise ContentLost(words.SAVED_COPY_DAMAGED) from None
    if not is_saved:
        raise ContentLost(words.WAS_NOT_SAVED)
    if digest.digest()[:_DIGEST_BYTES] != expected:
        raise ContentLost(words.SAVED_COPY_DAMAGED)


def read_small(store: Store, content: int, limit: int) -> bytes | None:
    """None if it is larger than `limit`, or lost."""
    try:
        return b"".join(read(store, content)) if describe(store, content)[1] <= limit else None
    except ContentLost:
        return None


def _chunk_ids(content: int) -> tuple[int, int]:
    return content << _CHUNK_BITS, (content + 1) << _CHUNK_BITS
