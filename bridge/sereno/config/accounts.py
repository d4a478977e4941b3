"""Which account each CLI will use, and which of Sereno's own variables it needs for that."""

import os
from collections.abc import Mapping
from contextlib import suppress

import msgspec
from msgspec import Struct


class Account(Struct, frozen=True):
    description: str  # for `doctor`
    variables: str  # a pattern


_CLAUDE = r"ANTHROPIC_\w+|CLAUDE_\w+"
_PROVIDERS = {
    "CLAUDE_CODE_USE_BEDROCK": Account("Amazon Bedrock", _CLAUDE + r"|AWS_\w+"),
    "CLAUDE_CODE_USE_VERTEX": Account(
        "Google Vertex AI", _CLAUDE + r"|CLOUD_ML_REGION|VERTEX_REGION_\w+|GOOGLE_\w+|GCLOUD_PROJECT|CLOUDSDK_\w+"
    ),
    "CLAUDE_CODE_USE_FOUNDRY": Account("Microsoft Foundry", _CLAUDE + r"|AZURE_\w+"),
}


def of_claude(environment: Mapping[str, str]) -> Account:
    """In the order in which Claude Code chooses, when nobody is there to be asked."""
    settings = claude_settings(environment)
    given = settings.get("env")
    known = {**environment, **(given if isinstance(given, dict) else {})}
    for switch, provider in _PROVIDERS.items():
        if str(known.get(switch, "")).lower() in ("1", "true", "yes", "on"):
            return provider
    for name in ("ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY"):
        if known.get(name):
            return Account(f"{name}, which is billed by use and comes before any subscription", _CLAUDE)
    if settings.get("apiKeyHelper"):
        return Account("the key of its `apiKeyHelper`, which comes before any subscription", _CLAUDE)
    login = "CLAUDE_CODE_OAUTH_TOKEN" if known.get("CLAUDE_CODE_OAUTH_TOKEN") else "its own login"
    return Account(f"{login}. The dollar caps stop a subscription too, by the CLI's estimate of each run", _CLAUDE)


def of_codex(environment: Mapping[str, str]) -> Account:
    description = "CODEX_API_KEY, which is billed by use" if environment.get("CODEX_API_KEY") else "its own login"
    return Account(description, r"OPENAI_\w+|CODEX_\w+")


def of_gemini(environment: Mapping[str, str]) -> Account:
    description = "GEMINI_API_KEY, unless it has a login" if environment.get("GEMINI_API_KEY") else "its own login"
    return Account(
        description, r"GEMINI_(?:API_KEY\w*|MODEL|CLI_HOME)|GOOGLE_(?:API_KEY|(?:CLOUD|GENAI|GEMINI|VERTEX)_\w+)"
    )


def of_opencode(_environment: Mapping[str, str]) -> Account:
    description = "the providers of its own login and config, and the keys in its runner's `env_file`"
    return Account(description, r"OPENCODE_(?:API_KEY|CONFIG|CONFIG_CONTENT)|XDG_(?:CONFIG|DATA|CACHE)_HOME")


def claude_settings(environment: Mapping[str, str]) -> dict[str, object]:
    folder = environment.get("CLAUDE_CONFIG_DIR") or os.path.join(environment.get("HOME", ""), ".claude")
    with suppress(OSError, ValueError), open(f"{folder}/settings.json", encoding="utf-8-sig") as file:
        return msgspec.json.decode(file.read(), type=dict[str, object])
    return {}
