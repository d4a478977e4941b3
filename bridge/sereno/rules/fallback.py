"""Which runner takes a card now: its profile's own, or a fallback while that is unavailable."""

from msgspec.structs import replace

from sereno.board.profiles import Profile
from sereno.workspace.state import BoardState


def available(name: str, state: BoardState) -> str:
    """The runner or the first of its fallbacks that is not paused, if any. One whose pause is up is tried again."""
    runners = state.workspace.config.runners
    while name in runners and (pause := state.pauses.get(name)) and pause.until > state.now:
        name = runners[name].fallback
    return name


def in_effect(profile: Profile, state: BoardState) -> Profile:
    """A model's name means nothing to another runner."""
    name = available(profile.runner, state)
    return profile if name in ("", profile.runner) else replace(profile, runner=name, model="")
