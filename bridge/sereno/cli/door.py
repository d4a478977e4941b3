"""Inside a run, a command asks the run's keeper. This is also run as a script, so it imports nothing of Sereno's.

It uses files and pipes, since a sandbox lets no socket through. The caller writes its request in a file of the door's
folder, and its name in the `knock` pipe. The keeper writes the answer in another, and a byte in the caller's pipe.
"""

import errno
import os
import select
import sys
from itertools import pairwise

COMMANDS = ("log", "done", "nothing", "block", "add", "move", "trash", "recent", "hook")
KNOCK = "knock"
REQUEST, ANSWER, BELL = ".request", ".answer", ".bell"
MAX_REQUEST = 32 * 1024 * 1024

_OVER = 1, b"", b"Error: This run is over, and no longer holds its card. Stop working.\n"


def ask(arguments: list[str], given: bytes = b"") -> tuple[int, bytes, bytes]:
    """`given` is its standard input. Returns the command's exit code, its output and its errors."""
    folder, name = os.environ.get("SERENO_DOOR", ""), os.urandom(8).hex()
    if not os.path.exists(f"{folder}/{KNOCK}"):
        return _OVER
    words = [str(len(arguments)), _working_folder(), *(word.replace("\0", " ") for word in arguments)]
    try:
        with open(f"{folder}/{name}{REQUEST}", "xb") as request:
            request.write(b"\0".join([*map(os.fsencode, words), given]))
        os.mkfifo(f"{folder}/{name}{BELL}", 0o600)
        with open(f"{folder}/{name}{BELL}", "r+b", 0) as bell:
            _knock(folder, name)
            while not select.select([bell], [], [], 1)[0]:
                _knock(folder, "")  # which fails once the keeper has gone
        with open(f"{folder}/{name}{ANSWER}", "rb") as answer:
            code, output, errors = answer.read().split(b"\0", 2)
        return int(code), output, errors
    except OSError as error:
        is_over = isinstance(error, FileNotFoundError | BrokenPipeError) or error.errno == errno.ENXIO
        return _OVER if is_over else (1, b"", f"Error: The run's keeper cannot be asked: {error.strerror}.\n".encode())
    finally:
        for ending in (REQUEST, ANSWER, BELL):
            if os.path.lexists(f"{folder}/{name}{ending}"):
                os.unlink(f"{folder}/{name}{ending}")


def _knock(folder: str, name: str) -> None:
    pipe = os.open(f"{folder}/{KNOCK}", os.O_WRONLY | os.O_NONBLOCK)
    try:
        os.set_blocking(pipe, True)
        os.write(pipe, f"\n{name}\n".encode())
    finally:
        os.close(pipe)


def _working_folder() -> str:
    try:
        return os.getcwd()
    except OSError:
        return "/"


def main() -> None:
    arguments = sys.argv[1:]
    reads = arguments[0] == "hook" or "--body=-" in arguments or ("--body", "-") in pairwise(arguments)
    code, output, errors = ask(arguments, sys.stdin.buffer.read(MAX_REQUEST + 1) if reads else b"")
    sys.stdout.buffer.write(output)
    sys.stderr.buffer.write(errors)
    sys.exit(code)


if __name__ == "__main__":
    main()
