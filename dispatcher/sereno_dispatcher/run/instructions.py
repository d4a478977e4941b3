"""What of the vault goes into a prompt. Instruction files and skills go as words, so that no CLI runs their code."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from glob import glob

from sereno.board.card import Card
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


def texts_of(links: Iterable[str], card: Card, workspace: Workspace) -> Iterator[tuple[str, str]]:
    """For an agent that may have no way to read them. It is told of what is left out."""
    config, room = workspace.config, MAX_INPUTS
    policy = Policy(config.vault, config.board, workspace.home.root)
    for link in dict.fromkeys(links):
        path = (workspace.vault.resolve(link, card.path) or link).removeprefix(config.vault + "/")
        text = "" if os.path.isabs(path) else _read(policy, path)
        text = "" if "\0" in text or text.count("\ufffd") > len(text) / 20 else text
        rest = "\n\nThe rest of this did not fit. Say so in your answer." if text[room:] else ""
        missing = "This is empty, or is not a text file in the vault. Say in your answer that you could not read it."
        yield f"A file for this card: {printable(path)}", text[:room] + rest if text else missing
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
