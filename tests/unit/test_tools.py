"""`move`, `trash` and `recent`, the door that they go through, and the gate's rules for models."""

import os
import random
import re
import shutil
from pathlib import Path

import pytest

from harness.streams import as_runner, emit, result, says
from harness.world import FINISH, GO, files_in
from sereno.notes.code import code_in
from sereno.notes.links import Vault
from sereno.notes.relink import Relinker
from sereno.system import disk
from sereno.text.times import DAY, HOUR

REAL_NOTES = Path(os.environ.get("SERENO_TEST_NOTES", "/nowhere"))
FILES = ["Old.md", "Index.md", "a/Deep.md", "a/Twin.md", "b/Twin.md", "img/pic one.png"]


@pytest.mark.parametrize(
    ("move", "text", "expected"),
    [
        ("Old.md>x/New.md", "[[Old]] ![[old#Part|shown]] [[Old.md#^b]]", "[[New]] ![[New#Part|shown]] [[New.md#^b]]"),
        ("Old.md>New.md", "| [[Old\\|shown]] |\r\n", "| [[New\\|shown]] |\r\n"),
        ("Old.md>x/Old.md", "[[Old]] [a](Old.md)", None),
        ("Old.md>x/A (b).md", '[a](Old.md#Part "t") [b](<Old.md>)', '[a](A%20%28b%29.md#Part "t") [b](<A (b).md>)'),
        (
            "Old.md>New.md",
            "[a]: Old.md\n[b](https://example.com/Old.md)",
            "[a]: New.md\n[b](https://example.com/Old.md)",
        ),
        (
            "Old.md>It's.md",
            "---\na: \"[[Old]]\"\nb:\n    - '[[Old]]'\n---\n",
            "---\na: \"[[It's]]\"\nb:\n    - '[[It''s]]'\n---\n",
        ),
        (
            "Old.md>New.md",
            "```\n[[Old]]\n```\n\n`[[Old]]`\n\n    [[Old]]\n\n> ~~~\n> [[Old]]\n\n\\[[Old]] [[Older]]",
            None,
        ),
        ("Old.md>New.md", "- a\n\t- b\n\t\t- [[Old]] and ` alone", "- a\n\t- b\n\t\t- [[New]] and ` alone"),
        ("Old.md>New.md", "[10:32]: old habits die hard\n\n$f[x](Old)$ \\[a\\](Old)", None),
        ("Old.md>New.md", "$5 for [[Old]], $6\n\n> [a]: Old.md", "$5 for [[New]], $6\n\n> [a]: New.md"),
        ("Old.md>New.md", "[^1]: One two.\n\n    See [[Old]].", "[^1]: One two.\n\n    See [[New]]."),
        ("Old.md>New.md", "|`|\n|-|\n|[[Old]]|\n|`|", "|`|\n|-|\n|[[New]]|\n|`|"),
        ("Old.md>New.md", "Met [Bob](old friend)\n[10:32]: old\n\n[Bob]: Old (he said) and so on.md", None),
        ("Old.md>New.md", "- [a]: Old.md\n\n[b]:\n\tOld.md 'c'", "- [a]: New.md\n\n[b]:\n\tNew.md 'c'"),
        ("Old.md>c/Twin.md", "[[Old]] [[Twin]]", "[[c/Twin]] [[Twin]]"),
        ("Old.md>Deep.md", "[[Old]] [[Deep]]", "[[Deep]] [[a/Deep]]"),
        ("img/pic one.png>p.png", "![](img/pic%20one.png) ![[pic one.png|200]]", "![](p.png) ![[p.png|200]]"),
        ("Index.md>b/Index.md", "[a](./a/Deep.md) [[Twin]] [[#Part]]", "[a](../a/Deep.md) [[a/Twin]] [[#Part]]"),
    ],
)
def test_links_follow_a_move(move, text, expected):
    assert Relinker(FILES, dict([move.split(">")])).relinked(text, "Index.md") == (expected or text)


def links_in(vault):
    """Where each link outside code leads, by the inode of its file, for each note."""
    found, finder = {}, Vault(str(vault))
    for note in vault.rglob("*.md"):
        if not note.relative_to(vault).parts[0].startswith((".", "Board")):
            text = note.read_text()
            links = [
                each
                for each in re.finditer(r"\[\[[^\[\]]+\]\]", text)
                if not any(c.start <= each.start() < c.end for c in code_in(text))
            ]
            found[str(note.relative_to(vault))] = [
                finder.resolve(each[0], str(note.relative_to(vault))) for each in links
            ]
    return found


@pytest.mark.skipif(not REAL_NOTES.is_dir(), reason="set SERENO_TEST_NOTES to a vault")
def test_moving_twenty_notes_of_a_real_vault_keeps_every_link(world, night):
    shutil.copytree(REAL_NOTES, world.vault, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".*"))
    original, chance = files_in(world.vault), random.Random(1)
    for number in range(20):
        before = links_in(world.vault)
        linked = sorted({each for links in before.values() for each in links if each and each.endswith(".md")})
        old = os.path.relpath(chance.choice(linked), world.vault)
        new = chance.choice([f"Moved/{number}/Name {number}.md", f"To {number}/{Path(chance.choice(linked)).name}"])
        world.save(world.scripts / "move", f"{old}\n{new}\n")
        world.card(
            f"Move {number}",
            body=old,
            script='{ read -r a; read -r b; } < "$scripts/move"; sereno move "$a" "$b" && sereno done "$b"',
        )
        night.dispatch()
        world.wait(f"Move {number}", "done")
        after, moved = links_in(world.vault), {str(world.vault / old): str(world.vault / new)}
        for note, links in before.items():
            now = after[new if note == old else note]
            assert [then and moved.get(then, then) for then in links] == [
                a and b for a, b in zip(links, now, strict=True)
            ]
    for number in reversed(range(20)):
        world.sereno("undo", f"Move {number}")
    assert files_in(world.vault) == original


def answers(world, night, *commands):
    script = "".join(f'sereno {each} >> "$scripts/answers" 2>&1\n' for each in commands)
    world.card("Card", script=script + "sereno nothing no")
    night.dispatch()
    return (world.scripts / "answers").read_text().splitlines()


def test_the_tools_refuse_the_board_hidden_paths_dots_and_links_that_lead_out(world, night):
    for name in (
        "a.md",
        "b.md",
        ".obsidian/token.md",
        "Rules/CLAUDE.md",
        "Code/.git/config",
        "Linked/x.md",
        "../user/x.md",
    ):
        world.save(world.vault / name, name)
    (world.vault / "Out").symlink_to(world.root / "user")
    (world.vault / "Config").symlink_to(".obsidian")
    (world.vault / "Linked/out").symlink_to(world.root)
    before = files_in(world.root / "user"), files_in(world.vault), files_in(world.vault / ".obsidian")
    taken = [
        "Board/profiles/worker.md",
        "Board",
        "board/profiles",
        ".obsidian/token.md",
        ".obsidian/none",
        "Config/token.md",
    ]
    taken += [
        "Out/x.md",
        "Out",
        "../user/x.md",
        "Rules/../a.md",
        "Rules",
        "Code",
        "Linked",
        ".",
        f"{world.home}/config.toml",
    ]
    given = [
        "Board/pending/x.md",
        "Board/pending",
        ".obsidian/x.md",
        "Out/y.md",
        "Out",
        "../x.md",
        "AGENTS.md",
        "x/claude",
        ".x/a.md",
    ]
    commands = [f"{verb} {path} {to}" for path in taken for verb, to in (("trash", ""), ("move", "New"))]
    said = answers(world, night, *commands, *(f"move a.md {to}" for to in given), "move a.md b.md", "move a.md 'c#.md'")
    assert [
        line for line in said[:-2] if not line.startswith("Error: Refused") or "token" in line or "config" in line
    ] == []
    assert ("never overwrites" in said[-2], "No link can lead" in said[-1]) == (True, True)
    assert (files_in(world.root / "user"), files_in(world.vault), files_in(world.vault / ".obsidian")) == before


def test_a_folder_moves_with_its_links_in_cards_profiles_and_canvases_and_stops_no_run(world, night):
    world.save(world.vault / "Work/Plan.md", "[up](../Top.md)")
    world.save(world.vault / "Top.md", b"\xff[[Work/Plan]]")
    world.save(world.vault / "Map.canvas", '{"nodes":[{"type":"file","file":"Work/Plan.md"}]}')
    world.save(world.vault / "CLAUDE.md", "Read [[Work/Plan]].")
    (world.vault / "Work/Empty").mkdir()
    world.profile("worker", body="Follow [[Work/Plan]].")
    before = files_in(world.vault)
    world.card("Other", body="Read [the plan](Work/Plan.md).\n", script=f"{GO}{FINISH}")
    night.step()
    world.working("Other")
    world.card("Card", script="sereno move Work 'Old (2026)/Work 1' && sereno done Work")
    world.until(lambda: [night.step(), world.titles("done")][1])
    now = files_in(world.vault)
    assert (now["Top.md"], now["Old (2026)/Work 1/Plan.md"]) == (
        b"\xff[[Old (2026)/Work 1/Plan]]",
        b"[up](../../Top.md)",
    )
    assert b"Work 1/Plan" in now["Map.canvas"]
    assert b"Work 1/Plan" in now["CLAUDE.md"]
    assert "Work 1/Plan" in (world.folder("profiles") / "worker.md").read_text()
    (world.scripts / "go").touch()
    night.dispatch()
    assert "Work%201/Plan.md" in world.text(world.wait("Other", "done").title)
    world.sereno("undo", "Card")
    assert {path: data for path, data in files_in(world.vault).items() if not path.startswith("out-")} == before
    assert "(Work/Plan.md)" in world.text("Other")


def test_the_trash_overwrites_nothing(world, night):
    world.save(world.vault / ".trash/a.md", "first")
    world.save(world.vault / "a.md", "second")
    answers(world, night, "trash a")
    assert files_in(world.vault / ".trash") == {"a.md": b"first", "a 2.md": b"second"}


def test_recent_lists_the_notes_since_a_time_and_no_hidden_one(world, night):
    for name, age in (("New.md", HOUR), ("Old.md", 3 * DAY), (".obsidian/x.md", 0), ("a.png", 0), ("../user/x.md", 0)):
        world.save(world.vault / name, "x", age)
    (world.vault / "Out.md").symlink_to(world.root / "user/x.md")
    said = answers(world, night, "recent", "recent 4d", "recent 2001-01-01T10:00", "recent soon")
    assert [line.split()[-1] for line in said[:-1]] == ["1", "New.md", *["2", "New.md", "Old.md"] * 2]
    assert "must be a date" in said[-1]


def test_recent_starts_when_its_schedule_last_ran(world, night_of):
    world.card(
        "Nightly",
        "schedule: daily 03:00",
        column="scheduled",
        script='sereno recent > "$scripts/said"; sereno nothing no',
    )
    night = night_of(world, "2030-01-01T12:00")
    for hours in (0, 15.5, 48):
        night.passes(hours * HOUR)
        night.dispatch()
    assert (world.scripts / "said").read_text() == "Notes changed since 2030-01-02 03:30: 0\n"


def test_a_runs_commands_need_neither_the_home_nor_the_board(world, night):
    elsewhere = f"SERENO_HOME=/nowhere SERENO_VAULT=/nowhere; echo Pipe. | {world.program} add Next --body -"
    world.card(
        "Card", script=f"{elsewhere}; sereno log -- --json '$1'; {FINISH} --say \"$(sereno log --help | head -1)\""
    )
    night.dispatch()
    assert world.read("Card").said.startswith("Usage: sereno log")
    assert ("worker: --json $1\n" in world.text("Card"), "\nPipe.\n" in world.text("Next")) == (True, True)


def test_nothing_that_an_agent_leaves_at_the_door_is_followed(world, night):
    victim = world.save(world.root / "victim", "2\0/\0log\0stolen\0")
    script = "".join(f"ln -s {victim} $SERENO_DOOR/{'a' * 16}.{end}\n" for end in ("request", "answer", "bell"))
    script += f"printf '../../x\\n%s\\n%s\\njunk' {'a' * 16} {'b' * 16} > $SERENO_DOOR/knock\n"
    world.card("Card", script=script + FINISH)
    night.dispatch()
    assert (world.read("Card").result, victim.read_text()) == ("done", "2\0/\0log\0stolen\0")
    assert "stolen" not in world.text("Card")


@pytest.mark.parametrize(
    ("output", "settings", "closes"),
    [
        ("https://example.com/post", {}, False),
        ("https://example.com/post New.md", {}, True),
        ("https://example.com/post", {"allow": ["WebFetch"]}, True),
        ("https://example.com/post", {"allow": ["Bash(gh pr create *)"]}, True),
        ("https://example.com/post", {"args": ["--mcp-config", "servers.json"]}, True),
        ("'obsidian://open?vault=Vault&file=never-written'", {"allow": ["WebFetch"]}, False),
        ("'obsidian://open?vault=Other&file=New'", {}, False),
        ("'obsidian://new?vault=Vault&file=New'", {"allow": ["WebFetch"]}, False),
        ("'obsidian://open?vault=Vault&file=New'", {}, True),
        (".obsidian/workspace.json", {}, False),
        ('"$scripts/launches"', {}, False),
    ],
)
def test_the_gate_takes_from_a_model_only_what_could_be_its_work(world, night, output, settings, closes):
    as_runner(world, **settings)
    script = f"echo x > New.md; mkdir .obsidian; echo x > .obsidian/workspace.json; sereno done {output}\n"
    world.card("Card", script=emit(says()) + script + emit(result()))
    night.dispatch()
    world.wait("Card", "done" if closes else "pending", blocked=not closes)


def test_an_instruction_file_that_leads_out_of_the_vault_is_not_read(world, night):
    as_runner(world)
    (world.vault / "CLAUDE.md").symlink_to(world.home / "config.toml")
    world.save(world.vault / "AGENTS.md", "\ufeffSign every note.")
    world.card("Card")
    night.dispatch()
    assert ("retry_after" in world.prompt("Card"), "AGENTS.md\n\nSign every" in world.prompt("Card")) == (False, True)
    assert re.search(r"It is now \w+day \d{4}-\d\d-\d\d \d\d:\d\d", world.prompt("Card"))


def test_a_link_that_the_new_name_would_capture_is_mended_in_a_running_card_too(world, night):
    world.save(world.vault / "a/Plan.md", "meant")
    world.save(world.vault / "Draft.md", "other")
    world.card("Card", body="Read [[Plan]].\n", script="sereno move Draft Plan && sereno done Plan.md")
    night.dispatch()
    assert "Read [[a/Plan]]." in world.text(world.wait("Card", "done").title)


def test_a_move_overwrites_nothing_where_the_disk_lacks_the_flag_for_that(world, monkeypatch):
    monkeypatch.setattr(disk, "_rename", lambda *_, **__: False)
    for name in "ab":
        world.save(world.vault / name, name)
    with pytest.raises(FileExistsError):
        disk.move_within(str(world.vault), "a", "b")
    disk.move_within(str(world.vault), "a", "c/a")
    assert files_in(world.vault) == {"b": b"b", "c": None, "c/a": b"a"}


def test_a_canvas_is_read_as_json():
    text = '{"nodes": [{"file": "A\\u00f1o.md"}, {"text": "[[Año]]\\n`[[Año]]`"}]}'
    expected = '{"nodes": [{"file": "Día.md"}, {"text": "[[Día]]\\n`[[Año]]`"}]}'
    assert Relinker(["Año.md"], {"Año.md": "Día.md"}).relinked(text, "Map.canvas") == expected


def test_a_move_that_would_break_what_it_moves_is_refused(world, night):
    world.save(world.vault / "Blog/Drafts/pic.png", "x")
    world.save(world.folder("contracts") / "post.md", "---\nfolder: blog/drafts\n---\n")
    (world.vault / "link.png").symlink_to("Blog/Drafts/pic.png")
    said = answers(world, night, "move Blog/Drafts/pic.png Files", "move link.png Files/", "move Blog Site")
    assert [word in line for word, line in zip(("ending", "symbolic", "contract"), said, strict=True)] == [True] * 3
