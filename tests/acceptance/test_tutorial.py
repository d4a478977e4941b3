"""The tutorial and the README's first steps, typed in as they are printed."""

import re
import subprocess
from pathlib import Path

from harness.world import until

ROOT = Path(__file__).parents[2]


def alike(text):
    """But for times, and the ids of runs and questions."""
    return re.sub(r"\d", "0", re.sub(r"\(run \w+\)|\^q\w+", "", text))


def follow(world, text):
    """A reader waits for what a block is shown to print, so such a block is typed again until it does."""
    environment = {name: value for name, value in world.env.items() if name != "SERENO_HOME"}
    where = f"cd {world.root}/user"  # with the lines that change the shell itself, once they have been typed
    for commands, shown in re.findall(r"(?s)```sh\n(.*?)```(?:\s+```text\n(.*?)```)?", text):
        shell = ["bash", "-ec", f"{where}\n{commands.replace(' &\n', '\n')}"]
        if "sereno up" in commands:
            world.started.append(subprocess.Popen(shell, env=environment, stdout=subprocess.DEVNULL))
            continue
        printed = []

        def has_printed(shell=shell, shown=shown, printed=printed):
            ended = subprocess.run(shell, env=environment, capture_output=True, text=True, input="")
            printed.append(ended.stdout + ended.stderr)
            assert shown or not ended.returncode, printed
            return all(line in alike(printed[-1]) for line in alike(shown).splitlines())

        until(has_printed, 60, lambda printed=printed: printed[-1])
        where += "".join(f"\n{line}" for line in re.findall(r"(?m)(?:^export|\bcd) .*", commands))
        yield printed[-1]


def test_your_first_night(newcomer):
    newcomer.home = newcomer.root / "user/first-night/home"
    *_, report, stopped = follow(newcomer, (ROOT / "docs/first-night.md").read_text())
    assert ("planned the weekend" in report, "removed 1 note" in report, stopped) == (True, True, "Stopped.\n")


def test_the_readme_leads_to_an_answered_question(newcomer):
    newcomer.home, vault = newcomer.root / "user/home", newcomer.root / "user/Vault"
    list(follow(newcomer, (ROOT / "README.md").read_text().split("\n## ")[1]))
    until((vault / "Board/done/Breakfast.md").exists)
    assert (vault / "Order.md").read_text() == "The owner answered: Tea\n"
