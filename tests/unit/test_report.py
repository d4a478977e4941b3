"""The morning report, and a transcript as `show` tells it."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.streams import api_error, as_runner, emit, result, says
from harness.world import FINISH
from sereno.text.times import HOUR
from sereno_notifier.report.timeline import Bar, chart


@pytest.fixture
def bad_night(world, night):
    as_runner(world)
    world.save(world.vault / "Notes/A.md", "Text.\n")
    fails_once = f'[ -e "$scripts/again" ] || {{ touch "$scripts/again"; {emit(says(), result(cost=0.1))} exit 1; }}\n'
    world.card("Twice", script=f"{fails_once}{FINISH} --say 'Wrote it'\n{emit(says(), result(cost=0.2))}")
    world.card("Unsure", script=f"sereno block 'Which draft?'\n{emit(says(), result(cost=0.05))}")
    world.card("Tidy", "profile: script", script=f"echo more >> Notes/A.md; {FINISH}")
    world.card("No input", "inputs: '[[Nowhere]]'")
    world.card("Dropped", "result: cancelled")
    world.card("Lost", "profile: missing")
    world.profile("script")
    world.profile("missing", "runner: gone")
    world.configure(runners={"gone": {"command": ["no-such-program"]}})
    night.dispatch()
    return world.sereno("report", "--days", "30").stdout


def section(report, title):
    return report.partition(f"## {title}\n")[2].partition("\n## ")[0]


def test_it_opens_with_what_needs_the_owner_and_says_each_thing_once(bad_night):
    assert re.findall(r"(?m)^## (.*)", bad_night)[:3] == ["Needs you", "The night", "What ran"]
    assert "**2 need you, 2 done, 1 waiting, $0.35 estimated; changed 1 note**" in bad_night
    assert "[[Unsure]] asks: Which draft?" in section(bad_night, "Needs you")
    assert bad_night.count("Which draft?") == 1
    assert re.search(r"\[\[Tidy\]\] finished .* Changed 1 note, created 1: see \[\[Tidy 2", bad_night)


def test_each_run_has_its_own_cost(bad_night):
    assert re.search(r"Twice\]\] finished \(.*, \$0\.20\): Wrote it\..*\n    - An earlier run .*\$0\.10\)", bad_night)


def test_a_card_that_never_started_is_not_said_to_have_run(bad_night):
    for title in ("No input", "Dropped", "Lost"):
        assert title not in section(bad_night, "What ran") + section(bad_night, "The night")
        assert f"[[{title}]]" in bad_night


def test_days_adds_up_by_profile_and_by_schedule(bad_night):
    assert re.search(r"\| worker \| 3 \| \d \| \$0.35 \|\n\| script \| 1 \| 0 \| \$0.00 \|", bad_night)
    assert re.search(r"\| Cards with no schedule \| 4 \| \d \| \$0.35 \|", bad_night)


def test_a_login_that_was_refused_is_no_run(world, night):
    as_runner(world)
    world.card(
        "Card",
        script=emit(api_error("authentication_failed", "Not logged in"), result(cost=0, is_error=True)) + "exit 1",
    )
    night.step()
    world.until(lambda: [night.step(), world.history().pauses.all()][1])
    assert "Nothing ran." in world.sereno("report").stdout


@given(st.text(), st.floats(0, 86400))
def test_any_title_is_one_short_task_of_the_chart(title, seconds):
    task = chart([Bar(title, 1.9e9, 1.9e9 + seconds)]).split("\n")[-3]
    label = re.fullmatch(r"    \u200b([^:%<`\n]*) :[\d :-]{19}, [1-9]\d*s", task)[1]
    assert len(re.sub(r"#\d+;", "x", label)) <= 26
    assert not {"#", ";"} & set(re.sub(r"#\d+;", "", label))


def test_show_tells_what_claude_said_and_did(world, night):
    as_runner(world)
    write = {
        "type": "tool_use",
        "id": "1",
        "name": "Write",
        "input": {"file_path": f"{world.vault}/A.md", "content": "Z"},
    }
    denial = {"type": "tool_result", "tool_use_id": "1", "is_error": True, "content": "Denied \x1b[2J"}
    events = [
        {"type": kind, "message": {"content": [block]}} for kind, block in (("assistant", write), ("user", denial))
    ]
    world.card("Card", script=f"{emit(says('I will look.'), *events, says('All done.'), result('All done.'))}{FINISH}")
    night.dispatch()
    shown = world.sereno("show", "Card").stdout
    assert "I will look.\n→ Write: A.md\n✗ Denied  [2J\nAll done.\n" in shown
    assert ('"type"' in shown, "$0.25" in shown) == (False, True)


def test_show_tells_what_codex_said_and_did(world, night):
    as_runner(world, "codex")
    items = [
        {"type": "agent_message", "text": "I will look."},
        {"type": "command_execution", "command": "cat A.md", "exit_code": 1, "aggregated_output": "No such file"},
        {"type": "mcp_tool_call", "server": "sereno", "tool": "done", "arguments": {"outputs": ["A.md"], "say": "Ok"}},
    ]
    world.card(
        "Card", script=emit(*({"type": "item.completed", "item": {"id": "1", **item}} for item in items)) + FINISH
    )
    night.dispatch()
    told = "I will look.\n→ shell: cat A.md\n✗ exit 1: No such file\n→ sereno done: A.md · Ok\n"
    assert told in world.sereno("show", "Card").stdout


def test_after_a_late_report_the_next_does_not_tell_the_same_run(world, night_of):
    world.configure(notifier={"report_at": "08:00"})
    night = night_of(world, "2030-01-01T07:00")
    night.notify()
    night.sleeps(5 * HOUR)
    world.card("Card")
    night.dispatch()
    for seconds in (HOUR, 20 * HOUR):
        night.passes(seconds)
        night.notify()
    told = ["[[Card]]" in (world.folder("reports") / f"Report 2030-01-0{day}.md").read_text() for day in (1, 2)]
    assert told == [True, False]
