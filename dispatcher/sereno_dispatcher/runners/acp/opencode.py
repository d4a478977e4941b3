"""OpenCode, with the owner's providers and none of their other settings."""

import os
import re
from contextlib import suppress
from functools import reduce
from typing import Any

import msgspec
from msgspec import Struct

from sereno.errors import Flawed, SerenoError
from sereno.home.folder import RecordFolder, write_file
from sereno.home.runs import CLI_FILES
from sereno.notes.files import read_text
from sereno_dispatcher.runners.acp import settings
from sereno_dispatcher.runners.acp.adapter import Acp, Setup, agents_home
from sereno_dispatcher.runners.acp.opencode_stream import OpenCodeStream
from sereno_dispatcher.runners.acp.sandbox import Needs
from sereno_dispatcher.runners.adapter import Invocation

_LOGINS = ".local/share/opencode/auth.json"
_WHOSE_LOGINS = "logins.json"  # for whoever ends the run, which may not be its keeper
_HOSTS = {
    "anthropic": ["api.anthropic.com"],
    "github-copilot": ["api.githubcopilot.com", "api.github.com"],
    "google": ["generativelanguage.googleapis.com"],
    "openai": ["api.openai.com", "auth.openai.com", "chatgpt.com"],
    "opencode": ["opencode.ai"],
    "openrouter": ["openrouter.ai"],
}
_SWITCHES = ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "CLAUDE_CODE", "EXTERNAL_SKILLS")


_ByProvider = dict[str, dict[str, Any]]


class _Owners(Struct, omit_defaults=True):
    """Only what says which model answers."""

    provider: _ByProvider = {}
    model: str = ""
    small_model: str = ""
    enabled_providers: list[str] | None = None
    disabled_providers: list[str] | None = None


class OpenCode(Acp):
    program = "opencode"
    logins = (_LOGINS,)
    its_code = (".opencode/", "opencode.json", "opencode.jsonc")
    reader = OpenCodeStream

    def setup(self, invocation: Invocation, home: str) -> Setup:
        runner, logins = invocation.runner, settings.read(_owners_logins(invocation), _ByProvider)
        config = _owners_config(invocation) | ({"model": invocation.model} if invocation.model else {})
        settings.write(home, _LOGINS, logins)
        RecordFolder(f"{invocation.folder}/{CLI_FILES}").save(_WHOSE_LOGINS, _owners_logins(invocation))
        if catalogue := settings.read_text(f"{_folder(invocation, 'CACHE', '.cache')}/models.json"):
            settings.write(home, ".cache/opencode/models.json", catalogue)
        own = {"OPENCODE_CONFIG": "", "XDG_CONFIG_HOME": f"{home}/.config"}
        own |= {"XDG_DATA_HOME": f"{home}/.local/share", "XDG_CACHE_HOME": f"{home}/.cache"}
        own |= {
            f"OPENCODE_DISABLE_{name}": "1"
            for name in (*_SWITCHES, *(() if runner.trust_vault else ["PROJECT_CONFIG"]))
        }
        own["OPENCODE_CONFIG_CONTENT"] = msgspec.json.encode(config | _rules(invocation)).decode()
        return Setup(
            Needs(_hosts(config, logins, catalogue), self.its_code, has_own_server=True),
            ["--print-logs", "--log-level", "ERROR"],
            own,
            [*settings.secrets_in(logins), *settings.secrets_in(config)],
            chooses_model=True,
        )

    def clear_away(self, folder: str) -> None:
        if path := RecordFolder(f"{folder}/{CLI_FILES}").load(_WHOSE_LOGINS, str):
            with suppress(SerenoError, OSError):
                _write_back(f"{agents_home(folder)}/{_LOGINS}", path)
        super().clear_away(folder)


def _write_back(copy: str, path: str) -> None:
    """A provider may end a token when it gives the next, which the owner's own OpenCode then needs."""
    logins, is_renewed = settings.read(path, _ByProvider), False
    with suppress(OSError, Flawed, ValueError, KeyError, TypeError, AttributeError):
        for name, login in msgspec.json.decode(read_text(copy)).items():
            if logins.get(name, {}).get("type") == "oauth" and login["expires"] > logins[name]["expires"]:
                logins[name] |= {"access": str(login["access"]), "refresh": str(login["refresh"])}
                logins[name]["expires"], is_renewed = int(login["expires"]), True
    if is_renewed:
        write_file(os.path.realpath(path), msgspec.json.encode(logins), durable=True)


def _folder(invocation: Invocation, kind: str, default: str) -> str:
    given = invocation.environment
    return f"{given.get(f'XDG_{kind}_HOME') or os.path.join(given.get('HOME', ''), default)}/opencode"


def _owners_logins(invocation: Invocation) -> str:
    return f"{_folder(invocation, 'DATA', '.local/share')}/auth.json"


def _owners_config(invocation: Invocation) -> dict[str, Any]:
    """The sandbox would hide a file that it names, so that is read here."""
    folder, given = _folder(invocation, "CONFIG", ".config"), invocation.environment
    files = [f"{folder}/{name}" for name in ("config.json", "opencode.json", "opencode.jsonc")]
    read = [settings.read(file, _Owners) for file in filter(None, [*files, given.get("OPENCODE_CONFIG")])]
    read.append(settings.parsed(given.get("OPENCODE_CONFIG_CONTENT", ""), "OPENCODE_CONFIG_CONTENT", _Owners))
    config: dict[str, Any] = reduce(_merged, msgspec.to_builtins(read), {"provider": {}})

    def content(found: re.Match[str]) -> str:
        path = os.path.join(folder, re.sub("^~", lambda _: given.get("HOME", ""), found[2]))
        value = settings.read_text(path).strip() if found[1] == "file" else given.get(found[2], "")
        return msgspec.json.encode(value).decode()[1:-1]

    text = re.sub(r"\{(file|env):([^{}\"]+)\}", content, msgspec.json.encode(config).decode())
    # In the sandbox, 127.0.0.1 is the sandbox's own, and `localhost` is this machine.
    return msgspec.json.decode(text.replace("://127.0.0.1", "://localhost"), type=dict[str, Any])


def _merged(earlier: Any, later: Any) -> Any:
    if not (isinstance(earlier, dict) and isinstance(later, dict)):
        return later
    return earlier | {key: _merged(earlier.get(key), value) for key, value in later.items()}


def _rules(invocation: Invocation) -> dict[str, Any]:
    """It asks before anything but a read. A formatter or a language server would run the vault's code."""
    free = dict.fromkeys(("read", "glob", "grep", "list", "todowrite", "sereno_*"), "allow")
    search = "allow" if "WebSearch" in invocation.runner.allow else "deny"
    never = dict.fromkeys(("task", "question", "skill", "codesearch"), "deny")
    return {
        "permission": {"*": "ask", **free, **never, "websearch": search},
        "experimental": {"continue_loop_on_deny": True, "mcp_timeout": 600_000},
        "formatter": False,
        "lsp": False,
        "snapshot": False,
        "share": "disabled",
        "autoupdate": False,
    }


def _hosts(config: dict[str, Any], logins: _ByProvider, catalogue: str) -> list[str]:
    """Those of the model's provider; or, where it is left to choose, of all that it knows."""
    providers, chosen, found = config["provider"], config.get("model", "").partition("/")[0], []
    for name in [chosen] if chosen else [*providers, *logins] or ["opencode"]:
        options = providers.get(name, {}).get("options")
        own = settings.host_of(options.get("baseURL")) if isinstance(options, dict) else []
        found += own or _HOSTS.get(name) or _host_in(catalogue, name)
    return found


def _host_in(catalogue: str, provider: str) -> list[str]:
    """OpenCode's list of the providers that it knows."""
    with suppress(ValueError, KeyError):
        return settings.host_of(msgspec.json.decode(catalogue, type=_ByProvider)[provider]["api"])
    return []
