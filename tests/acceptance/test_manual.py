"""The manual's examples, run as they are printed."""

import ast
import json
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import jinja2
import msgspec
import pytest
import yaml

from harness.diagram import diagram
from harness.world import until
from sereno.board.phases import Phase
from sereno.config.load import parse_config
from sereno.home.folder import Home
from sereno.schedule.parse import parse_schedule

ROOT = Path(__file__).parents[2]
PAGES = {path: path.read_text() for path in (ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md")))}


def blocks(language, page=""):
    texts = (text for path, text in PAGES.items() if path.stem.startswith(page))
    return [block for text in texts for block in re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)]


def example(name):
    [text] = [block for block in blocks(r"\w+") if block.startswith(f"# {name}\n")]
    return text


def start(world, *command):
    with open(world.root / "printed", "a") as printed:
        world.started.append(subprocess.Popen(command, env=world.env, stdout=printed))
    return world.started[-1]


@pytest.mark.parametrize("text", blocks("toml"))
def test_every_config_is_accepted(world, text):
    world.save(world.home / "count.sh", example("count.sh"))
    world.save(world.home / "other.env", "")
    vault = "" if text.startswith(("vault", "name")) else 'vault = "../Vault"\n'
    assert parse_config(vault + text, Home(str(world.home))).name


def test_the_reference_has_every_key_with_its_default(world):
    [text], home = blocks("toml", "configuration"), Home(str(world.home))
    defaults = parse_config('vault = "~/Notes"', home)
    assert parse_config(re.sub("(?m)^dead_after.*", "", text), home) == defaults  # its default depends on the machine
    written, known = tomllib.loads(text), msgspec.to_builtins(defaults)
    assert written.keys() == known.keys()
    assert all(written[name].keys() == known[name].keys() for name in ("broker", "dispatcher", "watchdog", "notifier"))
    assert written["runners"]["claude"].keys() == known["runners"]["claude"].keys()


def test_every_note_is_usable(world):
    (profile, contract), (card, schedule) = (
        blocks("markdown", "agents"),
        blocks("markdown", "board") + blocks("markdown", "schedules"),
    )
    for name in ("assistant", "publisher"):
        world.save(world.folder("profiles") / f"{name}.md", profile)
    world.save(world.folder("contracts") / "article.md", contract)
    world.save(world.vault / "Reading list.md", "Books.")
    world.card("Sift the trends", body=card)
    world.card("Write", body=schedule, column="scheduled")
    assert world.json("check") == []
    assert [(each["waiting"] or "")[:9] for each in world.json("list")] == ["", "next slot"]
    world.card("Approved", body=blocks("markdown", "answers")[0], column="scheduled")
    assert world.json("check") == []


def test_the_schedules_mean_the_same_in_both_languages():
    table = PAGES[ROOT / "docs/reference/schedules.md"].split("| English | Spanish |")[1]
    rows = re.findall(r"^\| (`.*`) \| (`.*`) \|$", table, re.MULTILINE)
    assert len(rows) == 11
    for row in rows:
        english, spanish = ([parse_schedule(words) for words in re.findall("`(.*?)`", cell)] for cell in row)
        assert english == spanish


def test_the_scripts_close_their_cards(world, night):
    for name in ("by-hand.sh", "launcher.sh"):
        subprocess.run(["sh", "-ec", example(name)], env=world.env, check=True, capture_output=True)
    world.save(world.home / "count.sh", example("count.sh"))
    world.configure(**tomllib.loads(blocks("toml", "runners")[-2]))
    world.profile("worker", "runner: script")
    world.card("Count")
    night.dispatch()
    assert [world.read(title).result for title in ("Count", "Tidy the index", "Fetch the feeds")] == ["done"] * 3


def test_the_recipe_for_a_model_that_only_prints(world, night):
    world.save(world.root / "tools/ollama", '#!/bin/sh\necho "$2 read $(grep -c basalt) line"').chmod(0o700)
    world.configure(**tomllib.loads(blocks("toml", "runners")[-1]))
    world.profile("worker", "runner: local\nmodel: small")
    world.card("Ask", body="What is basalt?")
    night.dispatch()
    assert "small read 1 line" in (world.vault / "Answers/Ask (answer).md").read_text()


@pytest.mark.skipif(not (shutil.which("mosquitto_sub") and shutil.which("jq")), reason="it needs jq and mosquitto_sub")
def test_the_bus_recipes(world, engine):
    world.configure(name="notes", broker={"engine": engine, "accept_commands": True})
    world.up()
    first_done = start(world, "sh", "-ec", example("first-done.sh"))
    start(world, sys.executable, "-c", example("follow.py"))

    def both_listen():
        title = f"Card {len(world.launches())}"
        world.card(title)
        world.wait(title, "done")
        return first_done.poll() == 0 and "done Card" in (world.root / "printed").read_text()

    until(both_listen)
    assert re.search(r"^Card \d+$", (world.root / "printed").read_text(), re.MULTILINE)
    start(world, "sh", "-ec", example("ask.sh"))
    until(lambda: "done Water the plants" in (world.root / "printed").read_text())


def test_the_home_assistant_automations_answer_a_question(world, subscribe):
    """Home Assistant was not run: this renders their templates with Jinja, as it does."""
    world.configure(broker={"accept_commands": True})
    world.card("Pick", script="""sereno block 'Which?' --option 'A|"a"' --option "B's {{ 1 }}" """)
    world.up()
    bus, templates = subscribe(world), jinja2.Environment(undefined=jinja2.StrictUndefined)
    templates.filters["to_json"] = json.dumps
    (asks, answers), [alert] = yaml.safe_load(*blocks("yaml", "answers")), until(lambda: bus.payloads("alerts/")[:1])

    def rendered(text, **trigger):
        return templates.from_string(text).render(trigger=trigger).strip()

    assert [rendered(asks["conditions"], **each) for each in ({"payload_json": alert}, {})] == ["True", "False"]
    buttons = ast.literal_eval(rendered(asks["actions"][0]["data"]["data"]["actions"], payload_json=alert))
    assert [button["title"] for button in buttons] == ['A|"a"', "B's {{ 1 }}"]
    event = {"data": buttons[1]}
    assert rendered(answers["conditions"], event=event) == "True"
    request = rendered(answers["actions"][0]["data"]["payload"], event=event).encode()
    assert [bus.ask("answer", request)["status"] for _ in range(2)] == ["ok", "error"]
    assert "owner: B's {{ 1 }}" in world.text("Pick")


def test_every_link_and_every_command_exists(world):
    commands = set(re.findall(r"^  (\w+)  ", world.sereno("--help").stdout, re.MULTILINE))
    for page, text in PAGES.items():
        assert set(re.findall(r"(?:^|`|run )sereno (\w+)", text, re.MULTILINE)) <= commands
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
            target = (page.parent / file).resolve() if file else page
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert not anchor or anchor in [heading.lower().replace(" ", "-") for heading in headings], (page, anchor)


def test_the_diagram_is_the_tables_and_every_phase_is_explained():
    assert blocks("mermaid", "phases") == [diagram()]
    assert [phase for phase in Phase if f"`{phase}`" not in PAGES[ROOT / "docs/reference/phases.md"]] == []
