"""What each kind of runner can do. Rules ask for an ability, never for a kind. Its adapter does the rest."""

from collections.abc import Callable, Mapping

from msgspec import Struct
from msgspec.structs import replace

from sereno.config import accounts
from sereno.config.accounts import Account

ACP_RULES = ("Bash", "WebSearch", "WebFetch")  # all that `allow` can say to an agent in the outer sandbox


class Abilities(Struct, frozen=True):
    is_model: bool = False  # it counts towards the day's runs, and Sereno confines it
    takes_cost_cap: bool = False  # and reports its cost
    harmless_rules: str = ""  # a pattern for the entries of `allow` that only read the web
    account: Callable[[Mapping[str, str]], Account] | None = None  # from its environment
    in_outer_sandbox: bool = False  # since it does not confine itself
    tells_its_calls: bool = False  # so what changes between them is not its work
    acp_word: str = ""  # the argument that has its CLI speak the Agent Client Protocol


_WEB = r"Web(Search|Fetch)(\(.*\))?"
_ACP = Abilities(is_model=True, harmless_rules=_WEB, in_outer_sandbox=True)
KINDS = {
    "claude": Abilities(
        is_model=True, takes_cost_cap=True, account=accounts.of_claude, harmless_rules=_WEB, tells_its_calls=True
    ),
    "codex": Abilities(
        is_model=True,
        account=accounts.of_codex,
        harmless_rules=r"WebSearch(\(.*\))?|WebFetch\(.*\)",
        tells_its_calls=True,
    ),
    "gemini": replace(_ACP, account=accounts.of_gemini, tells_its_calls=True, acp_word="--acp"),
    "opencode": replace(_ACP, takes_cost_cap=True, account=accounts.of_opencode, tells_its_calls=True, acp_word="acp"),
    "acp": _ACP,
    "command": Abilities(),
}
BUILT_IN = ("claude", "codex", "gemini", "opencode")  # each is a kind, a program and a runner that needs no config
