"""A change: what a run, or a round of them, did to one file, put together from its steps."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from msgspec import Struct

from sereno.store.steps import Step, Version, is_same
from sereno.text.vocabulary import Term

Edit = tuple[Version | None, Version | None]  # before and after


class How(Term):
    CREATED = "created", "creado"
    MODIFIED = "modified", "modificado"
    MOVED = "moved", "movido"
    REMOVED = "removed", "eliminado"


class Claim(Struct, frozen=True):
    """A step that counts as a run's."""

    step: Step
    contested: bool = False  # it could as well be another run's
    named: bool = True  # by a tool call or an output


class Change(Struct, frozen=True):
    path: str
    edits: list[Edit]  # more than one if somebody else changed the file in between
    claims: list[Claim]
    moved_from: str | None = None

    @property
    def how(self) -> How:
        if self.moved_from is not None:
            return How.MOVED
        return How.REMOVED if self.edits[-1][1] is None else How.MODIFIED if self.old else How.CREATED

    @property
    def old(self) -> Version | None:
        """What the file was before the run."""
        return self.edits[0][0] if self.edits else None

    @property
    def origin(self) -> str:
        return self.moved_from or self.path

    @property
    def is_folder(self) -> bool:
        return self.path.endswith("/")

    @property
    def steps(self) -> list[int]:
        return [claim.step.id for claim in self.claims]

    @property
    def shared(self) -> bool:
        """A new file that nothing names may be the owner's."""
        is_unnamed = self.how is How.CREATED and not any(claim.named for claim in self.claims)
        return is_unnamed or any(claim.contested for claim in self.claims)


def folders_above(path: str) -> Iterator[str]:
    """The nearest first, each with its "/"."""
    while (end := path.rfind("/", 0, -1)) >= 0:
        yield (path := path[: end + 1])


def changes_from(claims: Iterable[Claim]) -> list[Change]:
    """By path. The claims are in the order of their steps."""
    claims = list(claims)
    by_path: dict[str, list[Claim]] = {}
    for claim in claims:
        by_path.setdefault(claim.step.path, []).append(claim)
    changes = {path: Change(path, _joined(_edits(each)), each) for path, each in by_path.items()}
    for path, origin in _origins([claim.step for claim in claims]).items():
        old, new = by_path[origin], by_path[path]
        is_plain = origin + "/" not in by_path and not any(each[:-1] in by_path for each in folders_above(origin))
        if is_plain and origin in changes and _ends_removed(old) and _ends_created(new):
            (*before, (left, _)), ((_, arrived), *after) = _edits(old), _edits(new)
            del changes[origin]
            changes[path] = Change(path, _joined([*before, (left, arrived), *after]), old + new, origin)
    return [changes[path] for path in sorted(changes) if changes[path].edits or changes[path].moved_from]


def _ends_removed(claims: list[Claim]) -> bool:
    return claims[0].step.before is not None and claims[-1].step.after is None


def _ends_created(claims: list[Claim]) -> bool:
    return claims[0].step.before is None and claims[-1].step.after is not None


def _edits(claims: list[Claim]) -> list[Edit]:
    return [(claim.step.before, claim.step.after) for claim in claims]


def _joined(edits: list[Edit]) -> list[Edit]:
    """Those that follow on from each other are one, and one that ends where it began is none."""
    joined: list[Edit] = []
    for before, after in edits:
        if joined and is_same(joined[-1][1], before):
            before = joined.pop()[0]
        if not is_same(before, after):
            joined.append((before, after))
    return joined


def _origins(steps: list[Step]) -> dict[str, str]:
    """Where each file came from that appeared with the very content of one that had gone. A namesake comes first."""
    origins: dict[str, str] = {}
    gone: dict[tuple[int, bool], dict[str, list[str]]] = {}
    for _, found in groupby(steps, key=lambda step: step.save):
        files = [step for step in found if not step.path.endswith("/")]
        for step in files:
            if step.before and step.after is None:
                named = gone.setdefault((step.before.content, step.before.is_link), {})
                named.setdefault(step.path.rpartition("/")[2], []).append(origins.pop(step.path, step.path))
        for any_name in (False, True):
            for step in files:
                if step.after and step.before is None and step.path not in origins:
                    named = gone.get((step.after.content, step.after.is_link), {})
                    name = next(iter(named), "") if any_name else step.path.rpartition("/")[2]
                    if name in named:
                        origins[step.path] = named[name].pop(0)
                        if not named[name]:
                            del named[name]
    return {path: origin for path, origin in origins.items() if path != origin}
