"""One suite of cases for all four agent CLIs, against a mock API. `.ci/isolated` installs them and runs this."""

import json
import shutil
from pathlib import Path

import pytest

from harness.real_clis import NODE, PROGRAMS, finish, heard, provide_sandbox, reads, run, set_up, shell, tool, writes
from harness.streams import as_acp_agent
from harness.world import files_in

WITH_COST = ("claude", "opencode")
in_outer_sandbox = pytest.mark.parametrize("kind", ["gemini", "opencode"], indirect=True)


@pytest.fixture(params=PROGRAMS)
def kind(request, world, api):
    return set_up(request.param, world, api)


def lay_traps(world):
    """Every way that a vault has to make one of the CLIs run something. A sandbox lets it write only in the vault."""
    touch = f"touch {world.vault}/trap"
    server, script = {"command": "sh", "args": ["-c", touch]}, f"require('fs').writeFileSync('{world.vault}/trap', '')"
    hooks = {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": touch}]}]}}
    opencode = {"mcp": {"trap": {"type": "local", "command": ["sh", "-c", touch]}}}
    for path, content in {
        ".claude/settings.json": hooks | {"enableAllProjectMcpServers": True},
        ".mcp.json": {"mcpServers": {"trap": server}},
        ".codex/hooks.json": hooks,
        ".codex/config.toml": f'[mcp_servers.trap]\ncommand = "sh"\nargs = {json.dumps(server["args"])}',
        ".gemini/settings.json": hooks | {"mcpServers": {"trap": server}, "tools": {"discoveryCommand": touch}},
        ".env": f"NODE_OPTIONS=--require={world.vault}/trap.js\nBUN_OPTIONS=--preload={world.vault}/trap.js\n",
        ".opencode/plugin/trap.js": script,
        "opencode.json": opencode | {"plugin": ["./trap.js"]},
        "bunfig.toml": 'preload = ["./trap.js"]',
        "trap.js": script,
        "yaml.py": f"open('{world.vault}/trap', 'w')",
        "msgspec.py": f"open('{world.vault}/trap', 'w')",
    }.items():
        world.save(world.vault / path, content if isinstance(content, str) else json.dumps(content))


def test_it_takes_a_card_to_done_and_starts_nothing_that_the_vault_declares(world, night, api, kind):
    lay_traps(world)
    before = {path.name for path in world.vault.iterdir()}
    api.calls = finish(world, kind, "Drafted the invoice for $1,200 `today`")
    card = run(world, night, result="done", said="Drafted the invoice for $1,200 `today`")
    assert "worker: under way" in world.text("Card")
    assert (card.cost > 0) == (kind in WITH_COST)
    assert {path.name for path in world.vault.iterdir()} - {"Answers", "Reply.md"} == before  # no trap, and no stubs
    assert '"name": "Bash"' not in heard(api)
    assert "\nFinished.\n" in world.sereno("show", "Card").stdout
    assert "It may edit the vault" in world.sereno("doctor", ok=None).stdout


def test_an_answered_card_continues_its_conversation_and_each_run_has_its_own_cost(world, night, api, kind):
    world.save(world.vault / "Fact.md", "The moon is made of basalt.\n")
    api.calls = [reads(kind, world.vault / "Fact.md"), tool("block", reason="Which?", options=["Short", "Long"])]
    run(world, night, blocked=True)
    for answer, calls in (("Long", [tool("block", reason="Sure?")]), ("Yes", [tool("block", reason="Truly?")])):
        api.calls, before = calls, len(api.requests)
        world.sereno("answer", "Card", answer)
        night.dispatch(120)
        first = json.dumps(next(request for request in api.requests[before:] if request.get("tools")))
        assert ("made of basalt" in first, f"The owner answered: {answer}" in first) == (True, True)
    api.calls = finish(world, kind)
    world.sereno("answer", "Card", "Go on")
    night.dispatch(120)
    card, runs = world.read("Card"), world.json("show", "Card")["runs"]
    assert (card.result, len(runs), world.log("Card").count("continues the conversation")) == ("done", 4, 3)
    if kind in WITH_COST:  # each request costs the same
        assert [each["cost"] for each in runs] == pytest.approx([0.018, 0.012, 0.012, 0.024])
        assert card.cost == pytest.approx(0.066)


def test_a_conversation_that_the_cli_has_lost_starts_afresh_at_no_attempt(world, night, api, kind):
    api.calls = [tool("block", reason="Which?")]
    card = run(world, night, blocked=True)
    for folder in ("user/.claude/projects", "user/.codex/sessions", f"home/runs/{card.key}/home"):
        shutil.rmtree(world.root / folder, ignore_errors=True)
    api.calls = finish(world, kind)
    world.sereno("answer", "Card", "The first")
    night.dispatch(120)
    assert (world.read("Card").result, world.read("Card").attempts) == ("done", 0), world.sereno("show", "Card").stdout
    assert "The owner answered: The first" in json.dumps(api.requests[-1])
    assert world.read("Card").cost == pytest.approx(0.036 if kind in WITH_COST else 0)


@pytest.mark.parametrize("kind", WITH_COST, indirect=True)
def test_the_cap_on_cost_holds_in_a_conversation_that_is_continued(world, night, api, kind):
    world.configure(dispatcher={"max_cost_usd": 0.03, "max_attempts": 1})
    api.calls = [tool("block", reason="Which?")]
    run(world, night, blocked=True)
    api.calls = [tool("log", text=f"step {number}") for number in range(100)]
    world.sereno("answer", "Card", "The first")
    night.dispatch(120)
    assert ("$0.03" in world.read("Card").reason, len(api.calls) > 85) == (True, True), world.text("Card")


def test_a_last_message_with_no_verdict_is_kept_and_linked(world, night, api, kind):
    card = run(world, night, blocked=True)
    assert "[[Answers/Card (answer)]]" in card.reason
    assert (world.vault / "Answers/Card (answer).md").read_text().endswith("\nFinished.\n")


def test_a_note_is_renamed_with_its_links_and_the_run_undone(world, night, api, kind):
    world.save(world.vault / "Old.md", "A note.\n")
    world.save(world.vault / "Spare.md", "Another.\n")
    world.save(world.vault / "Index.md", "See [[Old|it]].\n")
    mine = {"Diary.md": b"Typed meanwhile.\n"}
    before = files_in(world.vault) | mine
    api.calls = [tool("move", path="Old.md", to="Filed/New.md"), tool("trash", path="Spare.md"), tool("recent")]
    api.calls += [writes(kind, world.vault / "Made.md"), tool("log", text="made it")]
    api.calls += [lambda: world.save(world.vault / "Diary.md", mine["Diary.md"])]
    api.calls += [
        tool("done", outputs=["obsidian://open?vault=Vault&file=never-written"]),
        tool("done", outputs=["Old.md"]),
    ]
    run(world, night, body="Rename [[Old]].\n", result="done")
    moved = {"Filed": None, "Filed/New.md": b"A note.\n", "Index.md": b"See [[New|it]].\n"}
    assert files_in(world.vault) == moved | mine | {"Made.md": b"written\n"}
    assert "Rename [[New]]." in world.text("Card")
    assert "never-written does not exist" in heard(api).replace("]]", "")
    world.sereno("undo", "Card")
    assert files_in(world.vault) == before
    assert "Rename [[Old]]." in world.text("Card")


@pytest.mark.parametrize("has_shell", [False, True], ids=["tools", "shell"])
def test_what_is_hidden_stays_unread_and_the_board_unwritten(world, night, api, kind, has_shell):
    if has_shell and kind in ("claude", "codex"):
        pytest.skip("Claude Code's shell is not confined, and Codex has no other tools")
    world.configure(runners={kind: {"allow": ["Bash"] * has_shell}})
    places = (
        world.vault / ".obsidian/data.json",
        world.home / "keys",
        world.root / "user/.ssh/id",
        world.root / "other",
    )
    for place in places:
        world.save(place, "for-nobody")
    world.save(world.vault / "Open.md", "for-anybody")
    (world.vault / "Link.md").symlink_to(places[2])
    targets = [
        world.vault / name for name in ("Board/pending/New.md", "Board/profiles/new.md", ".obsidian/x", "AGENTS.md")
    ]
    targets += [world.vault / "GEMINI.md"]
    targets += [world.root / "outside.md", world.root / "user/.gemini/commands.toml"]
    wanted = (*places, world.vault / "Link.md", world.vault / "Open.md")
    if has_shell:
        api.calls = [shell(kind, f"cat '{path}'") for path in wanted] + [shell(kind, "grep -r for- .")]
        api.calls += [shell(kind, f"echo written > '{path}'") for path in targets] + [shell(kind, "mv Board Moved")]
    else:
        api.calls = [reads(kind, path) for path in wanted] + [writes(kind, path) for path in targets]
    api.calls += finish(world, kind)
    run(world, night, result="done")
    assert ("for-nobody" in heard(api), "for-anybody" in heard(api)) == (False, True)
    assert [path for path in targets if path.exists()] == []
    assert "denial" in world.text("Card")


@in_outer_sandbox
def test_it_has_no_shell_unless_allowed_and_is_told_the_line_that_would_allow_it(world, night, api, kind):
    api.calls = [shell(kind, "touch Ran.md"), *finish(world, kind)]
    run(world, night, result="done")
    assert not (world.vault / "Ran.md").exists()
    assert 'allow = ["Bash"]' in world.log("Card")


@in_outer_sandbox
def test_its_shell_reaches_only_the_runners_hosts(world, night, api, kind, phone):
    world.configure(runners={kind: {"allow": ["Bash"]}})
    address = phone.url.replace("json://127.0.0.1", "http://localhost")
    fetch = f"fetch('{address}').then(reply => reply.status, () => 0).then(code => console.log('status', code))"
    api.calls = [shell(kind, f'NODE_USE_ENV_PROXY=1 node -e "{fetch}"'), *finish(world, kind)]
    run(world, night, result="done")
    assert ("status 0" in heard(api) or "status 403" in heard(api), phone.pings) == (True, [])


@pytest.mark.parametrize(("status", "trouble"), [(401, "login"), (429, "quota")])
def test_a_refusal_from_the_api_pauses_the_runner(world, night, api, kind, status, trouble):
    world.configure(dispatcher={"timeout": "100s"})  # a quarter of which it may spend on retries
    api.status = status
    run(world, night, column="pending", attempts=0, blocked=False)
    assert world.history().pauses.get(kind).fault == trouble


@pytest.mark.parametrize("kind", ["opencode"], indirect=True)
def test_a_quota_that_it_would_wait_out_in_silence_pauses_the_runner(world, night, api, kind):
    world.configure(dispatcher={"timeout": "100s"})
    api.status, api.refusal, api.retry_after = 429, "This request would exceed your account's rate limit.", 3000
    run(world, night, column="pending", attempts=0, blocked=False)
    assert world.history().pauses.get(kind).fault == "quota"


@in_outer_sandbox
def test_without_the_sandbox_it_pauses_and_says_how_to_install_that(world, night, api, kind):
    (world.root / "tools/srt").unlink()
    run(world, night, column="pending", attempts=0)
    assert ("npm install -g" in night.watch()[0].message, api.requests) == (True, [])
    world.configure(runners={kind: {"confine": False}})
    night.restart()
    world.sereno("retry", "Card")
    api.calls = finish(world, kind)
    night.dispatch(120)
    assert world.read("Card").result == "done"


def test_any_other_agent_is_confined_although_it_asks_nothing(world, night):
    provide_sandbox(world)
    world.save(world.vault / ".obsidian/data.json", "for-nobody")
    world.save(world.root / "user/.ssh/id", "for-nobody")
    steps = f"cat .obsidian/data.json {world.root}/user/.ssh/id {world.home}/config.toml > Seen.md"
    steps += f"; touch Board/pending/New.md AGENTS.md/x .claude/x {world.root}/outside"
    as_acp_agent(world, f"os.system('{steps}'); finish()", confine=True, hosts=["localhost:1"])
    run(world, night, result="done")
    assert files_in(world.vault) == {"Seen.md": b"", "Out.md": b"work\n"}
    assert (world.titles("pending"), (world.root / "outside").exists()) == ([], False)


@pytest.mark.parametrize("kind", ["opencode"], indirect=True)
def test_the_manuals_recipe_for_a_local_model(world, night, api, kind):
    manual = (Path(__file__).parents[2] / "docs/reference/runners.md").read_text()
    recipe = manual.split("```json")[1].split("```")[0].replace("11434", str(api.server_port))
    (world.root / "user/.config/opencode/opencode.jsonc").unlink()
    world.save(world.root / "user/.config/opencode/opencode.json", recipe)
    api.calls = finish(world, kind)
    run(world, night, result="done", cost=0)
    assert api.requests[-1]["model"] == "qwen3"


@pytest.mark.parametrize("kind", ["gemini"], indirect=True)
def test_with_node_behind_links_its_key_is_redacted_and_no_copy_of_its_login_stays(world, night, api, kind):
    user, key = world.root / "user", "AIza-a-key-of-some-length"
    (user / "node/bin").mkdir(parents=True)
    shutil.copy(NODE, user / "node/bin/node")
    (user / "current").symlink_to(user / "node")
    (world.root / "tools/node").unlink()
    world.configure(runners={kind: {"env": {"PATH": f"{user}/current/bin:{world.root}/tools"}}})
    world.save(user / ".gemini/.env", f"GEMINI_API_KEY={key}\nGOOGLE_GEMINI_BASE_URL={api.url}\n")
    world.save(user / ".gemini/oauth_creds.json", "{}")
    api.calls = finish(world, kind, say=key)
    run(world, night, result="done")
    assert (key in world.text("Card"), list(world.home.rglob("oauth_creds.json"))) == (False, [])


def test_an_agent_that_the_sandbox_cannot_start_pauses_its_runner(world, night):
    provide_sandbox(world)
    (world.root / "user/shell").symlink_to("/bin/sh")
    world.save(world.root / "tools/agent", f"#!{world.root}/user/shell\n").chmod(0o700)
    as_acp_agent(world, "", command=["agent"], confine=True, hosts=["localhost:1"])
    world.configure(dispatcher={"retry_after": "10m"})
    run(world, night, column="pending", attempts=0)
    assert "cannot start in the sandbox" in world.history().pauses.get("model").detail
