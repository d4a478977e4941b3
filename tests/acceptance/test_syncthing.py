"""Cards that are typed on a phone, and reach Sereno through Syncthing. `.ci/isolated` runs this."""

import os
import re
import sched
import time
from collections import Counter

import psutil
import pytest

from harness.syncthing import Pair
from harness.world import FINISH
from sereno.system.disk import SCRATCH

PROGRAM = os.environ.get("SERENO_TEST_SYNCTHING")
pytestmark = pytest.mark.skipif(not PROGRAM, reason="set SERENO_TEST_SYNCTHING to the program")

# It notes which card it was given by that card's first word, which no edit and no rename changes.
AGENT = f'grep -o "^Errand[0-9]*" "$SERENO_CARD_PATH" >> "$scripts/errands"; sleep 8; {FINISH}'


@pytest.fixture
def phone_board(world, owned):
    assert [name for name, link in psutil.net_if_stats().items() if link.isup] == ["lo"], "it needs a namespace"
    world.configure(
        dispatcher={"settle": "30s", "concurrency": 30}, watchdog={"heartbeat_every": "15s", "heartbeat_cold": "2m"}
    )
    world.configure(watchdog={"invalid_after": "2m"})
    world.script("default", AGENT)
    (world.scripts / "errands").touch()
    for number in range(30):
        (world.folder("pending") / str(number)).mkdir()
    world.up()
    pair = owned(Pair(PROGRAM, world.root, world.vault, world.root / "Phone"))
    world.until(lambda: len(list(world.root.glob("Phone/Board/pending/*/"))) == 30, 60)
    return pair, world.root / "Phone/Board"


def write(board, number):
    """Each has a subfolder, since Syncthing holds back a whole folder for as long as anything in it keeps changing."""
    (board / f"pending/{number}/Card {number}.md").write_text(f"Errand{number} is to tidy teh notes about the trip.\n")


def touch_up(board, number):
    """Mend a typo or rename the card, where the phone shows it. An owner who sees it in done leaves it alone."""
    card = board / f"pending/{number}/Card {number}.md"
    if card.exists() and number % 2:
        card.rename(card.with_name(f"Trip {number}.md"))
    elif card.exists():
        card.write_text(card.read_text().replace("teh", "the"))


def errands(world):
    return Counter((world.scripts / "errands").read_text().split())


def play(world, script, seconds):
    clock = sched.scheduler(time.monotonic)
    for moment, action, *arguments in [*script, (seconds, lambda: None)]:
        clock.enter(moment, 0, action, arguments)
    clock.run()
    world.until(lambda: all(card["waiting"] and "settling" not in card["waiting"] for card in world.json("list")), 120)


@pytest.mark.parametrize("offline", [False, True], ids=["online", "offline"])
def test_thirty_cards_that_are_touched_up_on_the_phone_each_run_once(world, phone_board, offline):
    pair, board = phone_board
    for number in range(30):
        write(board, number)
    pair.send_now()
    world.until(lambda: len(list(world.board.glob("pending/*/*.md"))) == 30, 90)
    script = [(60 * number / 29, touch_up, board, number) for number in range(30)]
    script += [(0, pair.set_online, False), (80, pair.set_online, True)] if offline else []
    play(world, script, 180)
    came_back = sorted(set(re.findall(r"(\w+ \d+) · it looks like an old copy", world.journal())))
    print(*came_back, sep=", ")
    assert {title.split()[0] for title in came_back} == {"Card", "Trip"}, "sync should have brought back both kinds"
    assert errands(world) == {f"Errand{number}": 1 for number in range(30)}


def test_syncthing_leaves_serenos_scratch_file_alone(world, phone_board):
    pair, board = phone_board
    for name in (f"{SCRATCH}.tmp", "Later.md"):
        (world.board / name).write_text("text")
    pair.near.ask("db/scan?folder=vault", "POST")
    world.until((board / "Later.md").exists, 60)
    assert not list(board.glob("*.tmp"))


def test_ordinary_use_holds_no_card(world, phone_board):
    _, board = phone_board

    def run_again(number):
        (board / f"done/{number}/Card {number}.md").rename(board / f"pending/{number}/Card {number}.md")

    script = [(3 * number, write, board, number) for number in range(10)]
    script += [(3 * number + 4, touch_up, board, number) for number in range(10)]
    play(world, script, 90)
    world.until(
        lambda: (
            len(list(board.glob("done/*/*"))) == 10 and not [*board.glob("pending/*/*"), *board.glob("in progress/*/*")]
        ),
        120,
    )
    run_again(0)
    world.until(lambda: errands(world)["Errand0"] == 2 and not world.json("list"), 150)
    assert errands(world) == {f"Errand{number}": 1 + (number == 0) for number in range(10)}


def test_the_live_view_reaches_the_phone_and_causes_no_conflict(world, phone_board):
    """Also when the phone has been offline, and has meanwhile paused the board."""
    pair, board = phone_board
    world.sereno("pause")
    world.sereno("resume")
    script = [(2 * number, world.sereno, "add", f"Card {number}") for number in range(20)]
    pause = (board / "Pause.md").write_text, "---\npaused: true\n---\n"
    play(world, [*script, (25, pair.set_online, False), (45, *pause), (55, pair.set_online, True)], 56)
    world.until(lambda: "the board is paused" in (board / "Now.md").read_text(), 120)
    assert (board / "Now.md").read_text() == (world.board / "Now.md").read_text()
    assert [*board.glob("*conflict*"), *world.board.glob("*conflict*")] == []
