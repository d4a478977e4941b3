"""How many files a run changed, as the log, the report and the pushes tell it."""

from msgspec import Struct

from sereno.text.catalogue import changes as words
from sereno.text.message import Text, joined


class Tally(Struct, frozen=True, omit_defaults=True):
    changed: int = 0
    emptied: int = 0
    moved: int = 0
    removed: int = 0
    created: int = 0
    only_notes: bool = True
    shared: int = 0  # of those
    denials: int = 0
    unrecorded: bool = False  # so the counts are not known
    note: str = ""  # the path of its changes note

    def __add__(self, later: Tally) -> Tally:
        return Tally(
            self.changed + later.changed,
            self.emptied + later.emptied,
            self.moved + later.moved,
            self.removed + later.removed,
            self.created + later.created,
            self.only_notes and later.only_notes,
            self.shared + later.shared,
            self.denials + later.denials,
            self.unrecorded or later.unrecorded,
            later.note or self.note,
        )

    @property
    def note_name(self) -> str:
        return self.note.rpartition("/")[2].removesuffix(".md")

    def files(self) -> Text:
        """As in "changed 25 notes, removed 5"; or nothing."""
        counted = (
            (words.CHANGED, self.changed),
            (words.EMPTIED, self.emptied),
            (words.MOVED, self.moved),
            (words.REMOVED, self.removed),
            (words.CREATED, self.created),
        )
        parts: list[Text] = []
        for sentence, count in counted:
            if count:
                parts.append(sentence(what=count if parts else counted_files(count, only_notes=self.only_notes)))
        if not parts:
            return ""
        return joined([joined(parts, ", "), words.OF_THEM_SHARED(count=self.shared) if self.shared else ""])

    def told(self, link: str) -> Text:
        """With a link to its changes note, if it has one, and its denials."""
        denials = words.ONE_DENIAL if self.denials == 1 else words.DENIALS(count=self.denials)
        parts = [self.files(), denials if self.denials else ""]
        counts = joined(parts, ", ") if any(parts) else ""
        return words.SEE_NOTE(counts=counts, link=link) if self.note and link else counts


def counted_files(count: int, *, only_notes: bool = False) -> Text:
    if only_notes:
        return words.ONE_NOTE if count == 1 else words.NOTES(count=count)
    return words.ONE_FILE if count == 1 else words.FILES(count=count)
