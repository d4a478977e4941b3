"""What of the vault goes into a prompt. Instruction files and skills go as words, so that no CLI runs their code."""

import os
from collections.abc import Iterator
from contextlib import suppress
from glob import glob

from sereno.board.card import Card
from sereno.board.folders import is_note
from sereno.config.policy import INSTRUCTION_FILES, Access, Policy
from sereno.errors import Flawed
from sereno.notes import files, whole
from sereno.text.escape import clipped, one_line, printable
from sereno.workspace.workspace import Workspace

MAX_CHARACTERS = 40_000  # of one file; the model is told to read the rest
MAX_SKILLS = 200
MAX_INPUTS = 200_000  # characters, of all of them

_SKILLS = (".claude/skills", ".agents/skills", ".codex/skills")


def vault_instructions(policy: Policy) -> Iterator[tuple[str, str]]:
    """Each part's title and its text."""
    seen = {""}  # one is often a copy of another, or a link to it
    for name in (*INSTRUCTION_FILES, ".claude/CLAUDE.md"):
        if (text := _read(policy, name).strip()) not in seen:
            seen.add(text)
            rest = f"\n\nThis is its beginning. Read the rest in {name}." if text[MAX_CHARACTERS:] else ""
            yield f"The vault's {name}", text[:MAX_CHARACTERS] + rest
    paths = (path for folder in _SKILLS for path in sorted(glob(f"{folder}/*/SKILL.md", root_dir=policy.vault)))
    skills = {os.path.basename(os.path.dirname(path)): line for path in paths if (line := _skill(policy, path))}
    if skills:
        advice = "When one of these fits the work, read its file first and follow it. Its hooks and shell do not run."
        yield "The vault's skills", "\n".join([advice, "", *list(skills.values())[:MAX_SKILLS]])


def texts_of_inputs(card: Card, workspace: Workspace) -> Iterator[tuple[str, str]]:
    """For an agent that may have no way to read them."""
    config, room = workspace.config, MAX_INPUTS
    policy = Policy(config.vault, config.board, workspace.home.root)
    for file in filter(None, (workspace.vault.resolve(link, card.path) for link in card.inputs)):
        path = file.removeprefix(config.vault + "/")
        text = _read(policy, path) if is_note(os.path.basename(path)) and not os.path.isabs(path) else ""
        if text:
            rest = "\n\nThe rest of this note did not fit. Say so in your answer." if text[room:] else ""
            yield f"An input: {printable(path)}", text[:room] + rest
            room = max(0, room - len(text))


def _skill(policy: Policy, path: str) -> str:
    if not (text := _read(policy, path)):
        return ""
    fields: dict[str, object] = {}
    with suppress(Flawed):  # the model can still read it
        fields = {entry.key: entry.value for entry in whole.read(text).entries}
    name = fields.get("name") or os.path.basename(os.path.dirname(path))
    return printable(
        f"- {one_line(str(name))} ({path}): {clipped(one_line(str(fields.get('description') or '')), 1024)}"
    )


def _read(policy: Policy, path: str) -> str:
    """Empty if it is absent, or is a link to what a model may not read."""
    if policy.access(path) is not Access.HIDDEN:
        with suppress(OSError, Flawed):
            data = files.read_bytes(os.path.realpath(f"{policy.vault}/{path}"))[0]
            return data.decode("utf-8-sig", errors="replace")
    return ""
