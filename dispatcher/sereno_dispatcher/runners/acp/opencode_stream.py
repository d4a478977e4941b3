"""What OpenCode keeps in its own database and does not tell: the cost so far, and the HTTP status of a refusal."""

import os
import sqlite3
from contextlib import closing, suppress
from typing import Any
from urllib.parse import quote

from sereno_dispatcher.runners.acp.adapter import agents_home
from sereno_dispatcher.runners.acp.stream import AcpStream
from sereno_dispatcher.runners.adapter import fault_in

_COST = "select cost from session where id = ?"
_STATUS = """select json_extract(data, '$.error.data.statusCode') from message where session_id = ?
    order by time_created desc, id desc limit 1"""
_MOST_STEPS = 10_000_000  # of one query, since the agent can write the database


class OpenCodeStream(AcpStream):
    def look_around(self, *, is_over: bool = False) -> None:
        if self.report.began and isinstance(cost := self._value(_COST), float) and cost > self.report.cost_in_all:
            self.count(cost)
        if is_over and self.report.error and not self.report.fault:
            self.report.fault = fault_in(f"status {self._value(_STATUS)}")

    def _value(self, query: str) -> Any:
        """None if there is none to be had."""
        path = f"{os.path.realpath(agents_home(self.invocation.folder))}/.local/share/opencode/opencode.db"
        if os.path.realpath(path) != path or not os.path.isfile(path):
            return None
        with (
            suppress(sqlite3.Error),
            closing(sqlite3.connect(f"file:{quote(path)}?mode=ro", timeout=0.05, uri=True)) as database,
        ):
            database.set_progress_handler(lambda: 1, _MOST_STEPS)
            return next((value for (value,) in database.execute(query, [self.report.session])), None)
        return None
