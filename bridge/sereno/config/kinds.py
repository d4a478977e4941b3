"""What each kind of runner can do. Rules ask for an ability, never for a kind. Its adapter does the rest."""

from collections.abc import Callable, Mapping

from msgspec import Struct

from sereno.config import accounts
from sereno.config.accounts import Account


class Abilities(Struct, frozen=True):
    is_model: bool = False  # it counts towards the day's runs, and Sereno confines it
    takes_cost_cap: bool = False  # and reports its cost
    harmless_rules: str = ""  # a pattern for the entries of `allow` that only read the web
    account: Callable[[Mapping[str, str]], Account] | None = None  # from its environment


KINDS = {
    "claude": Abilities(
        is_model=True, takes_cost_cap=True, account=accounts.of_claude, harmless_rules=r"Web(Search|Fetch)(\(.*\))?"
    ),
    "codex": Abilities(is_model=True, account=accounts.of_codex, harmless_rules=r"WebSearch(\(.*\))?|WebFetch\(.*\)"),
    "command": Abilities(),
}
MODELS = tuple(kind for kind, abilities in KINDS.items() if abilities.is_model)  # each is also a built-in runner
