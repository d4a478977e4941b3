"""The text of a schedule's copy."""

from collections.abc import Sequence
from itertools import accumulate

from sereno.board.card import Card, copy_id
from sereno.notes import body, header
from sereno.notes.edit import Edit, Setting, apply
from sereno.notes.files import read_text
from sereno.text import escape, placeholders
from sereno.text.catalogue import triggers
from sereno.text.message import Message
from sereno.text.vocabulary import Field
from sereno.workspace.workspace import Workspace

_COPIED_LOG_LINES = 20
_ROOM_FOR_INPUTS = 16_000  # bytes of the header
_NOT_COPIED = (
    *(Field.SCHEDULE, Field.WATCH, Field.LAST_RUN, Field.NOT_BEFORE, Field.DRAFT, Field.BLOCKED, Field.REASON),
    *(Field.RUN_AGAIN, Field.OUTPUTS, Field.RESULT, Field.AGENT, Field.CLAIMED, Field.ATTEMPTS, Field.COST),
    Field.SERENO,
)


def text_of_copy(
    workspace: Workspace, schedule: Card, slot: float, *, day: float, origin: Message, notes: Sequence[str] = ()
) -> str:
    """`day` fills its placeholders, and the paths in `notes` join its inputs."""
    text = read_text(workspace.board.absolute(schedule.path))
    start, links = header.read(text).body, [link_to(path) for path in notes]
    fitting = sum(size <= _ROOM_FOR_INPUTS for size in accumulate(len(link.encode()) + 4 for link in links))
    instructions = placeholders.filled(body.without_log(text, start, _COPIED_LOG_LINES), day, workspace.language) + "\n"
    if others := "".join(f"- {escape.markdown(link)}\n" for link in links[fitting:]):
        instructions += f"\n{workspace.words(triggers.MORE_INPUTS)}\n\n{others}"
    inputs = (*(placeholders.filled(each, day, workspace.language) for each in schedule.inputs), *links[:fitting])
    fields: dict[Field, Setting] = {Field.ID: copy_id(schedule, slot)}
    fields |= {Field.INPUTS: inputs} if inputs != schedule.inputs else {}
    edit = Edit(fields, [workspace.writer.line(origin)], _NOT_COPIED)
    return apply(text[:start] + instructions.replace("\n", header.newline(text)), edit, workspace.language)


def link_to(path: str) -> str:
    """Or the plain path, if no link can hold it."""
    path = escape.printable(path)
    link = escape.link(path.removesuffix(".md"))
    return link if link.startswith("[[") and link != path.removesuffix(".md") else path
