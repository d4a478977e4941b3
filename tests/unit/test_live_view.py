"""`Now.md`."""

import pytest

from harness.streams import as_runner, emit, result
from harness.world import FINISH, GO
from sereno.text.times import DAY, HOUR
from sereno_watcher.watcher.service import Watcher


def view(night, name="Now.md"):
    for _ in range(2):
        night.passes(4)
        night.listen()
    return (night.world.board / name).read_text()


@pytest.fixture
def noon(world, night_of):
    return night_of(world, "2030-01-02T12:00")


def test_it_tells_what_needs_the_owner_what_runs_what_waits_what_is_next_and_the_cost(world, noon):
    as_runner(world)
    world.card("Paid", script=f"{FINISH}\n{emit(result(cost=1.5))}")
    world.card("Unsure", script="sereno block 'Which <b>draft</b>?'")
    world.card("Digest", "schedule: daily 06:00", column="scheduled")
    world.card("Recipe", "schedule: daily 06:00\ndraft: true", column="scheduled")
    noon.dispatch()
    noon.passes(DAY / 2 + HOUR)
    world.card("Long", script=f"sereno log 'half way'; {GO}{FINISH}")
    world.card("Next", "after: Long")
    noon.step()
    world.until(lambda: "half way" in world.text("Long"))
    text = view(noon)
    assert text.index("- [[Unsure]] asks: Which \\<b>draft\\</b>?") < text.index("## Running")
    for line in (
        "- [[Long]] has been with worker since 01:00.",
        "- [[Next]] — waits for [[Long]].",
        "- [[Digest]] is next due at 06:00.",
        "- Off until you untick `draft`: [[Recipe]].",
        "- Today: $0.00, in 0 runs.\n- This month: $1.50, in 2 runs.",
        "Written at 2030-01-03 01:00.",
    ):
        assert line in text
    assert text.count("[[Unsure]]") == 1
    world.sereno("pause")
    assert "**Nothing starts:** the board is paused. To resume, untick `paused` in [[Board/Pause|Pause]]." in view(noon)


def test_an_idle_day_writes_it_about_once_an_hour(world, noon):
    (world.vault / "Inbox").mkdir()
    world.card("Poll", "schedule: every 10m\nwatch: Inbox", column="scheduled")
    world.card("Later", "not_before: 2031-01-01")
    world.card("Unsure", "blocked: true")
    seen = set()
    for step in range(144):
        noon.passes(592)
        noon.dispatch()
        noon.watch()
        seen.add(view(noon))
        noon.restart() if step % 20 == 0 else None
    assert 20 <= len(seen) <= 30


def test_a_note_of_the_owners_is_never_overwritten(world, noon):
    world.save(world.board / "now.md", "---\ntags: mine\n---\nWhat I am doing now.")
    assert "Nothing needs you." in view(noon, "now (Sereno).md")
    assert view(noon, "now.md").endswith("What I am doing now.")


def test_what_is_typed_in_it_goes_to_the_trash_and_a_deleted_one_comes_back(world, noon):
    world.save(world.board / "Now.md", view(noon) + "A thought.\n")
    world.card("Card", "draft: true")
    assert "A thought." not in view(noon)
    assert (world.vault / ".trash/Board/Now.md").read_text().endswith("A thought.\n")
    (world.board / "Now.md").unlink()
    assert "Nothing needs you." in view(noon)
    assert len(list(world.vault.glob(".trash/Board/*"))) == 1


def test_a_second_home_with_the_same_vault_leaves_it_alone(world, noon):
    world.save(world.board / "Sereno home.md", "---\nhome: h123\n---\n")
    with pytest.raises(FileNotFoundError):
        view(noon)
    assert noon.service(Watcher).context.warning == ""


def test_it_is_no_change_of_a_runs(world, noon):
    world.configure(history={"keep": "9999d"})
    view(noon)
    world.card("Long", script=GO + FINISH)
    noon.step()
    world.working("Long")
    assert "[[Long]]" in view(noon)
    (world.scripts / "go").touch()
    noon.dispatch()
    assert [each["change"] for each in world.json("changes", "Long")] == ["created"]


def test_a_plugin_that_stamps_it_causes_no_write_and_keeps_its_stamp(world, noon):
    stamped = view(noon).replace("---\n", "---\nupdated: today\n", 1) + "*Stamped.*\n"
    world.save(world.board / "Now.md", stamped)
    assert view(noon) == stamped
    noon.passes(HOUR)
    assert view(noon).startswith("---\nupdated: today\nsereno: now ")


def test_an_empty_note_of_its_name_is_filled_and_the_pause_note_that_it_links_to_is_made(world, noon):
    world.save(world.board / "Now.md", "")
    assert "[[Board/Pause|Pause]]" in view(noon)
    assert "paused: false" in (world.board / "Pause.md").read_text()
