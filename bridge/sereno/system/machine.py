"""What differs between systems: which machine this is, which of its boots, and how memory is given back."""

import os
import sys
from contextlib import suppress
from functools import cache


def _text(path: str) -> str:
    with suppress(OSError), open(path) as file:
        return file.read().strip()
    return ""


@cache
def boot_id() -> str:
    if sys.platform == "darwin":
        from sereno.system.libc import sysctl

        return sysctl(b"kern.bootsessionuuid")
    return _text("/proc/sys/kernel/random/boot_id")


@cache
def machine_id() -> str:
    if sys.platform == "darwin":
        from sereno.system.libc import host_uuid

        return host_uuid()
    return _text("/etc/machine-id") or os.uname().nodename


def release_memory() -> None:
    """glibc keeps what a busy moment has freed, unless it is asked."""
    from sereno.system.libc import libc

    if hasattr(libc, "malloc_trim"):
        libc.malloc_trim(0)
