"""The pushes that cards with `notify` ask for."""

import os

from sereno.board.card import Card
from sereno.home.alerts import Alert, Kind, obsidian_link
from sereno.home.notices import KEPT_FOR
from sereno.home.tally import Tally
from sereno.index.scan import Change
from sereno.notes.links import is_url, target
from sereno.text.message import joined
from sereno.text.vocabulary import Result
from sereno.workspace.state import BoardState


class Results:
    """Follows those cards, so that no pass has to look through all of done."""

    def __init__(self, state: BoardState) -> None:
        self.state = state
        self._cards = {card.path: card for card in state.index.done if card.notify}

    def follow(self, changes: list[Change]) -> None:
        for change in changes:
            self._cards.pop(change.old.path if change.old else "", None)
            self._cards |= {change.new.path: change.new} if change.new and change.new.notify else {}

    def pushes(self) -> list[Alert]:
        closed = {path: card for path, card in self._cards.items() if self.state.is_finished(card)}
        told = {path: push for path, card in closed.items() if (push := self._push(card))}
        self._cards = {path: card for path, card in self._cards.items() if path in told or path not in closed}
        return list(told.values())

    def _push(self, card: Card) -> Alert | None:
        """None for a card that closed long ago, or that Sereno did not close."""
        state, workspace = self.state, self.state.workspace
        latest = None if card.state else state.history.latest(card.key)
        claims, at = (latest.claims, latest.ended or 0) if latest else (card.claims, card.state.at if card.state else 0)
        if at <= state.now - KEPT_FOR:
            return None
        words = card.reason if card.result is Result.NOTHING else state.summary(card)
        tallies = (state.history.tallies.get(run.id) for run in state.history.last_round(card.key))
        tally = sum(filter(None, tallies), Tally())
        changed = tally.told("")
        outputs = ", ".join(map(target, card.outputs))
        message = workspace.words(joined([card.result or "", words, changed, outputs], " · "))
        link = self._first_output(card) or obsidian_link(workspace.config.vault, tally.note_name or card.title)
        return Alert(f"result-{card.key}-{claims}", Kind.RESULT, card.title, message, at, card.path, link, once=True)

    def _first_output(self, card: Card) -> str:
        """What a tap opens: a file in the vault, or a web page. No other kind of address is handed to the phone."""
        workspace = self.state.workspace
        for output in map(target, card.outputs[:1]):
            if is_url(output):
                return (
                    output if output.startswith(("https://", "http://")) and workspace.redact(output) == output else ""
                )
            if not os.path.isabs(output) and not os.path.isdir(workspace.board.absolute(output)):
                return obsidian_link(workspace.config.vault, output)
        return ""
