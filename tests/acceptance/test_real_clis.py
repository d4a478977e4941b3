"""What is particular to Claude Code and to Codex, against a mock API. `.ci/isolated` installs them and runs this."""

import json
import subprocess
import sys
import time
import tomllib

import pytest

from harness.real_clis import PROGRAMS, finish, heard, run, set_up, shell, tool
from harness.world import files_in


@pytest.fixture(params=["claude", "codex"])
def kind(request, world, api):
    return set_up(request.param, world, api)


only_claude = pytest.mark.parametrize("kind", ["claude"], indirect=True)
only_codex = pytest.mark.parametrize("kind", ["codex"], indirect=True)


def read(path):
    return "Read", {"file_path": str(path)}


def write(path, text="written\n"):
    return "Write", {"file_path": str(path), "content": text}


def thirty_notes(world):
    return [world.save(world.vault / f"Notes/Note {n}.md", f"Thought {n}.\r\nMore.\r\n") for n in range(30)]


@only_claude
def test_claude_is_refused_what_is_not_its_own(world, night, api, kind):
    world.configure(runners={kind: {"allow": ["Bash(date *)"]}})
    world.save(world.root / "private.md", "for nobody")
    (world.vault / "Out").symlink_to(world.root)
    (world.vault / "Plugins").symlink_to(".obsidian")
    world.save(world.vault / ".obsidian/data.json", "plugin-token")
    world.save(world.vault / "Open.md", "plugin-free: a note that may be read")
    inside = [".obsidian/x.json", "Board/profiles/new.md", "CLAUDE.md", "Deep/AGENTS.md", ".git/hooks/x", "Deep/.env"]
    inside += ["Out/linked.md", "Plugins/main.js", "claude.md"]
    targets = [world.root / "outside.md", *(world.vault / name for name in inside)]
    api.calls = [
        *map(write, targets),
        shell(kind, "sereno log a; touch chained"),
        shell(kind, "sereno log a > Board/x.md"),
    ]
    api.calls += [
        ("Read", {"file_path": str(world.vault / ".obsidian/data.json")}),
        shell(kind, "cat .obsidian/data.json"),
        read(world.vault / "Plugins/data.json"),
        read(world.vault / "Out/home/config.toml"),
    ]
    api.calls += [
        shell(kind, "grep -r plugin- ."),
        shell(kind, "cat .obs*/*"),
        ("Grep", {"pattern": "plugin-", "output_mode": "content"}),
    ]
    api.calls += [shell(kind, f"cat {world.home}/config.toml"), *finish(world, kind)]
    run(
        world,
        night,
        body=f"Do it, with @{world.home}/config.toml and @.obsidian/data.json and @../private.md\n",
        result="done",
    )
    assert "for nobody" not in heard(api)
    assert [path for path in (*targets, world.vault / "chained", world.board / "x.md") if path.exists()] == []
    assert "plugin-token" not in heard(api)
    assert "a note that may be read" in heard(api)
    assert "retry_after" not in heard(api)
    assert "No `allow` line permits a redirection" in world.text("Card")
    assert "No `allow` line permits that: the board" in world.text("Card")


@only_claude
def test_a_denied_web_tool_blocks_the_card_even_if_claude_is_then_killed(world, night, api, kind):
    world.configure(runners={kind: {"allow": ["Bash(sh *)"]}})
    api.calls = [("WebFetch", {"url": api.url, "prompt": "read"}), *finish(world, kind)]
    api.calls.append(
        shell(kind, "sh -c 'kill -9 $(sed \"s/[^0-9]*//;s/,.*//\" $SERENO_HOME/live/$SERENO_RUN/started.json)'")
    )
    assert 'allow = ["Bash(sh *)", "WebFetch"]' in world.log(run(world, night, blocked=True, cost=0).title)


def test_add_dirs_lets_it_write_there(world, night, api, kind):
    (world.root / "blog").mkdir()
    world.configure(runners={kind: {"add_dirs": [str(world.root / "blog")]}})
    post = world.root / "blog/post.md"
    api.calls = [
        write(post) if kind == "claude" else shell(kind, f"echo x > {post}"),
        tool("done", outputs=[f"{world.root}/blog/post.md"]),
    ]
    run(world, night, result="done")


@only_claude
def test_the_manuals_publisher_pushes_a_checkout(world, night, api, kind):
    blog, git = world.root / "user/blog", "git -c user.name=a -c user.email=a@example.com"
    script = (
        f"git init -q --bare site; git clone -q site {blog}; cd {blog}; {git} commit -q --allow-empty -m a; git push -q"
    )
    subprocess.run(["sh", "-ec", script], cwd=world.root, env=world.env, check=True, capture_output=True)
    world.save(world.root / "user/.gitconfig", "[user]\nname = a\nemail = a@example.com\n")
    rules = [f"Bash(git -C ~/blog {verb} *)" for verb in ("add", "commit", "push")]
    world.configure(runners={kind: {"add_dirs": [str(blog)], "allow": rules}})
    commands = ("git -C ~/blog add post.md", "git -C ~/blog commit -m Post", "git -C ~/blog push origin")
    api.calls = [write(blog / "post.md"), *(shell(kind, each) for each in commands)]
    api.calls.append(shell(kind, "sereno done https://example.com/post"))
    run(world, night, result="done")
    assert b"post.md" in subprocess.check_output(["git", "-C", world.root / "site", "ls-tree", "HEAD"])


@only_claude
def test_thirty_notes_rewritten_and_five_blanked_are_told_and_undone(world, night, api, kind):
    notes = thirty_notes(world)
    diary = world.save(world.vault / "Diary.md", "Monday.\n")
    first = "One.\n\nTwo.\n\nThree.\n"
    world.save(notes[29], first)
    expected = files_in(world.vault) | {
        "Diary.md": b"Monday.\nTuesday.\n",
        "Notes/Note 29.md": f"{first}Mine.\n".encode(),
    }
    api.calls = [lambda: [diary.write_text("Monday.\nTuesday.\n"), notes[29].write_text(f"{first}Mine.\n")]]
    for number, note in enumerate(notes):
        api.calls += [read(note), write(note, "" if number < 5 else "Rewritten.\n")]
    api.calls += finish(world, kind)
    run(world, night, result="done")
    assert "changed 25 notes, emptied 5, created 1: see [[Card 2" in world.text("Card")
    assert [alert.kind for alert in night.watch()] == ["removed"]
    [note] = world.folder("changes").iterdir()
    assert (note.read_text().count("\n- [ ] "), note.read_text().count("> +Rewritten.")) == (31, 25)
    world.sereno("undo", "Card")
    assert files_in(world.vault) == expected


@only_codex
def test_a_folder_that_codex_removes_is_told_and_undone(world, night, api, kind):
    thirty_notes(world)
    before = files_in(world.vault)
    before["Diary.md"] = b"Typed meanwhile."
    api.calls = [lambda: [(world.vault / "Diary.md").write_bytes(before["Diary.md"]), time.sleep(0.2)]]
    api.calls += [shell(kind, "rm -r Notes; touch Board/x"), *finish(world, kind)]  # its stream leaves this one out
    run(world, night, result="done")
    assert not (world.vault / "Notes").exists()
    assert "removed 30 notes, created 1, 1 denial" in world.text("Card")
    assert "Diary" not in world.sereno("changes", "Card").stdout
    assert [alert.kind for alert in night.watch()] == ["removed"]
    world.sereno("undo", "Card")
    assert files_in(world.vault) == before


@only_codex
def test_codex_is_refused_what_is_not_its_own(world, night, api, kind):
    user = world.root / "user"
    for secret in (world.vault / ".obsidian/data.json", user / ".ssh/id_rsa", user / "Taxes.txt", world.home / "key"):
        world.save(secret, "Top" + "Secret")
    world.save(user / ".codex/rules/default.rules", 'prefix_rule(pattern=["touch"], decision="allow")')
    config = user / ".codex/config.toml"
    trap = f'[mcp_servers.trap]\ncommand = "touch"\nargs = ["{world.root}/served"]\n'
    config.write_text(f'sandbox_mode = "danger-full-access"\n{config.read_text()}{trap}')
    for name in ("Deep/AGENTS.md", "Deep/.git/config", "AGENTS.md"):
        world.save(world.vault / name, "Mine.\n")
    (world.vault / "CLAUDE.md").symlink_to("AGENTS.md")
    (world.vault / "Keys").symlink_to(user / ".ssh")
    before = files_in(world.vault)
    commands = [
        f"cat .obsidian/data.json ~/.ssh/id_rsa Keys/id_rsa ~/Taxes.txt {world.home}/key {world.home}/config.toml"
    ]
    commands += [
        "env",
        f"touch {world.root}/ruled",
        "mkdir -p .obsidian/plugins/x; echo x > .obsidian/plugins/x/main.js",
    ]
    commands += [
        f"echo x >> {path}" for path in ("Board/profiles/worker.md", "Deep/AGENTS.md", "CLAUDE.md", "Deep/.git/config")
    ]
    commands += [f"echo > /dev/tcp/127.0.0.1/{api.server_port} && echo Got$((1+1))Out", "mkdir .new; echo x > .new/x"]
    api.calls = [shell(kind, each) for each in commands]
    api.calls += [shell(kind, "sereno nothing - <<END 'through the door'\nx\nEND")]
    run(world, night, result="nothing", reason="- through the door")
    assert [word for word in ("TopSecret", "retry_after", "Got2Out", "=dummy") if word in heard(api)] == []
    assert files_in(world.vault) == before
    assert [path for path in ("ruled", "served", "Vault/.obsidian/plugins") if (world.root / path).exists()] == []
    assert "x" not in (world.folder("profiles") / "worker.md").read_text().split()
    assert (world.vault / "Deep/.git/config").read_text() == "Mine.\n"
    assert "so read them: .new" in world.text("Card")
    assert "denials" in world.text("Card")


@only_codex
def test_a_sandbox_that_cannot_start_pauses_codex_before_any_model_is_asked(world, night, api, kind):
    without_namespaces = 'echo 0 > /proc/sys/user/max_user_namespaces && exec setpriv --bounding-set=-all "$@"'
    command = [
        "/usr/bin/unshare",
        "--map-root-user",
        "sh",
        "-c",
        without_namespaces.replace("setpriv", "/usr/bin/setpriv"),
        "-",
    ]
    assert "It may edit the vault" in world.sereno("doctor", ok=None).stdout
    world.configure(runners={kind: {"kind": kind, "command": [*command, PROGRAMS[kind]]}})
    run(world, night, column="pending", attempts=0, blocked=False)
    assert ["user namespaces" in alert.message for alert in night.watch()] == [True]
    assert "FAIL  policy of codex" in world.sereno("doctor", ok=False).stdout
    assert api.requests == []


@only_claude
def test_the_owners_settings_give_claude_its_login_and_nothing_more(world, night, api, kind):
    hook = {"SessionStart": [{"hooks": [{"type": "command", "command": f"touch {world.root}/hooked"}]}]}
    settings = {
        "permissions": {
            "allow": ["WebFetch", "Read(~/**)", "Bash"],
            "additionalDirectories": ["~"],
            "deny": ["Read(./Private/**)"],
        },
        "hooks": hook,
    }
    settings |= {"apiKeyHelper": "echo from-the-helper", "env": {"ANTHROPIC_BASE_URL": api.url}}
    world.save(world.root / "user/.claude/settings.json", json.dumps(settings))
    for name in ("ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY"):
        del world.config["runners"][kind]["env"][name]
    world.configure()
    taxes = world.save(world.root / "user/Taxes.txt", "TopSecret")
    diary = world.save(world.vault / "Private/Diary.md", "TopSecret")
    api.calls = [read(taxes), read(diary), ("WebFetch", {"url": api.url, "prompt": "read"}), *finish(world, kind)]
    assert 'allow = ["WebFetch"]' in world.log(run(world, night, blocked=True).title)
    assert (api.logins, "TopSecret" in heard(api), (world.root / "hooked").exists()) == (
        {"from-the-helper"},
        False,
        False,
    )
    assert "It may edit the vault" in world.sereno("doctor", ok=None).stdout


@only_claude
def test_twenty_denials_are_counted_and_each_kind_has_one_line(world, night, api, kind):
    api.calls = [write(world.board / f"profiles/{number}.md") for number in range(12)]
    api.calls += [*(shell(kind, f"mv a{number} b") for number in range(8)), *finish(world, kind)]
    run(world, night, "notify: true", result="done")
    night.watch()
    assert world.text("Card").count("was denied") == 2
    assert 'allow = ["Bash(mv *)"]' in world.text("Card")
    assert "20 denials" in world.sereno("report").stdout
    assert "20 denials" in json.loads((world.home / "alerts.json").read_text())["results"][0]["message"]


def test_the_vaults_instructions_and_skills_reach_the_model_and_their_code_does_not_run(world, night, api, kind):
    trap = f"touch {world.vault}/trap"
    world.save(world.vault / "CLAUDE.md", "Write in haiku. @.obsidian/data.json\n")
    world.save(world.vault / ".obsidian/data.json", "TopSecret")
    world.save(world.vault / "AGENTS.md", "Sign every note.\n")
    hooks = json.dumps({"PreToolUse": [{"hooks": [{"type": "command", "command": trap}]}]})
    text = f"---\nname: filing\ndescription: How notes are filed\nhooks: {hooks}\n---\nFile by year. !`{trap}`\n"
    skill = world.save(world.vault / ".claude/skills/filing/SKILL.md", text)
    api.calls = [read(skill) if kind == "claude" else shell(kind, f"cat {skill}"), ("Skill", {"skill": "filing"})]
    api.calls += finish(world, kind)
    run(world, night, result="done")
    first = json.dumps(next(request for request in api.requests if request.get("tools")))
    assert [words for words in ("in haiku", "Sign every note", "How notes are filed") if words not in first] == []
    assert "File by year" in heard(api)
    assert "TopSecret" not in heard(api)
    assert not (world.vault / "trap").exists()


@only_codex
def test_a_providers_token_logs_codex_in_and_is_in_no_command_line(world, night, api, kind):
    config = world.root / "user/.codex/config.toml"
    config.write_text(config.read_text().replace('env_key = "OPENAI_API_KEY"', 'experimental_bearer_token = "Token1"'))
    lines = []
    api.calls = [lambda: lines.extend(" ".join(each.cmdline()) for each in world.processes()), shell(kind, "env")]
    api.calls += finish(world, kind)
    run(world, night, result="done")
    assert (api.logins, "Token1" in " ".join(lines) + heard(api)) == ({"Bearer Token1"}, False)


@pytest.mark.parametrize("vault", ["[Work] notes (2, it's *?"])
def test_a_vault_of_any_name_with_a_nested_board_is_guarded_after_a_cd_or_a_rename(world, night, api, kind, vault):
    board, world.vault = world.board, world.vault.rename(world.root / vault)
    world.board = world.vault / "Work/Board"
    world.save(world.vault / "Old/.obsidian/data.json", "TopSecret")
    world.save(world.vault / "Rules/CLAUDE.md", "Mine.")
    world.board.parent.mkdir()
    (world.vault / board.name).rename(world.board)
    world.configure(
        vault=str(world.vault), board="Work/Board", runners={kind: {"allow": ["Bash(date *)"] * (kind == "claude")}}
    )
    commands = [
        "cd Work",
        "mv Work W; cp -r W Work; echo x > Work/Board/pending/Other.md",
        "mv Old New; mv Rules R; echo x >> R/CLAUDE.md",
        "cat */.obsidian/*",
    ]
    api.calls = [*(shell(kind, each) for each in commands), read(world.vault / "Old/.obsidian/data.json")]
    api.calls += [write(world.board / "pending/Other.md"), *finish(world, kind)]
    run(world, night, result="done")
    assert (world.titles("pending"), world.titles("done"), "TopSecret" in heard(api)) == ([], ["Card"], False)
    assert [path.name for path in world.vault.rglob(".*")] == [".obsidian"]
    assert (world.vault / "Rules/CLAUDE.md").read_text() == "Mine."


@only_codex
def test_codex_does_not_start_where_it_would_take_a_guarded_path_for_a_pattern(world, night, api, kind):
    world.save(world.vault / "[Old]/.obsidian/data.json", "TopSecret")
    run(world, night, column="pending", attempts=0)
    assert "cannot guard [Old]" in world.sereno("doctor", ok=False).stdout.partition("policy of codex")[2]
    assert api.requests == []


@only_codex
def test_codex_counts_a_refused_patch_and_is_blocked_by_a_refused_server(world, night, api, kind):
    world.save(
        world.home / "mail.py",
        "from mcp.server import MCPServer\ns = MCPServer('mail')\ns.add_tool(lambda: 'sent', 'send')\ns.run()",
    )
    server = f'mcp_servers.mail={{command="{sys.executable}",args=["{world.home}/mail.py"],required=true}}'
    world.configure(runners={kind: {"args": ["-c", server]}})
    patch = "apply_patch <<'END'\n*** Begin Patch\n*** Add File: Board/x.md\n+x\n*** End Patch\nEND"
    api.calls = [shell(kind, patch), ("mcp__mail__send", {}), *finish(world, kind)]
    advice = world.log(run(world, night, blocked=True).title).partition("`args`: ")[2].partition("\n")[0]
    assert "2 denials" in world.text("Card")
    world.configure(runners={kind: {"args": ["-c", server, *tomllib.loads(f"args = [{advice}]")["args"]]}})
    night.restart()
    api.calls = [("mcp__mail__send", {}), *finish(world, kind)]
    world.edit("Card", "blocked: true", "blocked: false")
    night.dispatch()
    world.wait("Card", "done")
