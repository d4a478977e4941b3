"""What an agent printed: redacted, and capped to its beginning and its end."""

import os
from contextlib import suppress

from sereno.config.redaction import REDACTED
from sereno.text.escape import clipped, one_line

HEAD = 4 * 1024 * 1024
TAIL = 256 * 1024
STDOUT, STDERR = 1, 2


class Transcript:
    """The file's mtime is the agent's last sign of life, past the cap too."""

    def __init__(self, path: str, secrets: list[str], room_for_output: int = 0) -> None:
        self.output, self._room_for_output = bytearray(), room_for_output  # the beginning of standard output
        self._file = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
        self._secrets = [secret.encode(errors="replace") for secret in secrets]
        self._longest = max(map(len, self._secrets), default=0)
        self._held = {STDOUT: b"", STDERR: b""}
        self._last = {STDERR: b"", STDOUT: b""}
        self._size = 0
        self._tail = bytearray()

    def write(self, stream: int, data: bytes) -> None:
        text = self._held[stream] + data
        for secret in self._secrets:
            text = text.replace(secret, REDACTED.encode())
        # A secret may be cut in two by a read, so the end of an unfinished line waits for the rest.
        safe = max(text.rfind(b"\n") + 1, len(text) - self._longest)
        self._held[stream] = text[safe:]
        self._keep(stream, text[:safe])

    def close(self) -> None:
        for stream, text in self._held.items():
            self._keep(stream, text)
        left_out = self._size - HEAD - len(self._tail)
        gap = f"\n[{left_out} bytes left out]\n".encode() if left_out > 0 else b""
        with suppress(OSError):
            os.write(self._file, gap + self._tail)
        os.close(self._file)

    def last_words(self) -> str:
        """The last line of standard error, or else of standard output."""
        texts = (text.decode(errors="replace") for text in self._last.values())
        lines = (one_line(line) for text in texts for line in reversed(text.splitlines()))
        return clipped(next(filter(None, lines), ""), 300)

    def _keep(self, stream: int, text: bytes) -> None:
        self.output += text[: max(0, self._room_for_output - len(self.output))] if stream == STDOUT else b""
        room = max(0, HEAD - self._size)
        self._size += len(text)
        self._last[stream] = (self._last[stream] + text[-2000:])[-2000:]
        self._tail += text[room:]
        del self._tail[:-TAIL]
        with suppress(OSError):  # a full disk costs the transcript, and not the run
            os.write(self._file, text[:room])
            os.utime(self._file)
