"""A runner's cards go to its fallback while it is unavailable."""

import time

import pytest

from harness.streams import as_runner, emit, plan_limit, result, says
from harness.world import FINISH, HANG
from sereno.text.times import HOUR

SPARE_WORK = f"{FINISH}\n{emit({'type': 'turn.completed'})}"


def with_fallback(world, first, **settings):
    """`first` is what the first runner does. The script tells the two apart by their `env`."""
    as_runner(world, fallback="spare", **settings)
    spare = {"kind": "codex", "command": world.config["runners"]["model"]["command"], "env": {"SPARE": "1"}}
    world.configure(runners={"spare": spare}, dispatcher={"concurrency": 1})
    world.profile("worker", "runner: model\nmodel: sonnet")
    world.script("default", f'if [ "$SPARE" ]; then echo "$*" > "$scripts/given"; {SPARE_WORK} else\n{first}\nfi')


def test_ten_cards_close_on_the_fallback_with_one_notice_and_later_ones_go_back(world, night, phone):
    with_fallback(world, plan_limit(int(time.time() + 9 * HOUR)))
    world.configure(notifier={"urls": [phone.url]})
    for number in range(10):
        world.card(f"Card {number}")
    for _ in range(4):
        night.dispatch()
        night.watch()
        night.notify()
        night.passes(2.2 * HOUR)
    assert [world.read(title).attempts for title in world.titles("done")] == [0] * 10
    assert (len(world.launches()), "sonnet" in (world.scripts / "given").read_text()) == (11, False)
    assert all("its fallback 'spare' takes this card" in world.log(title) for title in world.titles("done"))
    assert ["go to 'spare'" in push["message"] for push in phone.pushes] == [True]
    world.card("Later", script=f'[ -z "$SPARE" ] && {FINISH}\n{emit(says(), result())}')
    night.passes(HOUR)
    night.dispatch()
    assert (world.read("Later").result, "fallback" in world.log("Later"), night.watch()) == ("done", False, [])


def test_a_run_that_may_have_partly_published_is_not_handed_over(world, night):
    with_fallback(world, emit(says()) + plan_limit(int(time.time() + HOUR)), allow=["Bash(git push *)"])
    world.card("Card")
    night.dispatch()
    assert ("may have partly run" in world.read("Card").reason, len(world.launches())) == (True, 1)


def test_a_spent_budget_is_no_reason_to_hand_over(world, night):
    with_fallback(world, f"{FINISH}\n{emit(says(), result(cost=4))}")
    world.configure(dispatcher={"max_cost_usd": 5, "daily_budget_usd": 6})
    world.card("First", age=9)
    world.card("Second")
    night.dispatch()
    assert world.launches() == ["First"]


def test_nor_does_a_fallback_take_a_card_that_the_budget_would_have_held(world, night):
    with_fallback(world, emit(says()) + plan_limit(int(time.time() + HOUR)).replace('usd": 0', 'usd": 4'))
    world.configure(dispatcher={"max_cost_usd": 5, "daily_budget_usd": 6})
    world.card("Card")
    night.dispatch()
    assert (world.launches(), "budget" in world.json("list")[0]["waiting"]) == (["Card"], True)


def test_cards_wait_while_the_fallback_is_unavailable_too(world, night):
    with_fallback(world, plan_limit(int(time.time() + HOUR)))
    world.configure(runners={"spare": {"command": ["no-such-program"]}})
    world.card("Card")
    night.dispatch()
    night.watch()
    night.passes(1)
    assert (world.launches(), world.read("Card").attempts) == (["Card"], 0)
    assert ["go to 'spare'" in alert.message for alert in night.watch()] == [False, False]


@pytest.mark.parametrize(
    ("other", "told"),
    [
        ({"kind": "codex", "fallback": "claude"}, "claude → other → claude"),
        ({"kind": "codex", "allow": ["WebSearch"]}, "its `allow` has WebSearch"),
        ({"kind": "codex", "add_dirs": ["~/blog"]}, "another folder outside the vault"),
        ({"kind": "claude", "args": ["--mcp-config", "servers.json"]}, "another MCP server"),
        ({"kind": "claude", "trust_vault": True}, "the vault's own code"),
        ({"kind": "claude", "allow": ["Bash(git push *)"]}, "has Bash(git push *)"),
        ({"kind": "opencode", "confine": False}, "not confined"),
        ({"kind": "acp", "command": ["agent"], "hosts": ["*.example.com"]}, "can reach *.example.com"),
        ({"command": ["true"]}, "not confined"),
        ({"kind": "codex", "fallback": "gemni"}, "gemini"),
    ],
)
def test_a_circle_or_a_fallback_that_may_do_more_is_a_config_error(world, other, told):
    world.configure(runners={"claude": {"fallback": "other"}, "other": other})
    assert told in world.refusal("list")


@pytest.mark.parametrize(
    ("first", "other", "is_wider"),
    [
        ({"kind": "opencode", "allow": ["Bash"]}, {"kind": "claude", "allow": ["Bash"]}, True),
        ({"kind": "opencode", "allow": ["WebFetch"]}, {"kind": "codex", "allow": ["WebFetch"]}, True),
        ({"kind": "gemini", "allow": ["Bash"]}, {"kind": "opencode", "allow": ["Bash"], "hosts": ["a.example"]}, True),
        ({"kind": "claude", "args": ["--mcp-config", "a"]}, {"kind": "claude", "args": ["--mcp-config", "b"]}, True),
        ({"kind": "claude", "allow": ["Bash"]}, {"kind": "opencode", "allow": ["Bash"]}, False),
        ({"kind": "claude", "allow": ["WebFetch"]}, {"kind": "codex", "allow": ["WebFetch"]}, True),
        ({"kind": "codex", "allow": ["WebFetch(a)"]}, {"kind": "claude", "allow": ["WebFetch(a)"]}, True),
        ({"kind": "codex", "allow": ["WebFetch"]}, {"kind": "claude", "allow": ["WebFetch"]}, False),
        ({"kind": "claude", "allow": ["WebSearch"]}, {"kind": "codex", "allow": ["WebSearch"]}, False),
        ({"kind": "claude", "allow": ["Bash"]}, {"kind": "claude", "allow": ["Bash(git status)"]}, False),
        ({"kind": "claude"}, {"kind": "claude", "args": ["--add-dir=/srv"]}, True),
        ({"kind": "claude"}, {"kind": "claude", "args": ["--dangerously-skip-permissions"]}, True),
        ({"kind": "claude", "add_dirs": ["/a"]}, {"kind": "claude", "add_dirs": ["/a/../b"]}, True),
        ({"kind": "claude", "add_dirs": ["/a"]}, {"kind": "codex", "args": ["--yolo"]}, True),
        ({"kind": "claude"}, {"kind": "opencode", "hosts": ["localhost:11434"]}, False),
    ],
)
def test_the_same_word_may_allow_more_in_another_kind(world, first, other, is_wider):
    world.configure(runners={"first": first | {"fallback": "other"}, "other": other})
    assert ("may do more" in world.sereno("list", ok=None).stderr) == is_wider


def test_the_fallback_works_on_while_one_card_tries_the_first_runner(world, night):
    with_fallback(world, plan_limit(int(time.time() + HOUR)))
    world.configure(dispatcher={"concurrency": 3})
    world.card("Card")
    night.dispatch()
    assert "go to 'spare'" in world.sereno("status", ok=None).stdout
    world.card("Trial", age=9, script=HANG)
    world.card("Other")
    night.passes(2 * HOUR)
    world.until(lambda: night.step() and world.read("Other").result)
    assert world.read("Trial").column == "running"


def test_retry_tries_a_paused_fallback_too(world, night):
    with_fallback(world, plan_limit(int(time.time() + 9 * HOUR)))
    world.configure(dispatcher={"retry_after": "10m"})
    logged_out = emit({"type": "turn.failed", "error": {"message": "unexpected status 401 Unauthorized"}})
    world.card("Card", script=f'[ "$SPARE" ] && {{ {logged_out} exit 1; }}\n. "$scripts/default.sh"')
    night.dispatch()
    assert "'spare'" in world.json("list")[0]["waiting"]
    (world.scripts / "Card.sh").unlink()
    world.sereno("retry", "Card")
    night.dispatch()
    assert world.read("Card").result == "done"
