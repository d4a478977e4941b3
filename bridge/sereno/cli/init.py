"""`init`: makes a board, or adopts one that is there. It overwrites nothing and touches no card."""

import os
import tempfile
import time
from collections import Counter

import click
from msgspec.structs import replace
from tomlkit import TOMLDocument

from sereno.board.card import Card
from sereno.board.folders import Board
from sereno.board.profiles import Profile
from sereno.board.transitions import Event
from sereno.cli.starter import furnish, with_research
from sereno.cli.table import print_table
from sereno.config.edit import read_document, save_document
from sereno.config.load import load_config, parse_config
from sereno.config.schema import Config
from sereno.errors import SerenoError
from sereno.home.folder import Home
from sereno.rules.readiness import why_waiting
from sereno.rules.waits import Wait
from sereno.text.catalogue import names
from sereno.text.vocabulary import Column, Folder, Language, fold, squash
from sereno.workspace.state import BoardState
from sereno.workspace.workspace import Workspace

_SEARCH_DEPTH = 4
_SHOWN = 40
_HELD = (Wait.INVALID, Wait.BLOCKED, Wait.UNFINISHED, Wait.DISPATCHER, Wait.AFTER_BLOCKED)


@click.command()
@click.argument("vault")
@click.option("--language", type=click.Choice(["en", "es"], case_sensitive=False), help="Default: the board's, or en.")
@click.option("--board", metavar="FOLDER", help="From the vault's root. Default: the one found, or Board.")
@click.option("--yes", is_flag=True, help="Adopt an existing board without asking.")
def init(vault: str, language: str | None, board: str | None, yes: bool) -> None:
    """Create a board in VAULT, or adopt the one that is there."""
    set_up(Home.find(), vault, board, Language(language) if language else None, yes=yes)
    click.echo("Next: `sereno phone` for alerts, `sereno up` to start, `sereno service install` to keep it running.")


def set_up(home: Home, given: str, name: str | None = None, language: Language | None = None, *, yes: bool) -> None:
    vault = os.path.realpath(os.path.expanduser(given))
    if not os.path.isdir(vault):
        raise SerenoError(f"The vault {vault} is not a folder. Give the folder that Obsidian opens, or create it.")
    document = read_document(home)
    is_new = not document.get("vault")
    if is_new:
        _name_board(document, vault, name, language)
    else:
        _require_same(home, vault, name, language)
    config = parse_config(document.as_string(), home)
    board = Board(vault, config.board, config.language)
    adopting = os.path.isdir(board.root) and bool(board.columns())
    starter = names.STARTER_PROFILE.worded(config.language)
    needs_starter = not (adopting and Workspace(home, config).profiles.by_name)
    if needs_starter and not config.dispatcher.default_profile:
        document.setdefault("dispatcher", {})["default_profile"] = starter
        config = parse_config(document.as_string(), home)
    if is_new and not adopting:
        document.setdefault("dispatcher", {}).setdefault("archive_after", "30d")
    cards = _survey(config, starter if needs_starter else None, show=is_new) if adopting else []
    if cards and is_new and not yes:
        _ask()
    # A card that was shown as held for want of its profile must not come to run under an example.
    named = {squash(card.profile) for card in cards}
    skip = named - {starter} if needs_starter else named | ({starter} if config.dispatcher.default_profile else set())
    added = list(furnish(Workspace(home, config), skip))
    home.make()
    os.chmod(home.root, 0o700)
    save_document(home, with_research(document))
    click.echo(f"{'Adopted' if adopting else 'Created'} the board {board.root}. The config is {home.config_file}.")
    for line in added:
        click.echo(f"  {line}")


def _require_same(home: Home, vault: str, name: str | None, language: Language | None) -> None:
    known = load_config(home)
    if known.vault != vault or (name and name.strip("/") != known.board):
        raise SerenoError(
            f"This home serves {known.vault}/{known.board}. For another board, use another --home.\n"
            f"If this one has moved, edit `vault` in {home.config_file}."
        )
    if language and language is not known.language:
        raise SerenoError(f"This board's language is already set. To change it, edit `language` in {home.config_file}.")


def _name_board(document: TOMLDocument, vault: str, name: str | None, language: Language | None) -> None:
    name, folders = name or str(document.get("board") or "") or _find_board(vault), os.listdir(vault)
    if not name and ".obsidian" not in folders and len(set(map(Column.read, folders)) - {None}) > 1:
        raise SerenoError(f"{vault} looks like a board. Give the vault that holds it, or name a new one with --board.")
    found = _language_of(f"{vault}/{name}") if name else None
    language = language or found or Language.read(str(document.get("language", ""))) or Language.EN
    document.update(vault=vault, board=name or names.BOARD.worded(language), language=language.value)


def _find_board(vault: str) -> str | None:
    found = []
    for parent, folders, _ in os.walk(vault):
        path = parent.removeprefix(vault).lstrip("/")
        columns = set(map(Column.read, folders)) - {None}
        is_board = path and len(columns) >= (1 if fold(path) in ("board", "tablero") else 2)
        found += [path] if is_board else []
        folders[:] = (
            [] if is_board or path.count("/") + 1 >= _SEARCH_DEPTH else sorted(f for f in folders if f[0] != ".")
        )
    if len(found) > 1:
        raise SerenoError(f"The vault has several boards: {', '.join(found)}. Choose one with `sereno init --board`.")
    return found[0] if found else None


def _language_of(root: str) -> Language | None:
    folders = os.listdir(root) if os.path.isdir(root) else []
    columns = [(squash(name), column) for name in folders if (column := Column.read(name))]
    votes = Counter(
        Language.EN if name in (each.value, squash(each.spelled(Language.EN))) else Language.ES
        for name, each in columns
    )
    return votes.most_common(1)[0][0] if votes else None


def _preview(state: BoardState) -> None:
    """Show what the first start would do."""
    board, rows = state.workspace.board, []
    for card in state.index.open:
        hold = why_waiting(card, state)
        held = card.column is Column.RUNNING or (hold and hold.wait in _HELD and hold.event is not Event.UNBLOCKED)
        why = state.workspace.words(hold.text) if hold else "it is left to whoever has it" if held else ""
        rows.append(("would be held" if held else "would run", card.title, why))
    runs, done = sum(row[0] == "would run" for row in rows), len(state.index.done)
    click.echo(f"Found the board {board.root}: {runs} would run, {len(rows) - runs} would be held, {done} done.")
    if rows:
        rows.sort(key=lambda row: (row[0] != "would run", row[1]))
        shown = rows[: min(runs, _SHOWN)] + rows[runs : runs + _SHOWN]
        if len(shown) < len(rows):
            shown.append(("", f"and {len(rows) - len(shown)} more", ""))
        print_table(("", "CARD", "WHY"), shown)
    others = [entry.name for entry in os.scandir(board.root) if entry.is_dir() and entry.name[0] != "."]
    if others := [name for name in sorted(others) if not (Column.read(name) or Folder.read(name))]:
        click.echo(f"These folders are not columns, and their notes are not cards: {', '.join(others)}.")
    click.echo("Stop any old launcher of this board first, or both will take its cards.")


def _survey(config: Config, starter: str | None, *, show: bool) -> list[Card]:
    """The open cards of a board that is being adopted. It is read with a scratch home, so that nothing is left."""
    with tempfile.TemporaryDirectory() as scratch:
        workspace = Workspace(Home(scratch), replace(config, dispatcher=replace(config.dispatcher, settle=0)))
        if starter:
            workspace.profiles.by_name[fold(starter)] = Profile(starter, "")
        state = BoardState(workspace, time.time())
        if show:
            _preview(state)
        workspace.history.database.close()
        return list(state.index.open)


def _ask() -> None:
    try:
        agreed = click.confirm("Adopt this board?")
    except click.Abort:
        agreed = False
    if not agreed:
        raise SerenoError(
            "Nothing was changed. Tick `draft` on the cards that should wait, and run it again or add --yes."
        )
