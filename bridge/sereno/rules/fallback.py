"""Which runner takes a card now: its profile's own, or a fallback while that is unavailable."""

from collections.abc import Iterator

from msgspec.structs import replace

from sereno.board.profiles import Profile
from sereno.workspace.state import BoardState


def stand_in(name: str, state: BoardState) -> str:
    """The first of its fallbacks of which no fault is known, if any."""
    return next((each for each in _chain(name, state) if each != name and each not in state.pauses), "")


def in_effect(profile: Profile, state: BoardState) -> Profile:
    """A runner whose pause is up is tried again. A model's name means nothing to another runner."""
    paused = [name for name, pause in state.pauses.items() if pause.until > state.now]
    name = next((each for each in _chain(profile.runner, state) if each not in paused), "")
    return profile if name in ("", profile.runner) else replace(profile, runner=name, model="")


def _chain(name: str, state: BoardState) -> Iterator[str]:
    runners = state.workspace.config.runners
    while name in runners:
        yield name
        name = runners[name].fallback
