"""Of the owner's own Codex config, only what says which model answers, and who logs in to it."""

import os
import tomllib
from typing import Any

from sereno.errors import explain
from sereno.text.catalogue import outcomes
from sereno_dispatcher.runners.adapter import Unconfined

_CARRIED = (
    *("model", "model_provider", "model_reasoning_effort", "model_context_window", "oss_provider", "service_tier"),
    *("openai_base_url", "chatgpt_base_url", "cli_auth_credentials_store"),
    *("forced_login_method", "forced_chatgpt_workspace_id"),
)


def codex_home(environment: dict[str, str]) -> str:
    return environment.get("CODEX_HOME") or os.path.join(environment.get("HOME", ""), ".codex")


def owners_login(environment: dict[str, str]) -> tuple[dict[str, Any], dict[str, str]]:
    """The settings, and the variables that hold their secrets, since anybody can read a command line."""
    config = _read(f"{codex_home(environment)}/config.toml")
    config |= config.get("profiles", {}).get(config.get("profile"), {})
    settings, secrets = {key: config[key] for key in _CARRIED if key in config}, {}
    if provider := config.get("model_providers", {}).get(name := settings.get("model_provider")):
        if token := provider.pop("experimental_bearer_token", None):
            provider["env_key"], secrets["CODEX_PROVIDER_TOKEN"] = "CODEX_PROVIDER_TOKEN", token
        for number, (header, value) in enumerate(provider.pop("http_headers", {}).items()):
            provider.setdefault("env_http_headers", {})[header] = variable = f"CODEX_PROVIDER_TOKEN_{number}"
            secrets[variable] = value
        settings["model_providers"] = {name: provider}
    return settings, secrets


def _read(path: str) -> dict[str, Any]:
    try:
        with open(path, encoding="utf-8-sig") as file:
            return tomllib.loads(file.read())
    except FileNotFoundError:
        return {}
    except (OSError, ValueError) as error:
        raise Unconfined(outcomes.OWN_CONFIG_UNREADABLE(path=path, cause=explain(error))) from None
