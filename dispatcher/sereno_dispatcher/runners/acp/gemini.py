"""Gemini CLI, with the owner's login and none of their other settings."""

import io
import os
import re
from typing import Any

from msgspec import Struct
lazy from dotenv import dotenv_values

from sereno.text.catalogue import outcomes
from sereno_dispatcher.runners.acp import settings
from sereno_dispatcher.runners.acp.adapter import Acp, Setup
from sereno_dispatcher.runners.acp.sandbox import Needs
from sereno_dispatcher.runners.adapter import Invocation, Unconfined

_HOSTS = ("generativelanguage", "cloudcode-pa", "oauth2", "aiplatform")  # of googleapis.com
_LOGIN_FILES = ("oauth_creds.json", "google_accounts.json", "gemini-credentials.json")


class _Owners(Struct):
    security: dict[str, Any] = {}
    model: dict[str, Any] | str = {}  # older releases wrote its name alone


class Gemini(Acp):
    program = "gemini"
    its_code = (".gemini/", ".env")
    logins = tuple(f".gemini/{name}" for name in _LOGIN_FILES)

    def setup(self, invocation: Invocation, home: str) -> Setup:
        self._refuse_vaults_code(invocation)
        given, account = invocation.environment, invocation.runner.abilities.account
        folder = f"{given.get('GEMINI_CLI_HOME') or given.get('HOME', '')}/.gemini"
        settings.write(
            home, ".gemini/settings.json", _settings(invocation, settings.read(f"{folder}/settings.json", _Owners))
        )
        for name in _LOGIN_FILES:
            if text := settings.read_text(f"{folder}/{name}"):
                settings.write(home, f".gemini/{name}", text)
        saved = dotenv_values(stream=io.StringIO(settings.read_text(f"{folder}/.env")))
        wanted = account(given).variables if account else ""
        login = {name: value for name, value in saved.items() if value and re.fullmatch(wanted, name)} | given
        # Distrusting the vault would also drop Sereno's tools, so its code is hidden instead.
        own = {"GEMINI_CLI_HOME": home, "GEMINI_CLI_TRUST_WORKSPACE": "true"}
        own |= {"GEMINI_CLI_NO_RELAUNCH": "true", "GEMINI_SANDBOX": "false", "NO_BROWSER": "true"}
        return Setup(
            Needs(_hosts(login), self.its_code),
            ["--model", invocation.model] if invocation.model else [],
            login | own,
            list(settings.secrets_in(settings.read(f"{folder}/oauth_creds.json", dict))),
            chooses_model=True,
        )

    def _refuse_vaults_code(self, invocation: Invocation) -> None:
        """Only the sandbox could keep it from that."""
        for name in () if invocation.runner.confine or invocation.runner.trust_vault else self.its_code:
            if os.path.lexists(f"{invocation.policy.vault}/{name}"):
                raise Unconfined(outcomes.WOULD_RUN_VAULTS_CODE(name=name))


def _hosts(variables: dict[str, str]) -> list[str]:
    urls = (variables.get(name) for name in ("GOOGLE_GEMINI_BASE_URL", "GOOGLE_VERTEX_BASE_URL"))
    regional = [f"{place}-aiplatform"] if (place := variables.get("GOOGLE_CLOUD_LOCATION")) else []
    return [host for url in urls for host in settings.host_of(url)] or [
        f"{each}.googleapis.com" for each in (*_HOSTS, *regional)
    ]


def _settings(invocation: Invocation, owners: _Owners) -> dict[str, Any]:
    """Its search runs at Google without asking, and a subagent's calls are not told."""
    runner, model = invocation.runner, owners.model if isinstance(owners.model, str) else owners.model.get("name")
    return {
        "security": {"auth": owners.security.get("auth", {})},
        "model": {"name": model} if model else {},
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        "privacy": {"usageStatisticsEnabled": False},
        "context": {"fileName": ".none", "fileFiltering": {"respectGitIgnore": False}},
        "tools": {"exclude": [] if "WebSearch" in runner.allow else ["google_web_search"]},
        "experimental": {"enableAgents": False},
        "skills": {"enabled": runner.trust_vault},
        "hooksConfig": {"enabled": runner.trust_vault},
    }
