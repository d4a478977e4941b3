"""What a model adds that would make Obsidian fetch an address or run a script."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from harness.streams import as_runner
from harness.world import FINISH, files_in
from sereno.notes.active import inert

ACTIVE = [
    "![](https://example.com/a?q=secret)",
    "!!![a [b] `]` c](<HTTPS://example.com/a b>)",
    "![a](\n//example.com/a)",
    "![a](&#104;ttps\\://example.com/a)",
    "![a][Ref]\n\n[ref]: https://example.com/a",
    "![ref]\n\n> [ref]:\n> https://example.com/a",
    "![[a]](https://example.com/a)",
    '<img alt=">" SRC="https://example.com/a">',
    "<div>\n<iframe/src=ht&#9;tps://example.com/a>",
    "<p style='background:url(\\68ttps:example.com)'>",
    "<style>@import 'x'</style>",
    "<% tp.user.run() %>",
    "```js\n<%* run() %>\n```",
    "> ``` DataviewJS\n> run()\n> ```",
    "`$= run()`",
    '`= "![](" + this.file.name + ")"`',
    '```mermaid\nflowchart\na@{ img: "https://example.com/a" }\n```',
    "```ad-note\n![](https://example.com/a)\n```",
    "%%\n```\n%%\n![](https://example.com/a)\n```",
]
HARMLESS = [
    "Templater's tags open with `<%`.",
    "Let `x` = 5 when a<b.",
    '```dataview\nLIST FROM "a" WHERE due <date(today) AND state = "Done!"\n```',
    "```mermaid\ngraph TD\na[<b>a</b>]\n```",
    "![[pic.png|200]] ![a](img/pic.png) [a link](https://example.com/) <https://example.com/> Wow![sic]",
    '<a href="https://example.com/">a</a> <img src="pic.png"> <img src="data:image/png;base64,AA//AA">',
    "```html\n<img src='https://example.com/a'>\n![](https://example.com/a)\n```",
    "```dataview\nLIST FROM #a\n```\n`= this.file.name`\n```mermaid\ngraph TD\na[one<br>two] --> b\n```",
]


@pytest.mark.parametrize("text", ACTIVE + HARMLESS)
def test_what_is_active_is_found_and_nothing_else(text):
    assert (inert(text) != text) == (text in ACTIVE)


@given(
    st.lists(
        st.sampled_from([*"![]()<>`\\ \n:", "![", "](", "[a]", "[a]: ", "http://x/", "\n\n", "```", "> ", "a"]),
        max_size=14,
    )
)
def test_a_parser_finds_no_remote_image_in_what_was_made_inert(parts):
    assert '<img src="http' not in MarkdownIt().render(inert("![" + "".join(parts) + "](http://x/)"))


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, "[](https://example.com/new) &lt;% new %>"),
        ({"allow": ["WebSearch"]}, "![](https://example.com/new) &lt;% new %>"),
        ({"trust_vault": True}, "![](https://example.com/new) <% new %>"),
    ],
)
def test_only_what_is_new_to_the_vault_is_made_inert_and_the_card_says_so(world, night, settings, expected):
    as_runner(world, "codex", **settings)
    known = "![](https://example.com/known) <% known %> "
    world.save(world.vault / "Clipping.md", known)
    world.save(world.vault / "Note.md", "Mine.")
    before = files_in(world.vault)
    world.save(world.scripts / "new", b"\xff" + f"{known}![](https://example.com/new) <% new %>".encode())
    world.card("Card", script=f'cat "$scripts/new" > Note.md; {FINISH}')
    night.dispatch()
    assert (world.vault / "Note.md").read_bytes() == b"\xff" + (known + expected).encode()
    assert ("was made inert, in [[Note.md]]" in world.text("Card")) == ("&lt;" in expected)
    world.sereno("undo", "Card")
    assert files_in(world.vault) == before


def test_a_web_page_on_a_canvas_becomes_its_address(world, night):
    as_runner(world, "codex")
    nodes = [{"type": "link", "url": "https://example.com/a"}, {"type": "text", "text": "![](https://example.com/b)"}]
    world.save(world.scripts / "new", json.dumps({"nodes": nodes}).replace("/", "\\/"))
    world.card("Card", script='cat "$scripts/new" > Map.canvas; sereno done Map.canvas')
    night.dispatch()
    texts = ["https://example.com/a", "[](https://example.com/b)"]
    assert json.loads((world.vault / "Map.canvas").read_text())["nodes"] == [{"type": "text", "text": t} for t in texts]


def test_a_move_leaves_the_owners_scripts_working(world, night):
    as_runner(world, "codex")
    nodes = [{"type": "text", "text": '[[Old]]\n```dataviewjs\ndv.list("a")\n```'}]
    world.save(world.vault / "Map.canvas", json.dumps({"nodes": nodes}))
    world.save(world.vault / "Template.md", '<% tp.file.include("[[Old]]") %> [[Old]]')
    world.save(world.vault / "Old.md", "x")
    world.card("Card", script="sereno move Old New; sereno done New.md")
    night.dispatch()
    assert (world.vault / "Template.md").read_text() == '<% tp.file.include("[[Old]]") %> [[New]]'
    assert (world.vault / "Map.canvas").read_text() == json.dumps({"nodes": nodes}).replace("Old", "New")


def test_a_card_that_a_model_adds_holds_no_live_embed(world, night):
    as_runner(world, "codex")
    world.profile("other")
    body = "'---\n```\n---\n```\n![a](https://example.com/a) <img src=//example.com>'"
    world.card("Card", script=f"sereno add Next --profile other --body {body}")
    night.dispatch()
    assert "\n[a](https://example.com/a) &lt;img src" in world.text("Next")
