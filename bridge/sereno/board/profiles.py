"""Profiles, which say who does a card."""

import re
from contextlib import suppress
from functools import cached_property

from msgspec.structs import replace

from sereno.board.card import Card
from sereno.board.contracts import Contract, ContractField, read_contract
from sereno.board.folders import Board
from sereno.board.note_folder import NamedNote, NoteFolder
from sereno.config.schema import Config, Runner
from sereno.errors import Flaw, SerenoError, did_you_mean
from sereno.notes import near_misses
from sereno.notes.fields import Fields
from sereno.notes.links import note_name, target
from sereno.text.catalogue import flaws
from sereno.text.message import Message
from sereno.text.vocabulary import Folder, Term, fold, squash

DEFAULT_RUNNER = "claude"


class ProfileField(Term):
    DRAFT = "draft", "borrador"
    RUNNER = "runner", "ejecutor"
    MODEL = "model", "modelo"
    TAGS = "tags", "tags", "tags", "tag"
    TIMEOUT = "timeout", "plazo"
    CONCURRENCY = "concurrency", "concurrencia"
    MAX_COST_USD = "max_cost_usd", "coste_max_usd"
    RERUN = "rerun", "repetir"
    ASK_FIRST = "ask_first", "preguntar_antes"
    PRODUCES = "produces", "produce"
    CONSUMES = "consumes", "consume"


class Rerun(Term):
    AUTO = "auto", "auto", "auto", "automatic", "automática"
    ASK = "ask", "preguntar"


class Profile(NamedNote, frozen=True):
    is_draft: bool = False
    runner: str = DEFAULT_RUNNER
    model: str = ""
    tags: tuple[str, ...] = ()
    timeout: float | None = None
    concurrency: int | None = None
    max_cost_usd: float | None = None
    rerun: Rerun | None = None
    ask_first: bool = False
    produces: tuple[str, ...] = ()
    consumes: tuple[str, ...] = ()


class Unroutable(SerenoError):
    """Why a card has no usable profile."""


class Profiles:
    """The board's profiles, and the contracts that they name."""

    def __init__(self, board: Board, config: Config) -> None:
        self.board, self.config = board, config
        self._profiles = NoteFolder(board, Folder.PROFILES, Profile, ProfileField, self._profile)
        self._contracts = NoteFolder(board, Folder.CONTRACTS, Contract, ContractField, read_contract)
        self._routes: dict[tuple[str, tuple[str, ...]], Profile] = {}

    def refresh(self) -> None:
        self._routes.clear()
        vars(self).pop("by_name", None)
        vars(self).pop("contracts", None)

    @cached_property
    def contracts(self) -> dict[str, Contract]:
        return self._contracts.by_name()

    @cached_property
    def by_name(self) -> dict[str, Profile]:
        found = self._profiles.by_name()
        return {name: replace(each, flaw=each.flaw or self._bad_contract(each)) for name, each in found.items()}

    def profile_named(self, name: str) -> Profile | None:
        wanted = note_name(name)
        near = (profile for key, profile in self.by_name.items() if squash(key) == squash(wanted))
        return self.by_name.get(wanted) or next(near, None)

    def contracts_named(self, links: tuple[str, ...]) -> list[Contract]:
        return [self.contracts[name] for name in dict.fromkeys(map(note_name, links)) if name in self.contracts]

    def runner(self, profile: Profile) -> Runner:
        return self.config.runners[profile.runner]

    def cost_limit(self, profile: Profile) -> float:
        return self.config.dispatcher.max_cost_usd if profile.max_cost_usd is None else profile.max_cost_usd

    def cost_cap(self, profile: Profile) -> float:
        """What a run reserves of the day's budget: its limit, or 0 if its runner may never report a cost."""
        return self.cost_limit(profile) if self.runner(profile).abilities.takes_cost_cap else 0.0

    def route(self, card: Card) -> Profile:
        """The card's own profile, else the one whose tags match, else the default."""
        asked = card.profile, card.tags
        if asked not in self._routes:
            self._routes[asked] = self._route(card)
        return self._routes[asked]

    def asks_first(self, card: Card) -> bool:
        """A card cannot switch off its profile's `ask_first`."""
        with suppress(Unroutable):
            return card.ask_first or self.route(card).ask_first
        return card.ask_first

    def _route(self, card: Card) -> Profile:
        name = card.profile or self._by_tags(card) or self.config.dispatcher.default_profile
        if not name:
            raise Unroutable(flaws.NO_PROFILE)
        profile = self.profile_named(name)
        if profile is None:
            raise Unroutable(self.no_such_profile(name))
        if profile.is_draft:
            raise Unroutable(flaws.DRAFT_PROFILE(path=profile.path))
        if profile.flaw:
            raise Unroutable(flaws.BAD_PROFILE(path=profile.path, cause=profile.flaw.message))
        return profile

    def no_such_profile(self, name: str) -> Message:
        suggestion = did_you_mean(name, (profile.name for profile in self.by_name.values()))
        return flaws.NO_SUCH_PROFILE(name=name, folder=self.board.folder(Folder.PROFILES), suggestion=suggestion)

    def _by_tags(self, card: Card) -> str:
        # As in Obsidian, #blog/draft is also #blog.
        tags = {fold(tag)[: found.start()] for tag in card.tags for found in re.finditer("/|$", fold(tag))}
        matches = [each.name for each in self.by_name.values() if not tags.isdisjoint(each.tags)] if tags else []
        if len(matches) > 1 and not self.config.dispatcher.default_profile:
            raise Unroutable(flaws.SEVERAL_PROFILES(names=", ".join(matches)))
        return matches[0] if len(matches) == 1 else ""

    def _profile(self, bare: Profile, values: Fields[ProfileField]) -> Profile:
        if values.flag(ProfileField.DRAFT):  # it may name a runner that is not there yet
            return replace(bare, is_draft=True, runner="")
        runners = {fold(name): name for name in self.config.runners}
        runner = runners.get(fold(values.name(ProfileField.RUNNER)) or DEFAULT_RUNNER, "")
        if not runner:
            values.reject(ProfileField.RUNNER, flaws.A_RUNNER(names=", ".join(self.config.runners)))
        model = values.text(ProfileField.MODEL)
        model = "" if squash(model) in ("inherit", "default", "none") else model  # the CLI's own
        if model and not re.fullmatch(r"\w[\w.:/@\[\]-]{0,199}", model):
            values.reject(ProfileField.MODEL, flaws.A_MODEL)
        profile = replace(
            bare,
            runner=runner,
            model=model,
            tags=tuple(map(fold, values.tags(ProfileField.TAGS))),
            timeout=values.duration(ProfileField.TIMEOUT),
            concurrency=values.count(ProfileField.CONCURRENCY),
            max_cost_usd=values.dollars(ProfileField.MAX_COST_USD),
            rerun=values.choice(ProfileField.RERUN, Rerun),
            ask_first=values.flag(ProfileField.ASK_FIRST),
            produces=values.words(ProfileField.PRODUCES),
            consumes=values.words(ProfileField.CONSUMES),
        )
        for key, limit in ((ProfileField.TIMEOUT, profile.timeout), (ProfileField.CONCURRENCY, profile.concurrency)):
            if limit == 0:
                values.reject(key, flaws.ABOVE_ZERO)
        return replace(profile, flaw=values.flaw or near_misses.of_ask_first(values.others))

    def _bad_contract(self, profile: Profile) -> Flaw | None:
        for link in (*profile.produces, *profile.consumes):
            contract, name = self.contracts.get(note_name(link)), target(link)
            if contract is None:
                suggestion = did_you_mean(name, (each.name for each in self.contracts.values()))
                return Flaw(0, flaws.NO_SUCH_CONTRACT(name=name, suggestion=suggestion))
            if contract.flaw:
                return Flaw(0, flaws.BAD_CONTRACT(name=name))
        return None
