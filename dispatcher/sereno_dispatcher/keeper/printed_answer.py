"""Keeps what an agent said, and gave no verdict on, as a note in `Answers/`."""

import re
from contextlib import nullcontext

from sereno.config.policy import Access, Policy
from sereno.config.schema import Runner
from sereno.errors import SerenoError
from sereno.home.runs import Job
from sereno.notes import whole
from sereno.notes.active import inert
from sereno.text import escape, sizes
from sereno.text.catalogue import names, outcomes
from sereno.workspace.workspace import Workspace

MAX_BYTES = 1_000_000

_TERMINAL_CODES = r"\x1b\[[0-9;?]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)|[\x00-\x08\x0b-\x1f\x7f]"


def keep(workspace: Workspace, job: Job, runner: Runner, text: str) -> str:
    """Returns the note's path, or nothing if the text is empty. It overwrites no note."""
    data = workspace.redact(re.sub(_TERMINAL_CODES, "", text)).strip().encode(errors="replace")
    if not data:
        return ""
    body = data[:MAX_BYTES].decode(errors="ignore")
    body += "\n\n" + workspace.words(outcomes.ANSWER_CUT(limit=sizes.written(MAX_BYTES))) if data[MAX_BYTES:] else ""
    # With a header of its own, so that a rule in the answer's first line is not taken for one.
    note = whole.compose({workspace.words(names.CARD): escape.link(job.title)}, body)
    folder, config = workspace.words(names.ANSWERS), workspace.config
    if Policy(config.vault, config.board, workspace.home.root).access(folder) is not Access.WRITABLE:
        raise SerenoError(outcomes.ANSWERS_OUT_OF_REACH(folder=folder))
    path = _free_path(workspace, f"{folder}/{escape.file_name(job.title)}")
    with workspace.recorder.changing("answer", [path]) if workspace.recorder else nullcontext():
        return workspace.writer.create(path, note if runner.trust_vault else inert(note))


def _free_path(workspace: Workspace, stem: str) -> str:
    """Not the card's own name, which would make every link to the card ambiguous."""
    paths = (f"{each}.md" for each in escape.numbered(workspace.words(names.ANSWER_NOTE(stem=stem))))
    return next(path for path in paths if not workspace.writer.exists(path))
