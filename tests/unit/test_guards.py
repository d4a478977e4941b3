"""The guards that no ordinary night exercises. Each of these tests fails if its guard is taken out."""

import json
import os
import signal
import subprocess
import threading
import time
import tomllib
from itertools import pairwise, takewhile

import psutil
import pytest

from harness.streams import as_runner, emit, result, says
from harness.world import FINISH, HANG, is_alive
from sereno.home import runs
from sereno.index.scan import Index
from sereno.system.machine import boot_id
from sereno.text.times import HOUR
from sereno_dispatcher.keeper import kill
from sereno_watcher.watchdog.service import Watchdog

TOOLS = [{"name": "sereno", "status": "connected"}]


def command_line(world, night, kind, **settings):
    """The arguments that a model's CLI is really started with."""
    as_runner(world, kind, **settings)
    world.card("Card", script=f'printf "%s\\0" "$@" > "$scripts/arguments"; {FINISH}\n{emit(result())}')
    night.dispatch()
    return (world.scripts / "arguments").read_text().split("\0")[:-1]


def values_of(option, words):
    return list(takewhile(lambda word: not word.startswith("--"), words[words.index(option) + 1 :]))


def test_claude_is_denied_the_board_dot_paths_and_instruction_files(world, night):
    words = command_line(world, night, "claude")
    edits = ("Board/**", ".*", ".*/**", "**/.*/**", "CLAUDE.md", "**/AGENTS.md")
    reads = {"Read(./.obsidian*/**)", f"Read(/{world.home}/**)"}
    assert reads | {f"Edit(./{pattern})" for pattern in edits} <= set(values_of("--disallowedTools", words))
    assert "Bash" not in values_of("--tools", words)[0]


@pytest.mark.parametrize("trusted", [False, True])
def test_claude_loads_none_of_the_owners_settings_and_the_vaults_only_if_it_is_trusted(world, night, trusted):
    words = command_line(world, night, "claude", trust_vault=trusted)
    assert ("--setting-sources=" in words, "--strict-mcp-config" in words) == (not trusted,) * 2
    assert (("--setting-sources", "project,local") in pairwise(words)) == trusted


def test_codex_runs_in_its_sandbox_with_no_network_and_the_vault_untrusted(world, night):
    words = command_line(world, night, "codex")
    settings = tomllib.loads("\n".join(value for option, value in pairwise(words) if option == "-c"))
    profile = settings["permissions"][settings["default_permissions"]]
    assert {"--ignore-user-config", "--ignore-rules"} <= set(words)
    assert (settings["approval_policy"], profile["network"]) == ("never", {"enabled": False})
    places, in_vault = (".", "Board", "AGENTS.md", ".obsidian"), profile["filesystem"][":workspace_roots"]
    assert str(world.home) not in profile["filesystem"]
    assert [in_vault[place] for place in places] == ["write", "read", "read", "deny"]
    assert settings["projects"] == {str(world.vault): {"trust_level": "untrusted"}}


@pytest.mark.parametrize(
    ("kind", "script", "told"),
    [
        ("codex", "", "sandbox does not work (reads config"),
        ("claude", "echo \"error: unknown option '--tools'\" >&2; exit 1", "Update it"),
        (
            "claude",
            emit({"type": "system", "subtype": "init", "mcp_servers": []}) + HANG,
            "did not start Sereno's tools",
        ),
        (
            "claude",
            emit({"type": "system", "subtype": "init", "tools": ["Bash"], "mcp_servers": TOOLS}) + HANG,
            "no hooks",
        ),
    ],
)
def test_a_runner_that_cannot_enforce_the_policy_pauses_and_says_how_to_mend_it(world, night, kind, script, told):
    as_runner(world, kind)
    world.configure(dispatcher={"retry_after": "10m"})
    agent = world.scripts / "agent.sh"
    agent.write_text(agent.read_text().replace("echo confined", "echo reads config && echo confined"))
    world.card("Card", script=script)
    night.dispatch()
    world.wait("Card", "pending", attempts=0, blocked=False)
    assert [told in alert.message for alert in night.watch()] == [True]


@pytest.mark.parametrize(("folders", "launches"), [(["~/blog"], 1), ([], 2)])
def test_a_run_that_could_write_outside_the_vault_asks_before_it_is_repeated(world, night, folders, launches):
    as_runner(world, add_dirs=folders)
    world.card("Card", script=emit(says()) + "kill -9 $$")
    night.dispatch()
    assert len(world.launches()) == launches
    assert ("may have partly run" in world.read("Card").reason) == bool(folders)


def test_a_card_whose_agent_cannot_be_killed_is_blocked_and_not_run_again(world, night, monkeypatch):
    world.card("Card", script=HANG)
    night.step()
    agent = world.working("Card")
    with monkeypatch.context() as patch:
        patch.setattr(psutil.Process, "send_signal", lambda *_: None)  # as for a process stuck in the kernel
        patch.setattr(kill, "_UNKILLABLE_AFTER", 0.1)
        os.kill(psutil.Process(agent).ppid(), signal.SIGKILL)
        world.until(lambda: [night.step(), world.titles("pending")][1])
    assert "could not be ended" in world.wait("Card", "pending", blocked=True).reason
    assert world.launches("Card") == [agent]


@pytest.mark.parametrize(
    ("boot", "recorded_ago", "ended"), [(boot_id(), 0, True), ("another", 0, False), (boot_id(), HOUR, False)]
)
def test_a_process_id_from_an_earlier_boot_or_since_reused_is_left_alone(night, boot, recorded_ago, ended):
    run = runs.record(night.home, "c", runs.Job(run="r", card="c", path="", agent="", claimed=0, digest=""))
    with subprocess.Popen(["sleep", "600"], start_new_session=True) as holder:
        try:
            run.save(runs.STARTED, runs.Started(holder.pid, boot, 0))
            os.utime(run.path(runs.STARTED), (time.time() - recorded_ago,) * 2)
            assert kill.end_all(run, 0.1)
            assert is_alive(holder.pid) != ended
        finally:
            holder.kill()


def test_a_run_with_no_record_of_its_start_from_an_earlier_boot_may_have_run(world, night):
    world.profile("worker", "runner: sh\nrerun: ask")
    world.card("Card", script=HANG)
    night.step()
    world.working("Card")
    night.restart()
    world.close()
    [folder] = (world.home / "live").iterdir()
    (folder / runs.STARTED).unlink()  # the power went before it reached the disk
    (folder / runs.JOB).write_text(json.dumps(json.loads((folder / runs.JOB).read_text()) | {"boot": "another"}))
    world.script("Card", FINISH)
    night.dispatch()
    assert "may have partly run" in world.wait("Card", "pending", blocked=True).reason


def test_a_vault_that_hangs_is_an_alert_and_does_not_hang_the_watchdog(world, night, monkeypatch):
    world.configure(watchdog={"invalid_after": "0s", "heartbeat_every": "0.5s"})
    night.watch()
    answers, sweep = threading.Event(), Index.sweep
    monkeypatch.setattr(Index, "sweep", lambda index: [answers.wait(20), sweep(index)][1])
    assert ["does not answer" in alert.message for alert in night.watch()] == [True]
    answers.set()
    world.until(lambda: not night.watch())


def test_the_ping_stops_while_no_destination_takes_alerts(world, phone, night):
    world.configure(watchdog={"ping_url": f"http://{phone.address}/"})
    for cut_off, pings in ((False, 1), (True, 1), (False, 2)):
        night.passes(60)
        night.watch(cut_off=cut_off)
        night.service(Watchdog).ping._thread.join()
        assert len(phone.pings) == pings


def test_the_notifier_says_that_it_is_cut_off_only_when_every_destination_fails(world, phone):
    phone.status = 500
    world.configure(notifier={"urls": [phone.url]})
    world.card("Unsure", "blocked: true")
    world.run("watchdog", "notifier")

    def is_cut_off():
        return json.loads((world.home / "beats/notifier.json").read_text())["cut_off"]

    world.until(is_cut_off)
    phone.status = 200
    world.until(lambda: not is_cut_off())


def test_codex_does_not_start_where_it_could_replace_a_linked_obsidian_folder(world, night):
    as_runner(world, "codex")
    world.configure(dispatcher={"retry_after": "10m"})
    (world.vault / ".obsidian").symlink_to(world.root / "user")
    world.card("Card")
    night.dispatch()
    assert (world.launches(), ["is a symbolic link" in alert.message for alert in night.watch()]) == ([], [True])
