"""What differs between systems: which machine and boot this is, and this process's name and memory."""

import os
import sys
from contextlib import suppress
from functools import cache

lazy from setproctitle import setproctitle

lazy from sereno.system.libc import host_uuid, libc, sysctl


def _text(path: str) -> str:
    with suppress(OSError), open(path) as file:
        return file.read().strip()
    return ""


@cache
def boot_id() -> str:
    if sys.platform == "darwin":
        return sysctl(b"kern.bootsessionuuid")
    return _text("/proc/sys/kernel/random/boot_id")


@cache
def machine_id() -> str:
    if sys.platform == "darwin":
        return host_uuid()
    return _text("/etc/machine-id") or os.uname().nodename


def release_memory() -> None:
    """glibc keeps what a busy moment has freed, unless it is asked."""
    if hasattr(libc, "malloc_trim"):
        libc.malloc_trim(0)


def name_process(role: str) -> None:
    """For `ps` and `pgrep`, since a fork has its parent's command line. On macOS the library starts threads."""
    if sys.platform == "linux":
        os.environ["SPT_NOENV"] = "1"  # or it would take the environment's room
        setproctitle(f"sereno {role}")
