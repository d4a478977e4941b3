"""A board and a home that format 1 really wrote open whole."""

import re
import shutil

import pytest

from harness import release
from harness.streams import emit, result, says
from harness.world import FINISH, GO, HANG, SERENO, World


@pytest.fixture(params=["en", "es"])
def old(request, tmp_path, owned, phone):
    world = owned(World(tmp_path / "world", request.param))
    world.program = shutil.which("git") and release.install(release.FORMAT_1, tmp_path / "release")
    if not world.program:
        pytest.skip("it needs git, and the project's history")
    model = {"kind": "claude", "command": ["sh", str(world.scripts / "agent.sh")]}
    limits = {"concurrency": 9, "retry_after": "1h"}
    world.config["dispatcher"].pop("awake_for")  # which that release does not have
    world.configure(notifier={"urls": [phone.url]}, runners={"model": model}, dispatcher=limits)
    return world


def without_state(text):
    return re.sub(r"(?m)^sereno: .*\n", "", text)


def test_nothing_runs_or_is_pushed_again_and_closed_cards_keep_their_bytes(old, phone):
    world = old
    world.profile("thinker", "runner: model")
    world.profile("publisher", "runner: sh\nrerun: ask")
    world.card("Closed", "profile: thinker\nnotify: true", script=f"{emit(says())}{FINISH}\n{emit(result(cost=1.25))}")
    world.card("Blocked", script="sereno block 'which one?'")
    world.card("Exhausted", "attempts: 1", script="exit 1")
    world.card("Failed", script="exit 1")
    world.card("Cancelled", "result: cancelled")
    world.card("Nightly", "schedule: daily 00:00\nlast_run: 2020-01-01", column="scheduled")
    world.card("Interrupted", "profile: publisher", script=HANG)
    world.card("Decided", script=f"{FINISH}; touch $scripts/decided; {HANG}")
    world.card("Outside", "profile: nobody")
    world.sereno("claim", "Outside", "--agent", "mine")
    world.configure(dispatcher={"grace": "10m"})
    world.up()
    for title in ("Closed", "Blocked", "Exhausted"):
        phone.hears(title)
    world.until(
        lambda: len(world.titles("done")) == 3 and world.read("Failed").attempts and world.launches("Interrupted")
    )
    world.until((world.scripts / "decided").exists)
    world.until(lambda: world.journal().count("sent to") == len(phone.pushes))
    world.close()  # as a power cut would
    texts = {path: path.read_text() for path in world.board.rglob("*.md")}
    launches, pushes = world.launches(), len(phone.pushes)

    world.program = SERENO
    assert world.json("status")["today"] == {"runs": 1, "cost": 1.25}
    world.up()
    world.wait("Decided", "done", result="done")
    phone.hears("Interrupted")
    world.card("New", "blocked: true")
    phone.hears("New")
    assert world.launches() == launches
    assert not re.search("Closed|Blocked|Exhausted", str(phone.pushes[pushes:]))
    for path, text in texts.items():
        if path.stem not in ("Decided", "Interrupted"):
            assert (str if path.parent == world.folder("done") else without_state)(path.read_text()) == text
    expected = {"Blocked": "blocked", "Exhausted": "exhausted", "Failed": "retrying", "Outside": "claimed"}
    assert {title: world.phase(title) for title in expected} == expected
    assert [(run["outcome"], run["cost"]) for run in world.json("show", "Closed")["runs"]] == [("done", 1.25)]
    assert "[[Closed]]" in world.sereno("report").stdout

    world.sereno("down")
    world.history().database.execute("delete from runs")  # as after 400 days
    world.up()
    world.card("Later")
    world.wait("Later", "done")
    assert world.text("Closed") == texts[world.path("Closed")]

    for title in ("Blocked", "Exhausted"):
        world.script(title, FINISH)
        world.save(world.path(title), re.sub(r"(blocked|bloqueada): true", r"\1: false", world.text(title)))
    for title in ("Closed", "Cancelled"):
        world.drag(title, "pending")
    for title in ("Blocked", "Exhausted", "Closed", "Cancelled"):
        world.until(lambda title=title: world.read(title).closed and world.read(title).result == "done")


@pytest.mark.parametrize("old", ["en"], indirect=True)
def test_a_release_that_is_still_running_is_stopped_first_and_its_run_is_handed_back(old):
    world = old
    world.card("Long", script=GO + FINISH)
    world.up()
    world.working("Long")
    world.program = SERENO
    assert "sereno down" in world.refusal("list")
    world.sereno("down")
    (world.scripts / "go").touch()
    world.up()
    world.wait("Long", "done", attempts=0)


@pytest.mark.parametrize("old", ["en"], indirect=True)
def test_a_board_opens_whole_without_its_old_home_too(old):
    world = old
    world.card("Closed")
    world.card("Exhausted", "attempts: 1", script="exit 1")
    world.up()
    world.until(lambda: world.titles("done") and world.read("Exhausted").blocked)
    world.sereno("down")
    closed = world.text("Closed")
    shutil.rmtree(world.home)
    world.program = SERENO
    world.configure()
    world.up()
    world.card("New")
    world.wait("New", "done")
    assert (world.text("Closed"), world.phase("Exhausted"), len(world.launches())) == (closed, "exhausted", 3)
