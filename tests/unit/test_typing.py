"""Cards, profiles and settings as people and their other tools write them."""

import re
import time
from datetime import datetime

import pytest

from harness.streams import as_runner
from harness.world import FINISH, GO
from sereno.config.schema import Runner
from sereno.config.variables import variables
from sereno.errors import SerenoError


@pytest.mark.parametrize(
    ("header", "named"),
    [
        ('blockedBy: ["[[Other]]"]', ("blockedBy", "after")),
        ("depends_on:\n  - uid: other", ("depends_on", "after")),
        ("recurrence: FREQ=DAILY", ("recurrence", "schedule")),
        ("scheduled: 2099-01-05", ("scheduled", "not_before")),
        ("start: 02/03/2099", ("start", "not_before")),
        ("defer: tomorrow", ("defer", "not_before")),
        ("status: pending_approval", ("status", "draft")),
        ("enabled: false", ("enabled", "draft")),
    ],
)
def test_another_tools_field_holds_the_card_and_names_serenos(world, night, header, named):
    world.configure(watchdog={"invalid_after": "0s"})
    world.card("Card", header)
    night.dispatch()
    [alert] = night.watch()
    assert (world.launches(), [name for name in named if f"`{name}" not in alert.message]) == ([], [])


@pytest.mark.parametrize(
    "header",
    [
        "blockedBy: []",
        "recurrence:",
        "scheduled: 01/02/2020",
        "depends_on: n/a",
        "not_before: #optional",
        "status: open",
        "enabled: true",
    ],
)
def test_another_tools_field_that_holds_nothing_is_ignored(world, night, header):
    world.card("Card", header)
    night.dispatch()
    assert world.launches() == ["Card"]


def test_a_schedule_that_is_switched_off_makes_no_copy(world, night_of):
    world.card("Poll", "schedule: every 1h\nenabled: false\nlast_run: 2030-01-01T00:00", column="scheduled")
    night_of(world, "2030-01-01T01:30").dispatch()
    assert world.launches() == []


def test_a_conflict_copy_is_held_and_a_card_about_a_conflict_is_not(world, night):
    titles = ["Plan", "Plan (conflict 2027-01-04 12-30-45)", "Plan.dup", "Plan-conflict", "Talk (edit conflict)"]
    for number, title in enumerate(titles):
        world.card(title, body=f"Do number {number}.")
    night.dispatch()
    assert sorted(world.launches()) == ["Plan", "Plan-conflict", "Talk (edit conflict)"]


@pytest.mark.parametrize("tags", ["tags: #blog", "tags:\n  - #blog", "tags: #x #blog # a comment", 'tags: ["#blog"]'])
def test_a_tag_with_its_hash_routes_the_card(world, night, tags):
    world.profile("writer", "runner: sh\ntags: #blog")
    world.card("Card", tags)
    night.dispatch()
    assert (world.read("Card").agent, tags in world.text("Card")) == ("writer", True)


def test_the_advice_for_a_list_of_hashes_works(world):
    world.card("Card", "tags: [#blog, #x]")
    [advice] = re.findall(r"tags: \[.*\]", world.sereno("check", ok=False).stdout)
    world.card("Card", advice)
    assert world.read("Card").tags == ("blog", "x")


@pytest.mark.parametrize(
    ("header", "field", "value"),
    [
        ("priority: none", "priority", "normal"),
        ("priority: Critical", "priority", "high"),
        ("priority: highest", "priority", "high"),
        ('not_before: "[[2099-01-05|Monday]]"', "not_before", datetime(2099, 1, 5)),
        ('not_before: "[[Daily/2099-01-05]]"', "not_before", datetime(2099, 1, 5)),
        ("not_before: Monday, January 5th 2099, 9:00:00 am", "not_before", datetime(2099, 1, 5, 9)),
    ],
)
def test_a_value_is_read(world, header, field, value):
    world.card("Card", header)
    assert getattr(world.read("Card"), field) == (value.timestamp() if isinstance(value, datetime) else value)


@pytest.mark.parametrize("value", ["17:46", "Tuesday, January 5th 2099"])
def test_a_time_alone_or_a_wrong_weekday_is_no_date(world, value):
    world.card("Card", f"not_before: {value}")
    assert "a real date, with or without a time" in world.sereno("check", ok=False).stdout


@pytest.mark.parametrize(("model", "passed"), [("inherit", False), ("sonnet", True)])
def test_inherit_leaves_the_model_to_the_cli(world, night, model, passed):
    as_runner(world)
    world.profile("worker", f"runner: model\nmodel: {model}")
    world.card("Card", script=f'echo "$@" > "$scripts/arguments"; {FINISH}')
    night.dispatch()
    assert ("--model" in (world.scripts / "arguments").read_text()) == passed


def test_a_variable_in_the_vaults_path_is_expanded(world):
    world.configure(vault="$HOME/../Vault")
    world.card("Card")
    assert [card["title"] for card in world.json("list")] == ["Card"]


@pytest.mark.parametrize(
    ("line", "value"),
    [
        ("PATH=$PATH:/opt/bin", "/bin:/opt/bin"),
        ('export DATA="${HOME}/data" # here', "/home/me/data"),
        ("DATA=~/data", "/home/me/data"),
        ("DATA='$HOME'", "$HOME"),
        ("API_KEY=ab$HOME$cd", "ab$HOME$cd"),
        ("URL=db://me:pa$HOME@host", "db://me:pa$HOME@host"),
        ("PASSWORD=$HOME!9:$X7/z", "$HOME!9:$X7/z"),
        ("FLAGS=-I$HOME/inc a-${NONE:-b}", "-I/home/me/inc a-b"),
        ("AUTHOR=${HOME}@host", "/home/me@host"),
        ("CREDENTIALS=$HOME/a${HOME}", "/home/me/a/home/me"),
        ("URL=db://me:pa!$HOME@host", "db://me:pa!$HOME@host"),
        ("PW=$ECRET", "$ECRET"),
        ("PW=x${a:-b}y${c}", "x${a:-b}y${c}"),
        ("SSH_KEY=$HOME/.ssh/id", "/home/me/.ssh/id"),
        ("DATA=${NONE:-$HOME/data}", "/home/me/data"),
        ("DATA=\\$HOME", "$HOME"),
    ],
)
def test_an_env_file_is_expanded_and_a_secret_arrives_whole(tmp_path, monkeypatch, line, value):
    monkeypatch.setenv("PATH", "/bin")
    monkeypatch.setenv("HOME", "/home/me")
    (tmp_path / "env").write_bytes(f"\ufeff# Settings\r\n\r\n{line}\r\n".encode())
    assert list(variables(Runner(env_file=str(tmp_path / "env"))).values()) == [value]


@pytest.mark.parametrize(
    ("line", "cause"), [("KEY: secret", "line 2"), ("KEY=“secret”", "line 2"), ("A=$NONE/secret", "not set")]
)
def test_a_line_that_would_be_misread_is_named_and_not_repeated(tmp_path, line, cause):
    (tmp_path / "env").write_text(f"B=1\n{line}\n")
    with pytest.raises(SerenoError, match=cause) as error:
        variables(Runner(env_file=str(tmp_path / "env")))
    assert "secret" not in str(error.value)


@pytest.mark.parametrize(
    ("old", "new", "column"),
    [
        ("## the steps", "# Card\n\n## The Steps", "done"),
        ("[[Old name]]", "[[New name]]", "done"),
        ("[Old name](Old%20name.md)", "[New name](New%20name.md)", "done"),
        ("[[Work/Plan]]", "[[Job/Plan]]", "done"),
        ("_now_", "*now*", "done"),
        ("[[Kept]]", "[[New name]]", "pending"),
        ("[[Old name]]", "[[Kept]]", "pending"),
        ("logs/*", "logs/", "pending"),
        ("# rm -R", "# rm -r", "pending"),
        ("## the steps", "## the steps\nAnd publish it.", "pending"),
    ],
)
def test_a_linter_or_a_renamed_note_does_not_stop_a_run_but_a_new_instruction_does(world, night, old, new, column):
    for name in ("Work/Plan", "Old name", "Kept"):
        world.save(world.vault / f"{name}.md", "A note.")
    text = "## the steps\nRead [[Old name]], [Old name](Old%20name.md) and [[Kept]]. Clear logs/* _now_.\n"
    world.card("Card", body=text + "[[Work/Plan]]\n```\n# rm -R\n```\n", script=GO + FINISH)
    world.until(lambda: time.time() > (world.vault / "Kept.md").stat().st_ctime + 0.02)
    night.step()
    world.working("Card")
    (world.vault / "Old name.md").rename(world.vault / "New name.md")
    (world.vault / "Work").rename(world.vault / "Job")
    world.edit("Card", old, new)
    night.step()
    (world.scripts / "go").touch()
    night.dispatch()
    assert (world.titles(column), world.launches()) == (["Card"], ["Card"])


def test_an_output_in_the_vault_is_stored_as_a_link(world, night):
    world.card("Card", script="mkdir Work; echo work > Work/Out.md; sereno done Work/Out.md https://example.com/a")
    night.dispatch()
    assert world.read("Card").outputs == ("[[Work/Out.md]]", "https://example.com/a")
