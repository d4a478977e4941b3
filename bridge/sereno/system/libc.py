"""The C library, for the calls that Python does not wrap. A command that only reads never loads it."""

import ctypes

libc = ctypes.CDLL(None, use_errno=True)
last_error = ctypes.get_errno


def sysctl(name: bytes) -> str:
    """On macOS."""
    value, size = ctypes.create_string_buffer(64), ctypes.c_size_t(64)
    libc.sysctlbyname(name, value, ctypes.byref(size), None, ctypes.c_size_t(0))
    return value.value.decode()


def host_uuid() -> str:
    """On macOS."""
    uuid, timeout = ctypes.create_string_buffer(16), (ctypes.c_long * 2)(5, 0)
    libc.gethostuuid(uuid, timeout)
    return uuid.raw.hex()
