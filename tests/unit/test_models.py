"""Runs of Claude Code and Codex, from streams of the shape that they print."""

import time
import tomllib

import pytest

from harness.streams import api_error, as_runner, emit, plan_limit, result, says
from harness.world import FINISH, HANG
from sereno.text.times import DAY, HOUR
from sereno_dispatcher.runners.claude import shell_rules

WORK = f"{emit(says())}{FINISH}\n"


def test_cost_goes_on_the_card_and_the_budget_holds_across_a_restart(world, night_of):
    as_runner(world)
    world.configure(dispatcher={"max_cost_usd": 2, "daily_budget_usd": 5})
    world.card("Priced", age=9, script=WORK + emit(result(cost=1.5)))
    world.card("Unpriced", age=8, script=WORK)
    world.card("Too dear", age=7, script=WORK)
    night = night_of(world, "2030-01-01T12:00")
    night.dispatch()
    night.restart()
    night.dispatch()
    assert world.titles("done") == ["Priced", "Unpriced"]
    assert world.read("Priced").cost == 1.5
    assert "$3.50 + $2.00 > $5.00" in next(alert.message for alert in night.watch() if alert.kind == "paused")
    night.passes(DAY)
    night.dispatch()
    world.wait("Too dear", "done")


def test_daily_runs_counts_model_runs(world, night):
    as_runner(world, "codex")
    world.configure(dispatcher={"daily_runs": 2})
    for number in range(3):
        world.card(f"Card {number}", script=FINISH + "\n" + emit({"type": "turn.completed"}))
    night.dispatch()
    assert len(world.titles("done")) == 2
    assert "daily_runs" in world.json("list")[0]["waiting"]


def test_a_denied_permission_with_nothing_produced_blocks_and_names_the_tool(world, night):
    as_runner(world)
    world.card("Card", script=emit(says(), result(denied=[("Bash", {"command": "git push origin"})])))
    night.dispatch()
    reason = world.wait("Card", "pending", blocked=True, attempts=0).reason
    assert ("git push" in reason, "change the config" in reason, "allow =" in reason) == (True, True, False)
    assert 'allow = ["Bash(git push *)"]' in world.log("Card")


@pytest.mark.parametrize(
    ("tool", "column"), [("WebSearch", "pending"), ("mcp__mail__send", "pending"), ("Bash", "done")]
)
def test_only_a_denied_web_or_mcp_tool_overturns_a_verdict(world, night, tool, column):
    as_runner(world)
    world.card("Card", script=WORK + emit(result(denied=[(tool, {})])))
    night.dispatch()
    world.wait("Card", column, blocked=column == "pending")
    assert f'allow = ["{tool}"]' in world.text("Card")


def test_a_publisher_killed_after_its_push_is_never_run_twice(world, night):
    as_runner(world, allow=["Bash(git push *)"])
    world.card("Card", script=emit(says()) + "kill -9 $$")
    night.dispatch()
    assert "may have partly run" in world.wait("Card", "pending", blocked=True).reason
    assert len(world.launches()) == 1


def test_a_model_keeps_its_time_to_sum_up_and_is_stopped_after_its_last_event(world, night):
    as_runner(world)
    world.configure(dispatcher={"grace": "0.1s"})
    world.card("Card", script=WORK + "sleep 1\n" + emit(result(cost=0.75)) + HANG)
    night.dispatch()
    world.wait("Card", "done", cost=0.75)


def test_a_quota_pauses_the_runner_until_the_stated_time_across_a_restart(world, night):
    as_runner(world)
    world.configure(dispatcher={"concurrency": 1})
    world.script("default", plan_limit(int(time.time() + 3 * HOUR)))
    for number in range(10):
        world.card(f"Card {number}")
    night.dispatch()
    world.script("default", WORK + emit(result()))
    world.profile("worker", "a: broken: header")
    night.dispatch()
    world.profile("worker", "runner: model")
    night.restart()
    night.passes(2.9 * HOUR)
    night.dispatch()
    assert len(world.launches()) == 1
    assert [alert.kind for alert in night.watch()] == ["paused"]
    night.passes(0.2 * HOUR)
    night.dispatch()
    assert [world.read(title).attempts for title in world.titles("done")] == [0] * 10
    assert night.watch() == []


@pytest.mark.parametrize(
    ("kind", "events", "told"),
    [
        (
            "claude",
            [api_error("authentication_failed", "Invalid API key"), result("Invalid API key", 0, is_error=True)],
            "Log in",
        ),
        ("codex", [{"type": "turn.failed", "error": {"message": "unexpected status 401 Unauthorized"}}], "Log in"),
        (
            "codex",
            [
                {
                    "type": "turn.failed",
                    "error": {"message": "You’ve hit your usage limit. Try again at Jan 5th, 2999 3:45 PM."},
                }
            ],
            "2999-01-05 15:46",
        ),
        *(
            ("claude", [api_error(error, "No."), result("No.", 0, is_error=True)], "Log in")
            for error in ("oauth_org_not_allowed", "cloud_credential_error", "account_on_hold")
        ),
        *(
            ("codex", [{"type": "turn.failed", "error": {"message": words}}], words)
            for words in ("Your workspace is out of credits", "You hit your spend cap")
        ),
        ("claude", [api_error("server_error", "Overloaded"), result("Overloaded", 0, is_error=True)], "Overloaded"),
    ],
)
def test_a_lost_login_or_an_outage_spends_no_attempt(world, night, kind, events, told):
    as_runner(world, kind)
    world.configure(dispatcher={"retry_after": "1m"}, watchdog={"invalid_after": "1h"})
    world.card("Card", script=emit(*events) + "exit 1")
    night.dispatch()
    world.wait("Card", "pending", attempts=0, blocked=False)
    assert told in world.json("list")[0]["waiting"]
    assert bool(night.watch()) == (told == "Log in")


@pytest.mark.parametrize(("kind", "attempts"), [("claude", 1), ("command", 0)])
def test_the_third_outage_after_work_began_is_a_failure_but_exit_75_never_is(world, night, kind, attempts):
    as_runner(world, kind)
    world.configure(dispatcher={"retry_after": "1m"})
    world.card("Card", script=emit(says(), api_error("server_error", "Overloaded")) + "exit 75")
    for wait in (0, 61, 121):
        night.passes(wait)
        night.dispatch()
    assert (len(world.launches()), world.read("Card").attempts) == (3, attempts)


@pytest.mark.parametrize("program", ["missing", "not executable", "not a program"])
def test_a_program_that_cannot_start_pauses_its_runner_and_is_named_at_once(world, night, program):
    world.configure(
        runners={"sh": {"command": ["./job"]}}, dispatcher={"retry_after": "1m"}, watchdog={"invalid_after": "1h"}
    )
    if program != "missing":
        world.save(world.home / "job", "\0").chmod(0o755 if program == "not a program" else 0o644)
    world.card("Card")
    night.dispatch()
    world.wait("Card", "pending", attempts=0, blocked=False, claims=1)
    [alert] = night.watch()
    assert alert.kind == "paused"
    assert "job" in alert.message


@pytest.mark.parametrize(
    ("script", "refused"),
    [
        ("sereno log 'a; b $(c)' 2>&1", None),
        ('cd ~/blog && git push\nsereno log "it\'s \\"$HOME\\""', None),
        ("sereno log a; grep -r key .", "grep -r key ."),
        ("git show HEAD | sereno log a", "git show HEAD"),
        ('sereno log "$(cat .obs*/*)"', 'sereno log "$(cat .obs*/*)"'),
        ("sereno log `cat x`", "sereno log `cat x`"),
        ("sereno log a > x", "sereno log a > x"),
    ],
)
def test_the_shell_guard_lets_by_only_what_a_rule_names(script, refused):
    uncovered = shell_rules.uncovered(script, ["sereno log *", "git push *", "cd *"])
    assert (next(iter(uncovered), None) if shell_rules.is_plain(script) else script) == refused


@pytest.mark.parametrize(("took", "still_paused"), [(0, False), (45, True)])
def test_a_command_that_lasts_ends_its_pause_unless_its_trouble_was_slow_to_show(world, night, took, still_paused):
    world.configure(dispatcher={"retry_after": "1m"})
    world.card("Card", script='until [ -e "$scripts/go" ]; do sleep 0.05; done; exit 75')
    night.step()
    world.working("Card")
    night.passes(took)
    (world.scripts / "go").touch()
    night.dispatch()
    world.script("Card", HANG)
    for seconds in (61, 30):
        night.passes(seconds)
        night.step()
    assert world.titles("running") == ["Card"]
    assert bool(world.json("status")["paused"]) == still_paused


def test_a_card_that_always_exits_75_goes_stale_under_its_own_name_and_its_runner_stays_unpaused(world, night):
    world.configure(dispatcher={"retry_after": "1m"}, watchdog={"stale_after": "4h", "invalid_after": "2m"})
    world.card("Poison", script="echo busy >&2; exit 75")
    seen = []
    for step in range(20):
        world.card(f"Good {step}", body=f"Do number {step}.")
        night.dispatch()
        alerts = [(alert.kind, alert.title, alert.id, alert.since) for alert in night.watch()]
        seen += [alerts] if [alerts] != seen[-1:] else []
        night.passes(HOUR / 3)
    assert [[alert[:2] for alert in alerts] for alerts in seen if alerts] in (
        [[("stale", "Poison")]],
        [[("paused", "runner sh")], [("stale", "Poison")]],
    )
    assert (len(world.titles("done")), world.read("Poison").attempts) == (20, 0)


@pytest.mark.parametrize(
    ("tool", "given", "advice"),
    [
        ("Bash", {"command": "git -C ~/blog status -s"}, ["Bash(date *)", "Bash(git -C ~/blog status *)"]),
        ("Bash", {"command": 'A="b" ls; date'}, ["Bash(date *)", 'Bash(A="b" ls *)']),
        ("Glob", {"pattern": "/usr/share/**/*.md"}, ["Bash(date *)", "Read(//usr/share/**)"]),
        ("Bash", {"command": "date > x"}, None),
        ("Grep", {"pattern": "x"}, None),
    ],
)
def test_the_advice_after_a_denial_is_narrow_and_can_be_pasted(world, night, tool, given, advice):
    as_runner(world, allow=["Bash(date *)"])
    world.card("Card", script=emit(says(), result(denied=[(tool, given)])))
    night.dispatch()
    line = world.log("Card").partition("[runners.model]: ")[2].partition("\n")[0]
    assert tomllib.loads(line).get("allow") == advice


def test_a_run_that_was_cut_short_is_not_continued(world, night):
    as_runner(world, allow=["Bash(git push *)"])
    world.card("Card", script=emit({"type": "system", "subtype": "init", "session_id": "one"}, says()) + "exit 3")
    night.dispatch()
    world.script("Card", WORK + emit(result()))
    world.sereno("retry", "Card")
    night.dispatch()
    assert (world.read("Card").result, "continues the conversation" in world.log("Card")) == ("done", False)
