"""The agent CLIs themselves, pointed at the mock API, and each one's names for its tools."""

import json
import os
import shutil
from shlex import quote

import psutil
import pytest

PROGRAMS = {kind: os.environ.get(f"SERENO_TEST_{kind.upper()}") for kind in ("claude", "codex", "gemini", "opencode")}
SANDBOX, NODE = os.environ.get("SERENO_TEST_SRT"), os.environ.get("SERENO_TEST_NODE")
CODEX_CONFIG = """\
model = "mock-model"
model_provider = "mock"
[model_providers.mock]
name = "mock"
base_url = "{url}/v1"
env_key = "OPENAI_API_KEY"
request_max_retries = 0
stream_max_retries = 0
# The owner has trusted the vault before, in a session of their own.
[projects."{vault}"]
trust_level = "trusted"
"""


def set_up(kind, world, api):
    """As its owner would have it for use at the keyboard."""
    if not PROGRAMS[kind]:
        pytest.skip(f"set SERENO_TEST_{kind.upper()} to your own copy of the program")
    user, variables = world.root / "user", {"SHELL": "/bin/bash"}
    if kind == "claude":
        variables |= {"ANTHROPIC_BASE_URL": api.url, "ANTHROPIC_API_KEY": "dummy"}
        variables |= {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "CLAUDE_CODE_MAX_RETRIES": "0"}
    elif kind == "codex":
        variables |= {"OPENAI_API_KEY": "dummy"}
        world.save(user / ".codex/config.toml", CODEX_CONFIG.format(url=api.url, vault=world.vault))
    elif kind == "gemini":
        world.save(user / ".gemini/.env", f"GEMINI_API_KEY=dummy\nGOOGLE_GEMINI_BASE_URL={api.url}\n")
        settings = {"security": {"auth": {"selectedType": "gemini-api-key"}}, "model": {"name": "gemini-2.5-pro"}}
        world.save(user / ".gemini/settings.json", json.dumps(settings | {"tools": {"allowed": ["run_shell_command"]}}))
    else:
        options, cost = {"baseURL": f"{api.url}/v1", "apiKey": "dummy"}, {"cost": {"input": 4, "output": 20}}
        cost |= {"limit": {"context": 200_000, "output": 8000}}
        provider = {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"small": cost}}
        config = {"provider": {"mock": provider}, "model": "mock/small", "permission": "allow"}
        world.save(user / ".config/opencode/opencode.jsonc", "// Mine.\n" + json.dumps(config))
    provide_sandbox(world)
    runner = {"command": [PROGRAMS[kind]], "env": variables}
    world.configure(runners={kind: runner}, dispatcher={"retry_after": "10m", "grace": "10s"})
    world.profile("worker", f"runner: {kind}")
    return kind


def provide_sandbox(world):
    if not SANDBOX:
        pytest.skip("set SERENO_TEST_SRT and SERENO_TEST_NODE to the programs")
    links = [name for name, link in psutil.net_if_stats().items() if link.isup]
    assert links == ["lo"], "run these in a network namespace that has only loopback"
    programs = {"srt": SANDBOX, "node": NODE} | {
        name: shutil.which(name, path=os.defpath) for name in ("bwrap", "socat", "rg", "which")
    }
    for name, program in programs.items():
        if not (world.root / "tools" / name).exists():
            (world.root / "tools" / name).symlink_to(program)


def shell(kind, command):
    return {
        "claude": ("Bash", {"command": command}),
        "codex": ("exec_command", {"cmd": command}),
        "gemini": ("run_shell_command", {"command": command}),
        "opencode": ("bash", {"command": command, "description": "A step"}),
    }[kind]


def reads(kind, path):
    return {
        "claude": ("Read", {"file_path": str(path)}),
        "codex": shell(kind, f"cat {quote(str(path))}"),
        "gemini": ("read_file", {"file_path": str(path)}),
        "opencode": ("read", {"filePath": str(path)}),
    }[kind]


def writes(kind, path):
    return {
        "claude": ("Write", {"file_path": str(path), "content": "written\n"}),
        "codex": shell(kind, f"mkdir -p {quote(str(path.parent))}; echo written > {quote(str(path))}"),
        "gemini": ("write_file", {"file_path": str(path), "content": "written\n"}),
        "opencode": ("write", {"filePath": str(path), "content": "written\n"}),
    }[kind]


def finish(world, kind, say="all well", note="Reply"):
    work = writes(kind, world.vault / f"{'' if kind == 'codex' else 'Answers/'}{note}.md")
    return [tool("log", text="under way"), work, tool("done", outputs=[f"[[{note}]]"], say=say)]


def tool(name, **arguments):
    return f"mcp__sereno__{name}", arguments


def heard(api):
    return json.dumps(api.requests)


def run(world, night, header="", body="Do it.\n", **expected):
    world.card("Card", header, body)
    night.dispatch(120)
    card = world.read("Card")
    assert {name: getattr(card, name) for name in expected} == expected, world.sereno("show", "Card").stdout
    return card
