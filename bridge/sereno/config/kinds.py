"""What each kind of runner can do. Rules ask for an ability, never for a kind. Its adapter does the rest."""

from msgspec import Struct


class Abilities(Struct, frozen=True):
    is_model: bool = False  # it counts towards the day's runs, and Sereno confines it
    takes_cost_cap: bool = False  # and reports its cost
    harmless_rules: str = ""  # a pattern for the entries of `allow` that only read the web


KINDS = {
    "claude": Abilities(is_model=True, takes_cost_cap=True, harmless_rules=r"Web(Search|Fetch)(\(.*\))?"),
    "codex": Abilities(is_model=True, harmless_rules=r"WebSearch(\(.*\))?|WebFetch\(.*\)"),
    "command": Abilities(),
}
MODELS = tuple(kind for kind, abilities in KINDS.items() if abilities.is_model)  # each is also a built-in runner
