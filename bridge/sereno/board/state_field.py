"""The `sereno` field: what a card must remember beyond its documented fields.

It is the phase, then a word for each fact, marked by its first letter: `closed s2 n1 t1790000040 rh815aev3 c5e1 i9f2c`.
"""

import re

from msgspec import Struct

from sereno.board.phases import Phase
from sereno.text.escape import short_hash


class State(Struct, frozen=True, array_like=True, gc=False):
    phase: Phase
    serial: int = 0  # rises with each change of phase, so that an older copy can be told from the latest
    claims: int = 0
    at: int = 0  # when the phase began
    deferred_since: int = 0
    suffix: int = 0  # the number that a move added to its name, which was taken
    run: str = ""  # the last that Sereno started for it
    closed_claim: str = ""  # `claim_mark` as it closed: another means that an agent has since taken it by hand
    shown_slot: int = 0  # of the latest schedule's copy whose work it has shown for approval
    question: str = ""  # while it asks: the letter of its kind, then its id


_NUMBERS = {"s": "serial", "n": "claims", "t": "at", "d": "deferred_since", "x": "suffix", "p": "shown_slot"}
_WORDS = {"r": "run", "c": "closed_claim", "q": "question"}
_PHASES = {phase.value: phase for phase in Phase}
_SHAPE = re.compile(r"[a-z]+(?: (?:[sntdxp]\d{1,11}|[^sntdxp\W][a-z0-9]{1,40}))+", re.ASCII)


def written(state: State, card_id: str) -> str:
    facts = [f"{letter}{value}" for letter, name in (_NUMBERS | _WORDS).items() if (value := getattr(state, name))]
    return " ".join([state.phase, *facts, _owner(card_id)])


def read(text: str, card_id: str) -> State | None:
    """None if it is damaged, or was written under another id, as on a card that was copied to make a new one."""
    words = text.split()
    if not (card_id and _SHAPE.fullmatch(" ".join(words)) and words[0] in _PHASES and words[-1] == _owner(card_id)):
        return None
    facts = {word[0]: word[1:] for word in words[1:]}
    serial, claims, at, deferred_since, suffix, shown_slot = (int(facts.get(letter, 0)) for letter in _NUMBERS)
    run, closed_claim, question = (facts.get(letter, "") for letter in _WORDS)
    return State(_PHASES[words[0]], serial, claims, at, deferred_since, suffix, run, closed_claim, shown_slot, question)


def is_serenos(text: str) -> bool:
    return text.split()[0] in _PHASES and bool(re.search(r" i[0-9a-f]{4}\b", text))


def claim_mark(claimed: str) -> str:
    """Stands for the text of `claimed` to the minute, which no time zone and no plugin's reformatting changes."""
    return short_hash(re.sub(r"\D", "", claimed)[:12])[:3] if claimed else ""


def _owner(card_id: str) -> str:
    return "i" + short_hash(card_id)[:4]
