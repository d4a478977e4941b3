"""Writes a changes note: a checkbox for each file, and its diff."""

import re
from collections.abc import Callable, Sequence

from sereno.changes import text
from sereno.changes.boxes import NoteField
from sereno.changes.change import Change, How
from sereno.home.tally import Tally
from sereno.notes import whole
from sereno.store import contents
from sereno.store.database import Store
from sereno.store.save import counts_as_note
from sereno.text import escape
from sereno.text.catalogue import changes as words
from sereno.text.message import Text, joined
from sereno.text.vocabulary import Language

MAX_BYTES = 200_000

_LEAST_DIFF = 600


class ChangesNote:
    def __init__(self, store: Store, language: Language, worded: Callable[[Text], str]) -> None:
        """`worded` also redacts."""
        self.store, self.language, self.worded = store, language, worded

    def compose(
        self, title: str, run: str, tally: Tally, changes: Sequence[Change], emptied: set[str], caveat: Text
    ) -> str:
        fields: dict[NoteField, str | bool] = {NoteField.CARD: escape.link(title), NoteField.RUN: run}
        fields[NoteField.UNDO] = False
        sentences = [words.NOTE_OPENING(card=escape.link(title), counts=tally.files()), caveat]
        sentences += [words.ABOUT_SHARED] if any(change.shared for change in changes) else []
        paragraphs = "\n\n".join(escape.markdown(self.worded(each)) for each in sentences if each)
        opening = whole.compose({key.spelled(self.language): value for key, value in fields.items()}, paragraphs)
        return opening + "\n" + self._items(changes, emptied, MAX_BYTES - len(opening.encode()) - 1000)

    def _items(self, changes: Sequence[Change], emptied: set[str], room: int) -> str:
        """Every box comes before any diff, and what was lost before what was changed or made."""
        rank = {How.REMOVED: 0, How.MODIFIED: 2, How.MOVED: 3, How.CREATED: 4}
        boxes = []
        for change in sorted(changes, key=lambda each: 1 if each.path in emptied else rank[each.how]):
            box = self._box(change, change.path in emptied)
            if len(box.encode()) > room:
                break
            room -= len(box.encode())
            boxes.append((change, box))
        items = []
        for place, (change, box) in enumerate(boxes):
            share = min(room, max(_LEAST_DIFF, room // min(len(boxes) - place, 50)))
            folded = self._folded_diff(change, share) if share >= _LEAST_DIFF and counts_as_note(change.path) else ""
            room -= len(folded.encode())
            items.append(box + folded)
        more = len(changes) - len(boxes)
        return "".join(items) + (f"\n{self.worded(words.MORE_FILES(count=more))}\n" if more else "")

    def _box(self, change: Change, is_emptied: bool) -> str:
        path = escape.printable(change.path)
        name = path if change.how is How.REMOVED else escape.link(path.removesuffix(".md"))
        label: Text = words.BOX(how=words.EMPTIED_FILE if is_emptied else change.how, name=name)
        if change.moved_from:
            label = words.MOVED_BOX(label=label, origin=escape.printable(change.moved_from))
        is_lost = change.old and not contents.describe(self.store, change.old.content)[2]
        label = joined([label, words.SHARED if change.shared else "", words.NOT_SAVED if is_lost else ""])
        return f"- [ ] {escape.markdown(self.worded(label))} ^c{change.steps[0]}\n"

    def _folded_diff(self, change: Change, room: int) -> str:
        lines = text.diff(self.store, change)
        if not lines:
            return ""
        added, removed = (sum(line[0] == sign for line in lines) for sign in "+-")
        # Templater reads code blocks too, and a space of no width is enough to stop it.
        whole_diff = self.worded("\n".join(lines)).replace("<%", "<\u200b%")
        whole_diff = re.sub(r"`{10,}", lambda found: "\u200b".join(found[0]), whole_diff)
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", whole_diff))])
        quoted = ("> " + whole_diff.replace("\n", "\n> ")).encode()
        if len(quoted) > room - 120:
            quoted = quoted[: room - 120] + "\n> …".encode()
        return f"\n> [!note]- +{added} −{removed}\n> {fence}diff\n{quoted.decode(errors='ignore')}\n> {fence}\n\n"
