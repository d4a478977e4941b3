"""The services as forks of their supervisor, and the pipe that tells the watcher of Sereno's own writes."""

import shutil
import signal
import sys

import psutil
import pytest

from harness.world import until
from sereno.home import own_writes
from sereno.home.folder import LOOPS, Home

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="elsewhere each service starts afresh")


@on_linux
def test_each_service_has_its_own_name_and_none_of_its_parents_files(world):
    world.up()
    for name in LOOPS:
        process = psutil.Process(world.pid(name))
        locks = [file.path.rpartition("/")[2] for file in process.open_files() if "/locks/" in file.path]
        assert (" ".join(process.cmdline()).strip(), locks) == (f"sereno {name}", [name])


@pytest.mark.parametrize("number", [signal.SIGSTOP, signal.SIGKILL])
def test_without_their_parent_they_take_up_a_new_config_run_cards_and_raise_alerts(world, phone, number):
    world.up()
    world.kill("up", number)
    world.configure(notifier={"urls": [phone.url]})
    world.card("Card", script="sereno block 'Which one?'")
    assert phone.hears("Which one?")


def test_the_pipe_is_made_again_when_the_home_is_emptied(world, owned):
    home, heard = Home(str(world.home)), []
    listener = owned(own_writes.Listener(home, heard.append))
    for path in ("First.md", "Second.md"):
        shutil.rmtree(world.home / "locks", ignore_errors=True)
        own_writes.tell(home, ["Unheard.md"])
        home.make("locks")
        listener.ensure()
        own_writes.tell(home, [path])
        until(lambda path=path: {path} in heard)
    assert heard == [{"First.md"}, {"Second.md"}]
