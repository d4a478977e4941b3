"""Files and folders: safe moves and swaps, locks, listing, and polling until a condition holds."""

import errno
import fcntl
import os
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib import import_module

lazy from sereno.system.libc import last_error, libc

SYNC_DRAFT = "~syncthing~"
HIDDEN = (".", SYNC_DRAFT)  # how the names begin that are no part of the vault
# With ".tmp" after it, a name that Syncthing, Dropbox, Nextcloud and iCloud all leave alone.
SCRATCH = f"{SYNC_DRAFT}sereno"

_HERE = -2 if sys.platform == "darwin" else -100  # AT_FDCWD
_leases: dict[int, bool] = {}  # by device
_UNSUPPORTED = (errno.EINVAL, errno.ENOSYS, errno.ENOTSUP)


def _rename(source: str, target: str, *, swap: bool, folders: tuple[int, int] = (_HERE, _HERE)) -> bool:
    """False where the file system refuses the flag, as some network and FUSE mounts do."""
    old, new = os.fsencode(source), os.fsencode(target)
    if sys.platform == "darwin":
        failed = libc.renameatx_np(folders[0], old, folders[1], new, 2 if swap else 4)  # RENAME_SWAP, RENAME_EXCL
    elif not hasattr(libc, "renameat2"):
        return False
    else:
        failed = libc.renameat2(folders[0], old, folders[1], new, 2 if swap else 1)  # RENAME_EXCHANGE, RENAME_NOREPLACE
    code = last_error()
    if failed and code not in _UNSUPPORTED:
        raise OSError(code, os.strerror(code), target)
    return not failed


def prepare_to_swap() -> None:
    """Load the C library now, and not in the instant between checking a file and swapping it."""
    import_module("sereno.system.libc")


def move(source: str, target: str) -> None:
    """Rename, or raise FileExistsError. Without the flag, only the board's lock keeps racers apart."""
    if not _rename(source, target, swap=False):
        if os.path.lexists(target):
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), target)
        os.rename(source, target)


def move_within(root: str, source: str, target: str) -> None:
    """As `move`, for paths from `root`. It makes the target's folders, and no symbolic link can lead it elsewhere."""
    (old_folder, _, old), (new_folder, _, new) = source.rpartition("/"), target.rpartition("/")
    with entered(root, old_folder) as here, entered(root, new_folder, make=True) as there:
        taken = None
        with suppress(FileNotFoundError):
            taken = os.lstat(new, dir_fd=there)
        # Where letter case does not count, a change of it finds its own name taken.
        is_itself = taken and source.casefold() == target.casefold() and new not in os.listdir(there)
        if taken and not is_itself:
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), target)
        if is_itself or not _rename(old, new, swap=False, folders=(here, there)):
            os.rename(old, new, src_dir_fd=here, dst_dir_fd=there)


@contextmanager
def entered(root: str, folder: str, *, make: bool = False) -> Iterator[int]:
    """A folder's descriptor. Raises NotADirectoryError if a file or a symbolic link is on the way from `root`."""
    descriptor = os.open(root, os.O_RDONLY | os.O_DIRECTORY)
    try:
        for name in filter(None, folder.split("/")):
            if make:
                with suppress(FileExistsError):
                    os.mkdir(name, dir_fd=descriptor)
            inner = os.open(name, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=descriptor)
            os.close(descriptor)
            descriptor = inner
        yield descriptor
    finally:
        os.close(descriptor)


def exchange(spare: str, target: str, aside: str) -> None:
    """Swap two files. Without the flag the target is at `aside` for an instant, and a kill would leave it there."""
    if not _rename(spare, target, swap=True):
        move(target, aside)
        move(spare, target)
        os.rename(aside, spare)


def sync(path: str) -> None:
    try:
        with opened(path) as descriptor:
            os.fsync(descriptor)
    except OSError as error:
        if error.errno not in _UNSUPPORTED:
            raise


def being_written(path: str) -> bool:
    """Whether any process has the file open for writing. Only Linux can tell, by refusing a lease."""
    return sys.platform == "linux" and _is_lease_refused(path) and _grants_leases(os.path.dirname(path))


def _is_lease_refused(path: str) -> bool:
    try:
        with opened(path, os.O_RDONLY | os.O_NONBLOCK) as descriptor:
            fcntl.fcntl(descriptor, fcntl.F_SETSIG, signal.SIGURG)  # the default would kill this process
            fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_RDLCK)
    except OSError as error:
        return error.errno == errno.EAGAIN
    return False


def _grants_leases(folder: str) -> bool:
    """NFS and SMB refuse a lease that their server has not granted, just as if the file were being written."""
    with suppress(OSError):
        device = os.stat(folder).st_dev
        if device not in _leases:
            _leases[device] = not _is_network(device) and not _refuses_idle_file(folder)
        return _leases[device]
    return False


def _is_network(device: int) -> bool:
    with suppress(OSError), open("/proc/self/mountinfo", errors="replace") as mounts:
        ours = (line for line in mounts if line.split()[2] == f"{os.major(device)}:{os.minor(device)}")
        return any(line.partition(" - ")[2].startswith(("nfs", "cifs", "smb")) for line in ours)
    return False


def _refuses_idle_file(folder: str) -> bool:
    probe = f"{folder}/{SCRATCH}{os.getpid()}.tmp"
    with opened(probe, os.O_RDONLY | os.O_CREAT):
        try:
            return _is_lease_refused(probe)
        finally:
            os.unlink(probe)


def polling(seconds: float, pause: float = 0.001) -> Iterator[None]:
    """Yields at once, and then after each pause, until the time is up."""
    deadline = time.monotonic() + seconds
    yield
    while time.monotonic() < deadline:
        time.sleep(pause)
        yield


def wait_until(condition: Callable[[], object], seconds: float, pause: float = 0.02) -> bool:
    return any(condition() for _ in polling(seconds, pause))


def lock(descriptor: int, timeout: float, mode: int = fcntl.LOCK_EX) -> bool:
    for _ in polling(timeout):
        try:
            fcntl.flock(descriptor, mode | fcntl.LOCK_NB)
        except BlockingIOError:
            continue
        return True
    return False


@contextmanager
def opened(path: str, flags: int = os.O_RDONLY) -> Iterator[int]:
    descriptor = os.open(path, flags, 0o600)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def is_locked(path: str) -> bool:
    try:
        with opened(path) as descriptor:
            return not lock(descriptor, 0, fcntl.LOCK_SH)
    except FileNotFoundError:
        return False


def files_under(
    folder: str, prefix: str = "", but: str = "", unreadable: set[str] | None = None
) -> Iterator[tuple[str, os.DirEntry[str]]]:
    """Each file's path from `folder`, after `prefix`. It follows no link, and enters no dot-folder, nor `but`.

    An entry's `stat` works only until the next is asked for. A folder that is not there has no files. One that may
    not be read raises, unless there is a set to add it to.
    """
    try:
        with opened(folder, os.O_RDONLY | os.O_DIRECTORY) as descriptor, os.scandir(descriptor) as entries:
            for entry in entries:
                if not entry.is_dir(follow_symlinks=False):
                    yield prefix + entry.name, entry
                elif entry.name[0] != "." and prefix + entry.name != but:
                    yield from files_under(f"{folder}/{entry.name}", f"{prefix}{entry.name}/", but, unreadable)
    except FileNotFoundError:
        return
    except PermissionError:
        if unreadable is None:
            raise
        unreadable.add(prefix[:-1])


def free_space(folder: str) -> float:
    """In bytes. Some network mounts do not say, and count as endless."""
    space = os.statvfs(folder)
    return space.f_bavail * space.f_frsize if space.f_blocks else float("inf")
