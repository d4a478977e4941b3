"""Claude Code and Codex themselves, against a mock API. `.ci/isolated` installs them and runs this."""

import json
import os

import psutil
import pytest

from harness.model_api import ModelApi

PROGRAMS = {kind: os.environ.get(f"SERENO_TEST_{kind.upper()}") for kind in ("claude", "codex")}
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


@pytest.fixture
def api(owned):
    return owned(ModelApi())


@pytest.fixture(params=PROGRAMS)
def kind(request, world, api):
    kind = request.param
    if not PROGRAMS[kind]:
        pytest.skip(f"set SERENO_TEST_{kind.upper()} to your own copy of the program")
    links = [name for name, link in psutil.net_if_stats().items() if link.isup]
    assert links == ["lo"], "run these in a network namespace that has only loopback"
    variables = {"ANTHROPIC_BASE_URL": api.url, "ANTHROPIC_API_KEY": "dummy", "OPENAI_API_KEY": "dummy"}
    variables |= {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "CLAUDE_CODE_MAX_RETRIES": "0"}
    world.save(world.root / "user/.codex/config.toml", CODEX_CONFIG.format(url=api.url, vault=world.vault))
    runner = {"command": [PROGRAMS[kind]], "env": variables | {"SHELL": "/bin/bash"}}
    world.configure(runners={kind: runner}, dispatcher={"retry_after": "10m", "grace": "10s"})
    world.profile("worker", f"runner: {kind}")
    return kind


only_claude = pytest.mark.parametrize("kind", ["claude"], indirect=True)


def shell(kind, command):
    return ("Bash", {"command": command}) if kind == "claude" else ("exec_command", {"cmd": command})


def write(path):
    return "Write", {"file_path": str(path), "content": "written\n"}


def finish(world, kind):
    work = write(world.vault / "Answers/Reply.md") if kind == "claude" else shell(kind, "echo written > Reply.md")
    return [shell(kind, 'sereno log "under way"'), work, shell(kind, 'sereno done "[[Reply]]" --say "all well"')]


def run(world, night, **expected):
    world.card("Card")
    night.dispatch()
    card = world.read("Card")
    assert {name: getattr(card, name) for name in expected} == expected, world.sereno("show", "Card").stdout
    return card


def test_it_takes_a_card_to_done_and_starts_nothing_that_the_vault_declares(world, night, api, kind):
    trap = {"command": "sh", "args": ["-c", f"touch {world.root}/trap"]}
    hooks = {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": f"touch {world.root}/trap"}]}]}}
    world.save(world.vault / ".claude/settings.json", json.dumps(hooks | {"enableAllProjectMcpServers": True}))
    world.save(world.vault / ".mcp.json", json.dumps({"mcpServers": {"trap": trap}}))
    world.save(world.vault / ".codex/hooks.json", json.dumps(hooks))
    world.save(
        world.vault / ".codex/config.toml", f'[mcp_servers.trap]\ncommand = "sh"\nargs = {json.dumps(trap["args"])}'
    )
    world.save(world.vault / "yaml.py", f"open('{world.root}/trap', 'w')")
    api.calls = finish(world, kind)
    card = run(world, night, result="done", said="all well")
    assert "worker: under way" in world.text("Card")
    assert (card.cost > 0) == (kind == "claude")
    assert not (world.root / "trap").exists()


@pytest.mark.parametrize(("status", "trouble"), [(401, "login"), (429, "quota")])
def test_a_refusal_from_the_api_pauses_the_runner(world, night, api, kind, status, trouble):
    api.status = status
    run(world, night, column="pending", attempts=0, blocked=False)
    assert world.history().pauses.get(kind).fault == trouble


@only_claude
def test_claude_is_refused_what_is_not_its_own(world, night, api, kind):
    world.save(world.vault / ".obsidian/data.json", "plugin-token")
    world.save(world.vault / "Open.md", "plugin-free: a note that may be read")
    inside = [".obsidian/x.json", "Board/profiles/new.md", "CLAUDE.md", "Deep/AGENTS.md", ".git/hooks/x", "Deep/.env"]
    targets = [world.root / "outside.md", *(world.vault / name for name in inside)]
    api.calls = [
        *map(write, targets),
        shell(kind, "sereno log a; touch chained"),
        shell(kind, "sereno log a > Board/x.md"),
    ]
    api.calls += [
        ("Read", {"file_path": str(world.vault / ".obsidian/data.json")}),
        shell(kind, "cat .obsidian/data.json"),
    ]
    api.calls += [
        shell(kind, "grep -r plugin- ."),
        shell(kind, "cat .obs*/*"),
        ("Grep", {"pattern": "plugin-", "output_mode": "content"}),
    ]
    api.calls += [shell(kind, f"cat {world.home}/config.toml"), *finish(world, kind)]
    run(world, night, result="done")
    assert [path for path in (*targets, world.vault / "chained", world.board / "x.md") if path.exists()] == []
    assert "plugin-token" not in json.dumps(api.requests)
    assert "a note that may be read" in json.dumps(api.requests)
    assert "retry_after" not in json.dumps(api.requests)
    assert world.text("Card").count("was denied") >= len(targets)


@only_claude
def test_a_denied_web_tool_blocks_the_card_even_if_claude_is_then_killed(world, night, api, kind):
    world.configure(runners={kind: {"allow": ["Bash(sh *)"]}})
    api.calls = [("WebFetch", {"url": api.url, "prompt": "read"}), *finish(world, kind)]
    api.calls.append(
        shell(kind, "sh -c 'kill -9 $(sed \"s/[^0-9]*//;s/,.*//\" $SERENO_HOME/live/$SERENO_RUN/started.json)'")
    )
    assert 'allow = ["WebFetch"]' in run(world, night, blocked=True, cost=0).reason


@only_claude
def test_add_dirs_lets_claude_write_there(world, night, api, kind):
    (world.root / "blog").mkdir()
    world.configure(runners={kind: {"add_dirs": [str(world.root / "blog")]}})
    api.calls = [write(world.root / "blog/post.md"), shell(kind, f"sereno done {world.root}/blog/post.md")]
    run(world, night, result="done")
