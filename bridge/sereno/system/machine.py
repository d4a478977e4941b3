"""What differs between systems: which machine this is, which of its boots, and how memory is given back."""

import ctypes
import os
import sys
from contextlib import suppress
from functools import cache

_libc = ctypes.CDLL(None)


def _text(path: str) -> str:
    with suppress(OSError), open(path) as file:
        return file.read().strip()
    return ""


def _sysctl(name: bytes) -> str:
    value, size = ctypes.create_string_buffer(64), ctypes.c_size_t(64)
    _libc.sysctlbyname(name, value, ctypes.byref(size), None, ctypes.c_size_t(0))
    return value.value.decode()


@cache
def boot_id() -> str:
    if sys.platform == "darwin":
        return _sysctl(b"kern.bootsessionuuid")
    return _text("/proc/sys/kernel/random/boot_id")


@cache
def machine_id() -> str:
    if sys.platform == "darwin":
        uuid, timeout = ctypes.create_string_buffer(16), (ctypes.c_long * 2)(5, 0)
        _libc.gethostuuid(uuid, timeout)
        return uuid.raw.hex()
    return _text("/etc/machine-id") or os.uname().nodename


def release_memory() -> None:
    """glibc keeps what a busy moment has freed, unless it is asked."""
    if hasattr(_libc, "malloc_trim"):
        _libc.malloc_trim(0)
