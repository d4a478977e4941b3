"""Which runner takes a card now: its profile's own, or a fallback while that is unavailable."""

from collections.abc import Container, Iterator

from msgspec.structs import replace

from sereno.board.profiles import Profile
from sereno.config.schema import Config
from sereno.rules import waits
from sereno.workspace.state import BoardState


def with_fallbacks(name: str, config: Config) -> Iterator[str]:
    while name in config.runners:
        yield name
        name = config.runners[name].fallback


def stand_in(name: str, config: Config, paused: Container[str]) -> str:
    """The first of its fallbacks of which no fault is known, if any."""
    return next((each for each in with_fallbacks(name, config) if each != name and each not in paused), "")


def in_effect(profile: Profile, state: BoardState) -> Profile:
    """If all are paused, it waits for the one that is tried soonest. A model's name means nothing to another runner."""

    def free_from(name: str) -> float:
        hold = waits.for_pause(name, state.pauses.get(name), state.working, state.now)
        return state.pauses[name].until if hold else 0.0

    name = min(with_fallbacks(profile.runner, state.workspace.config), key=free_from, default=profile.runner)
    return profile if name == profile.runner else replace(profile, runner=name, model="")
