"""The home: everything that is not a note. Losing all that Sereno writes there loses no work."""

import errno
import os
import signal
from contextlib import suppress

import msgspec
lazy from platformdirs import user_data_dir

from sereno.errors import SerenoError
from sereno.system import disk
from sereno.system.machine import boot_id

LOOPS = ("watcher", "dispatcher", "watchdog", "notifier")
SERVICES = ("broker", *LOOPS)
FORMAT = 2  # of the home and the cards; see `workspace.migration`
FORMAT_FILE = "format"
STORE, STORE_DAMAGED = "store.db", "store-was-damaged"
MIN_FREE_BYTES = 1024 * 1024
BELL = signal.SIGURG  # ignored by a process that is not listening yet


def inside_run() -> bool:
    """Whether this process was started by an agent that Sereno launched."""
    return "SERENO_RUN" in os.environ


def write_file(path: str, data: bytes, *, durable: bool = False, mode: int = 0o600) -> None:
    """Replace a private file in one step."""
    draft = f"{path}.{os.getpid()}.tmp"
    try:
        with open(draft, "wb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(data)
        if durable:
            disk.sync(draft)
        os.replace(draft, path)
    except OSError:
        with suppress(OSError):
            os.unlink(draft)
        raise


class RecordFolder:
    """A folder of JSON records. One that is missing or damaged reads as None."""

    def __init__(self, root: str) -> None:
        self.root = root

    def path(self, name: str) -> str:
        return f"{self.root}/{name}"

    def has(self, name: str) -> bool:
        return os.path.exists(self.path(name))

    def names(self, folder: str) -> list[str]:
        try:
            return sorted(os.listdir(self.path(folder)))
        except FileNotFoundError, NotADirectoryError:
            return []

    def load[T](self, name: str, shape: type[T]) -> T | None:
        try:
            with open(self.path(name), "rb") as file:
                return msgspec.json.decode(file.read(), type=shape)
        except FileNotFoundError, NotADirectoryError, IsADirectoryError, msgspec.DecodeError, UnicodeError:
            return None

    def save(self, name: str, record: object, *, durable: bool = False) -> None:
        self.write(name, msgspec.json.encode(record), durable=durable)

    def write(self, name: str, data: bytes, *, durable: bool = False, mode: int = 0o600) -> None:
        try:
            write_file(self.path(name), data, durable=durable, mode=mode)
        except FileNotFoundError:
            self.make(os.path.dirname(name))
            write_file(self.path(name), data, durable=durable, mode=mode)

    def make(self, folder: str = "") -> None:
        os.makedirs(self.root, 0o700, exist_ok=True)
        os.makedirs(self.path(folder), 0o700, exist_ok=True)

    def delete(self, name: str) -> None:
        with suppress(FileNotFoundError):
            os.unlink(self.path(name))


class Home(RecordFolder):
    @classmethod
    def find(cls) -> Home:
        root = os.environ.get("SERENO_HOME")
        if not root:
            root = user_data_dir("sereno")
        return cls(os.path.realpath(os.path.expanduser(root)))

    @property
    def config_file(self) -> str:
        return self.path("config.toml")

    def expand(self, path: str) -> str:
        return os.path.join(self.root, os.path.expanduser(os.path.expandvars(path)))

    def occupy(self, role: str) -> int:
        """Be this home's only `role` until the process ends. Returns the descriptor that holds the lock."""
        self.make("locks")
        os.chmod(self.root, 0o700)
        descriptor = os.open(self.path(f"locks/{role}"), os.O_RDWR | os.O_CREAT, 0o600)
        if not disk.lock(descriptor, 0.2):  # somebody asking `holder` has it for an instant
            os.close(descriptor)
            raise SerenoError(
                f"`{role}` is already running for this home (pid {self.holder(role)}). "
                "See `sereno status`, or stop it with `sereno down`."
            )
        os.pwrite(descriptor, f"{os.getpid()} {boot_id()} {FORMAT}".ljust(64).encode(), 0)
        return descriptor

    def reoccupy(self, role: str) -> None:
        """A lock is on a file, and the home may have been emptied under a live process."""
        if not self.has(f"locks/{role}"):
            self.occupy(role)

    def holder(self, role: str) -> int | None:
        """The process that is `role` now. The kernel's lock says so, since a pid alone may be anybody's."""
        words = self._lock_words(role)
        return int(words[0]) if words[1:2] == [boot_id()] else None

    def is_held_by_older_release(self, role: str) -> bool:
        return len(self._lock_words(role)) == 2

    def _lock_words(self, role: str) -> list[str]:
        path = self.path(f"locks/{role}")
        if not disk.is_locked(path):
            return []
        with open(path) as file:
            return file.read().split()

    def require_space(self) -> None:
        """Raises OSError. A disk that is all but full counts as full, or small writes would come and go."""
        if disk.free_space(self.root) < MIN_FREE_BYTES:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), self.root)

    def require_writable(self, name: str) -> None:
        """For a process that writes no heartbeat. An empty file would not do, since a full disk takes one."""
        self.write(f"beats/{name}", b"alive")
        self.require_space()

    def send(self, role: str, number: signal.Signals) -> None:
        if pid := self.holder(role):
            with suppress(ProcessLookupError):
                os.kill(pid, number)

    def ring(self, role: str) -> None:
        """Make a service look now, with no broker."""
        self.send(role, BELL)
