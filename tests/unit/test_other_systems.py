"""What macOS, Windows and network disks are documented to do, injected here on Linux."""

import builtins
import errno
import fcntl
import os
import subprocess
import sys

import psutil
import pytest

from harness.streams import as_runner
from harness.world import FINISH, is_alive, until
from sereno import errors
from sereno.cli import main
from sereno.cli.install import Unit
from sereno.home import runs
from sereno.home.folder import Home
from sereno.index.scan import Index
from sereno.system import disk
from sereno.system.machine import boot_id
from sereno.text.times import HOUR
from sereno_dispatcher.keeper import kill


def test_cards_run_on_a_disk_that_refuses_every_lease(world, night, monkeypatch):
    real = fcntl.fcntl

    def refusing(descriptor, command, *arguments):
        if command == fcntl.F_SETLEASE:
            raise OSError(errno.EAGAIN, "no delegation")
        return real(descriptor, command, *arguments)

    monkeypatch.setattr(fcntl, "fcntl", refusing)
    monkeypatch.setattr(disk, "_leases", {})
    world.card("Card")
    night.dispatch()
    assert world.titles("done") == ["Card"]


def test_a_change_of_letter_case_is_a_rename_on_a_disk_that_ignores_case(world, workspace, monkeypatch):
    old = world.card("plan", "id: plan")
    index = Index(workspace.board, workspace.home)
    index.sweep()
    new = old.rename(old.with_name("Plan.md"))

    def ignoring_case(call):
        return lambda path, *others, **options: call(new if path == str(old) else path, *others, **options)

    monkeypatch.setattr(os, "lstat", ignoring_case(os.lstat))
    monkeypatch.setattr(builtins, "open", ignoring_case(open))
    [change] = index.look([str(path.relative_to(world.vault)) for path in (old, new)])
    assert (change.old.title, change.new.title, len(index.with_key(change.new.key))) == ("plan", "Plan", 1)


def test_a_detached_child_is_ended_although_its_environment_cannot_be_seen(world, monkeypatch):
    def unseen(_):
        raise SystemError

    run = runs.record(
        Home(str(world.home)),
        "card",
        runs.Job(run="run", card="card", path="Card.md", agent="", claimed=0, digest="", boot=boot_id()),
    )
    script = "setsid sleep 600 & echo $!; read line"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(["sh", "-c", script], env=world.env, **pipes) as agent, monkeypatch.context() as patch:
        child = int(agent.stdout.readline())
        patch.setattr(psutil.Process, "environ", unseen)
        kill.Descendants(run, agent.pid).follow()
        agent.stdin.close()
        agent.wait()
        assert is_alive(child)
        assert kill.end_all(run, 1)
    until(lambda: not is_alive(child))


LAUNCHCTL = """\
#!/bin/sh
# The job lingers for three calls after `bootout`, and the first `bootstrap` after it has gone fails all the same.
cd "${0%/*}"
left=$(cat left 2>/dev/null || echo 0)
case $1 in
    bootout) echo 3 > left; rm loaded ;;
    print) [ "$left" -gt 0 ] && echo $((left - 1)) > left ;;
    bootstrap) [ "$left" = 0 ] || touch too-early; [ -e tried ] || { touch tried; exit 5; }; touch loaded ;;
esac
"""


def test_installing_again_waits_for_launchd_and_tries_again(world, night):
    tools = world.root / "tools"
    world.save(tools / "launchctl", LAUNCHCTL).chmod(0o755)
    (tools / "loaded").touch()
    unit = Unit(night.home, "test", launchd=True)
    unit.install(start=False)
    unit.install(start=True)
    assert ((tools / "loaded").exists(), (tools / "too-early").exists()) == (True, False)


def test_nothing_is_claimed_in_a_dark_wake(world, night_of):
    world.configure(dispatcher={"awake_for": "90s"})
    world.card("Card", "not_before: 2030-01-01T03:00")
    night = night_of(world, "2030-01-01T02:30")
    night.dispatch()
    for _ in range(3):
        night.sleeps(HOUR)
        night.dispatch()
        night.passes(45)
        night.dispatch()
    assert world.launches() == []
    night.passes(46)
    night.dispatch()
    assert world.launches() == ["Card"]


def test_on_macos_no_route_names_the_local_network(monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    assert "Local Network" in str(errors.cause_of(OSError(errno.EHOSTUNREACH, "No route to host")))


def test_on_windows_one_line_points_to_wsl(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    with pytest.raises(SystemExit, match=r"^[^\n]*WSL[^\n]*$"):
        main()


@pytest.mark.parametrize(
    ("switch", "passed"),
    [("BEDROCK", {"AWS_PROFILE"}), ("VERTEX", {"CLOUD_ML_REGION", "GOOGLE_APPLICATION_CREDENTIALS"}), ("NONE", set())],
)
def test_a_providers_variables_are_passed_only_when_it_is_chosen(world, night, monkeypatch, switch, passed):
    names = {"AWS_PROFILE", "CLOUD_ML_REGION", "GOOGLE_APPLICATION_CREDENTIALS"}
    for name in names:
        monkeypatch.setenv(name, "x")
    as_runner(world, env={f"CLAUDE_CODE_USE_{switch}": "1"})
    world.card("Card", script=f'env > "$scripts/env"; {FINISH}')
    night.dispatch()
    assert {name for name in names if f"{name}=x" in (world.scripts / "env").read_text()} == passed


def test_doctor_says_which_account_a_run_will_use(world):
    as_runner(world)
    assert "its own login" in world.sereno("doctor", ok=None).stdout
    told = " ".join(world.sereno("doctor", ok=None, env={"ANTHROPIC_API_KEY": "dummy"}).stdout.split())
    assert "uses ANTHROPIC_API_KEY, which is billed by use" in told
