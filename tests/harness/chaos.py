"""Takes cards through random SIGKILLs of every kind of process, and checks that nothing was lost or repeated.

From the `tests` folder: uv run python -m harness.chaos --cards 1000 --kills 300 --undos 30 --seed 1
"""

import argparse
import random
import tempfile
import time
from collections import Counter
from contextlib import closing, suppress

import psutil

from harness import chaos_undo
from harness.world import World
from sereno.system import disk

# The agent and all that it starts hold a lock, so a second run that begins too soon finds it taken.
AGENT = """\
exec 9> "$scripts/$SERENO_CARD.lock"
flock -n 9
case $? in
0) ;;
1) echo "$title ran twice at once" >> "$scripts/faults" ;;
*) exit 1 ;; # flock itself was killed
esac
[ -e "$scripts/$title.verdict" ] && echo "$title ran after its verdict" >> "$scripts/faults"
sereno log "working on $title"
echo work > "out-$SERENO_CARD.md"
sereno done "out-$SERENO_CARD.md" && touch "$scripts/$title.verdict"
"""
KINDS = ("up", "broker", "watcher", "dispatcher", "watchdog", "notifier", "forker", "keeper", "agent", "command")


def kind_of(process):
    words = " ".join(process.cmdline())
    if "SERENO_RUN" in process.environ():
        return "agent" if "agent.sh" in words else "command"
    names = {"fork_server": "forker", "mosquitto": "broker"}
    names |= {name: kind for kind in KINDS for name in (f"sereno {kind}", f"{kind}.service")}
    return next((kind for word, kind in names.items() if word in words), None)


def text_of(number):
    return f"---\nmine: 0{number}  # kept\n---\nDo number {number}.\n"


def kill_one(world, kind, chance):
    for process in chance.sample(found := world.processes(), len(found)):
        with suppress(psutil.Error):
            if kind_of(process) == kind:
                process.kill()
                return True
    return False


def havoc(world, cards, kills, seed):
    """Returns the faults, and how many of each kind of process were killed."""
    chance, killed = random.Random(seed), Counter()
    world.configure(dispatcher={"concurrency": 4, "max_attempts": 100})
    world.script("default", AGENT)
    (world.scripts / "faults").touch()
    up, added = world.up(), 0
    deadline = time.monotonic() + 60 + 3 * kills
    while (killed.total() < kills or len(killed) < len(KINDS)) and time.monotonic() < deadline:
        # Cards come no faster than kills, so the board is busy for every one of them.
        while added < min(cards, 8 + cards * killed.total() // kills):
            world.save(world.folder("pending") / f"Card {added}.md", text_of(added))
            added += 1
        time.sleep(chance.uniform(0.02, 0.3))
        if up.poll() is not None:
            up = world.start("up")
        wanted = chance.choice([kind for kind in KINDS if killed[kind] <= min(killed[k] for k in KINDS) + kills // 10])
        for _ in disk.polling(2):  # a run's processes are gone in a moment, so one may have to be started and awaited
            if kill_one(world, wanted, chance):
                killed[wanted] += 1
                break
            if wanted in KINDS[-3:] and not world.titles("pending") + world.titles("running"):
                world.save(world.folder("pending") / f"Card {added}.md", text_of(added))
                added, cards = added + 1, max(cards, added + 1)
    for number in range(added, cards):
        world.save(world.folder("pending") / f"Card {number}.md", text_of(number))
    if up.poll() is not None or wanted == "up":
        up.wait()
        world.up()
    world.until(lambda: not world.titles("pending") + world.titles("running"), 90 + cards)
    world.until(lambda: world.pid("up"))  # one that is still starting would miss the `down`
    world.sereno("down")
    return faults(world, cards), killed


def faults(world, cards):
    found = (world.scripts / "faults").read_text().splitlines()
    if world.titles("done") != sorted(f"Card {number}" for number in range(cards)):
        found.append("done does not hold each card exactly once")
    for number in range(cards):
        text, card = world.text(f"Card {number}"), world.read(f"Card {number}")
        head, body = text_of(number).split("---\nDo")
        intact = text.startswith(head) and f"---\nDo{body}" in text
        if not intact or card.flaw or card.result != "done" or text.count("sereno: done") != 1:
            found.append(f"Card {number} is damaged:\n{text}")
    return found + [f"{process.cmdline()} is still alive" for process in world.processes()]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in (("--cards", 1000), ("--kills", 300), ("--undos", 30), ("--seed", 1)):
        parser.add_argument(name, type=int, default=default)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, closing(World(scratch)) as board:
        problems, victims = havoc(board, options.cards, options.kills, options.seed)
        print(f"{len(board.titles('done'))} cards done in {len(board.launches())} runs")
        print(f"{victims.total()} kills: {dict(victims)}", *problems, f"{len(problems)} faults", sep="\n")
    with tempfile.TemporaryDirectory() as scratch, closing(World(scratch)) as board:
        more, victims = chaos_undo.havoc(board, options.undos, options.seed)
        print(f"{options.undos} runs undone, with kills in: {dict(victims)}", *more, f"{len(more)} faults", sep="\n")
    raise SystemExit(bool(problems or more))
