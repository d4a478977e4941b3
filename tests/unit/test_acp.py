"""An agent that speaks the Agent Client Protocol, well or badly. The real CLIs are in `test_every_cli.py`."""

import json
import sys
from contextlib import suppress

import psutil
import pytest

from harness import acp_agent
from harness.streams import as_acp_agent
from harness.world import until
from sereno.config.load import load_config
from sereno.home.folder import Home


def run(world, night, script, **settings):
    as_acp_agent(world, script, **settings)
    world.configure(dispatcher={"max_attempts": 1, "retry_after": "10m"})
    world.card("Card")
    night.dispatch(60)
    return world.read("Card")


def test_it_closes_a_card_with_its_cost_and_its_changes(world, night):
    card = run(world, night, "print('Welcome!'); say('Hel'); say('lo.'); finish(); costs(0.4)")
    assert (card.result, card.cost) == ("done", 0.4)
    assert "\nHello.\n" in world.sereno("show", "Card").stdout
    world.sereno("undo", "Card")
    assert not (world.vault / "Out.md").exists()


def test_the_policy_answers_its_requests_and_never_for_always(world, night):
    asked = ["'edit', path='Note.md'", "'edit', path='Board/pending/New.md'", "'read', path='.obsidian/app.json'"]
    asked += ["'delete', path='../outside'", "'execute', command='ls'", "'fetch', url='http://localhost/'"]
    run(world, night, f"say(' '.join([{', '.join(f'may({each})' for each in asked)}]))", allow=["WebFetch"])
    answers = (world.vault / "Answers/Card (answer).md").read_text().splitlines()[-1].replace("_once", "")
    assert answers == "allow reject reject reject reject allow"
    assert 'allow = ["WebFetch", "Bash"]' in world.log("Card")


@pytest.mark.parametrize(
    ("script", "told"),
    [
        ('print(\'{"jsonrpc": "2.0", "res\', flush=True); freeze()', "does not speak the Agent Client Protocol"),
        ("print('words\\n' * 99, flush=True); freeze()", "does not speak the Agent Client Protocol"),
        ("reason = 7", "does not speak the Agent Client Protocol"),
        ("reason = 'max_tokens'", "stopped early (max_tokens)"),
        ("sys.exit('no such thing')", "before it had answered (no such thing)"),
        ("refuse(-32603, 'it broke')", "it broke"),
    ],
)
def test_one_that_breaks_the_protocol_fails_its_card_and_says_how(world, night, script, told):
    card = run(world, night, script)
    assert (card.attempts, told in card.reason, world.history().pauses.all()) == (1, True, {}), card.reason


def test_one_that_stops_answering_fails_before_its_timeout(world, night):
    world.configure(dispatcher={"timeout": "24s"})
    assert "has not answered for 6 s" in run(world, night, "say('On it.'); freeze()").reason


@pytest.mark.parametrize(
    "script",
    [
        "while True: sys.stdout.write('x' * 65536)",
        "while True: say('x' * 65536)",
        "while True: say('x')",
        "while True: print('x' * 65536, file=sys.stderr)",
        "while True: update('tool_call', toolCallId=os.urandom(8).hex(), title='x' * 65536)",
    ],
)
def test_one_that_floods_is_stopped_and_nothing_grows(world, night, script):
    as_acp_agent(world, script)
    world.configure(dispatcher={"max_attempts": 1})
    world.card("Card")
    sizes = []

    def is_over():
        for process in world.processes():
            with suppress(psutil.Error):
                sizes.append(process.memory_info().rss)
        return night.step() and world.read("Card").blocked

    until(is_over, 120)
    assert ("floods its output" in world.read("Card").reason, max(sizes) < 150e6) == (True, True), max(sizes)


@pytest.mark.parametrize(
    ("script", "fault"),
    [
        ("refuse(-32000, 'Authentication required')", "login"),
        ("refuse(429, 'Come back tomorrow')", "quota"),
        ("print('Rate limit reached; retrying', file=sys.stderr, flush=True); wait()", "quota"),
        ("say('[Retry 1/10] QUOTA_EXCEEDED. Retrying in 900s...', 'agent_thought_chunk'); wait()", "quota"),
        ("update('tool_call', toolCallId='a', title='a'); time.sleep(2); os.write(2, b'429\\n'); wait()", "quota"),
        ("print('https://accounts.google.com/o/oauth2/v2/auth', flush=True); freeze()", "login"),
        ("refuse(400, 'API key not valid. Please pass a valid API key.')", "login"),
        ("refuse(-32603, 'Connection blocked by network allowlist')", "sandbox"),
        ("wait()", "outage"),
    ],
)
def test_a_refusal_pauses_its_runner_at_no_attempt_even_if_it_retries_in_silence(world, night, script, fault):
    world.configure(dispatcher={"timeout": "24s"})
    card = run(world, night, script)
    assert (card.attempts, card.blocked, world.history().pauses.get("model").fault) == (0, False, fault)


def test_a_refusal_that_passes_is_none(world, night):
    world.configure(dispatcher={"timeout": "24s"})
    script = "print('429', file=sys.stderr, flush=True)\nfor _ in range(14): time.sleep(0.5); say('.')\nfinish()"
    assert (run(world, night, script).result, world.history().pauses.all()) == ("done", {})


def test_one_that_cannot_load_a_conversation_starts_afresh(world, night):
    script = "finish() if 'The owner answered: Long' in str(request) else os.system('sereno block Which >&2')"
    assert run(world, night, f"say('On it.'); {script}").blocked
    world.sereno("answer", "Card", "Long")
    night.dispatch()
    assert (world.read("Card").result, world.read("Card").attempts) == ("done", 0)


def test_a_result_too_long_to_hold_ends_its_call_and_no_more(world, night):
    script = "update('tool_call', toolCallId='a', title='Read the scan', kind='read')"
    script += "; update('tool_call_update', toolCallId='a', status='completed', rawOutput='x' * 30_000_000); finish()"
    assert run(world, night, script).result == "done"
    assert "Read the scan" in world.sereno("show", "Card").stdout


@pytest.mark.parametrize(
    ("table", "kind"),
    [
        ({"command": ["/opt/gemini"], "args": ["--model", "pro"]}, "gemini"),
        ({"command": ["gemini", "--acp"]}, "gemini"),
        ({"command": ["gemini", "-p", "Do it."]}, "command"),
        ({"command": ["gemini"], "kind": "command"}, "command"),
        ({"command": ["gemini"], "args": ["--prompt=go"]}, "command"),
        ({"command": ["my-wrapper"]}, "command"),
    ],
)
def test_a_runner_named_after_a_cli_is_confined_unless_it_is_plainly_a_command(world, table, kind):
    world.configure(runners={"gemini": table})
    assert load_config(Home(str(world.home))).runners["gemini"].kind == kind


@pytest.mark.parametrize(
    ("kind", "path", "text", "told"),
    [
        ("gemini", "Vault/.gemini/settings.json", "{}", "would run what .gemini/"),
        ("gemini", "user/.gemini/settings.json", '{"security": 3}', "settings.json cannot be read"),
        ("opencode", "user/.config/opencode/opencode.json", '{"provider": null}', "opencode.json cannot be read"),
    ],
)
def test_settings_that_it_must_not_or_cannot_use_pause_its_runner(world, night, kind, path, text, told):
    world.save(world.root / path, text)
    assert run(world, night, "finish()", kind=kind).attempts == 0
    assert told in world.history().pauses.get("model").detail


def test_a_token_that_opencode_renews_is_written_back_even_if_its_keeper_is_killed(world, night):
    login = {"type": "oauth", "access": "a", "refresh": "old", "expires": 1}
    owners = world.save(world.root / "user/.local/share/opencode/auth.json", json.dumps({"mock": login}))
    renewed = json.dumps({"mock": login | {"refresh": "new", "expires": 2}})
    script = f"open(os.environ['XDG_DATA_HOME'] + '/opencode/auth.json', 'w').write({renewed!r})"
    script += "; import psutil; psutil.Process().parent().parent().kill(); freeze()"
    run(world, night, script, kind="opencode", command=[sys.executable, acp_agent.__file__, script])
    assert (json.loads(owners.read_text())["mock"]["refresh"], list(world.home.rglob("auth.json"))) == ("new", [])


def test_half_an_emoji_breaks_nothing(world, night):
    assert run(world, night, "say('Cut ' + chr(0xD83D)); finish()").result == "done"


def test_a_key_in_its_last_words_is_redacted_before_they_are_cut(world, night):
    card = run(world, night, "sys.exit('x' * 180 + os.environ['KEY'])", env={"KEY": "sk-" + "secret" * 30})
    assert "sk-secret" not in card.reason
