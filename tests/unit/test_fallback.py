"""A runner's cards go to its fallback while it is unavailable."""

import time

import pytest

from harness.streams import as_runner, emit, plan_limit, result, says
from harness.world import FINISH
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
        ({"kind": "codex", "allow": ["WebSearch"]}, "a way to the network"),
        ({"kind": "codex", "add_dirs": ["~/blog"]}, "a folder outside the vault"),
        ({"kind": "claude", "args": ["--mcp-config", "servers.json"]}, "an MCP server"),
        ({"kind": "claude", "trust_vault": True}, "the vault's own code"),
        ({"kind": "claude", "allow": ["Bash(git push *)"]}, "an entry in `allow`"),
        ({"kind": "opencode", "confine": False}, "the whole machine"),
        ({"command": ["true"]}, "the whole machine"),
        ({"kind": "codex", "fallback": "gemni"}, "gemini"),
    ],
)
def test_a_circle_or_a_fallback_that_may_do_more_is_a_config_error(world, other, told):
    world.configure(runners={"claude": {"fallback": "other"}, "other": other})
    assert told in world.refusal("list")
