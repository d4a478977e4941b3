"""The `sereno` command. Agents call it often, so it loads only the subcommand that is called, and tidies nothing."""

import gc
import os
import sys

lazy from sereno.cli import door
lazy from sereno.cli.app import sereno


def main() -> None:
    if sys.platform == "win32":
        sys.exit("Sereno runs on Linux and macOS. On Windows, install it under WSL: see docs/how-to/wsl.md.")
    if "SERENO_RUN" in os.environ and sys.argv[1:] and sys.argv[1] in door.COMMANDS:
        door.main()
    gc.disable()  # a command that goes on for long turns it on again
    try:
        sereno(prog_name="sereno")
    except SystemExit as ending:
        if isinstance(ending.code, int):
            sys.stdout.flush()
            sys.stderr.flush()
            os._exit(ending.code)  # freeing every object would take a sixth of the time
        raise
