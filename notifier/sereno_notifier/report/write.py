"""Writes the morning report in the vault, as a process of its own."""

import sys

import msgspec

from sereno.config.load import load_config
from sereno.errors import SerenoError, explain
from sereno.home.alerts import Alert, Kind, obsidian_link
from sereno.home.folder import Home
from sereno.text import times
from sereno.text.catalogue import names
from sereno.text.message import worded
from sereno.text.vocabulary import Folder
from sereno.workspace.workspace import Workspace
from sereno_notifier.report.night import Report
from sereno_notifier.report.timer import Reported


def publish(workspace: Workspace, start: float, end: float) -> Reported:
    night, name = Report(workspace, start, end), workspace.words(names.REPORT_NOTE(day=times.day(end)))
    path = workspace.writer.create(f"{workspace.board.folder(Folder.REPORTS)}/{name}.md", night.markdown())
    address = obsidian_link(workspace.config.vault, path[:-3])
    return Reported(end, Alert("report", Kind.REPORT, times.day(end), night.summary(), end, path, address, once=True))


if __name__ == "__main__":
    home = Home.find()
    try:
        reported = publish(Workspace.open(home, unattended=True), *map(float, sys.argv[1:]))
        sys.stdout.buffer.write(msgspec.json.encode(reported))
    except (SerenoError, OSError) as error:
        print(worded(explain(error), load_config(home, or_last_good=True).language), end="")
        sys.exit(1)
