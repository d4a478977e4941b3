"""An earlier release, taken from git and installed beside today's dependencies."""

import io
import subprocess
import sysconfig
import tarfile
import venv
from pathlib import Path

FORMAT_1 = "2d0331d"


def install(commit, folder):
    """Returns its `sereno` command, or None if this checkout does not have that commit."""
    archive = subprocess.run(["git", "archive", commit], cwd=Path(__file__).parents[2], capture_output=True)
    if archive.returncode:
        return None
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder / "source", filter="data")
    venv.create(folder / "env", symlinks=True)
    [packages] = folder.glob("env/lib/*/site-packages")
    places = [folder / "source" / top for top in ("bridge", "watcher", "dispatcher", "notifier")]
    (packages / "release.pth").write_text("".join(f"{place}\n" for place in (*places, sysconfig.get_path("purelib"))))
    command = folder / "sereno"
    command.write_text(f'#!/bin/sh\nexec "{folder}/env/bin/python" -P -m sereno "$@"\n')
    command.chmod(0o755)
    return str(command)
