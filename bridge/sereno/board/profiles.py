"""Profiles, which say who does a card, and contracts, which say what one agent hands to another."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import replace

from sereno.board.card import Card, Signature, signature_of
from sereno.board.folders import Board, notes_under
from sereno.config.schema import Config, Runner
from sereno.errors import Flaw, Flawed, did_you_mean
from sereno.notes import header, near_misses
from sereno.notes.fields import Fields, read_text, unreadable
from sereno.notes.header import Header
from sereno.notes.links import note_name, target
from sereno.text.vocabulary import Folder, Language, Term, fold, squash


class ProfileField(Term):
    RUNNER = "runner", "ejecutor"
    MODEL = "model", "modelo"
    TAGS = "tags", "tags", "tags", "tag"
    TIMEOUT = "timeout", "plazo"
    CONCURRENCY = "concurrency", "concurrencia"
    MAX_COST_USD = "max_cost_usd", "coste_max_usd"
    RERUN = "rerun", "repetir"
    PRODUCES = "produces", "produce"
    CONSUMES = "consumes", "consume"


class ContractField(Term):
    FOLDER = "folder", "carpeta"
    REQUIRES = "requires", "requiere"
    IGNORE = "ignore", "ignora"


class Rerun(Term):
    AUTO = "auto", "auto", "auto", "automatic", "automática"
    ASK = "ask", "preguntar"


class Note(Struct, frozen=True):
    name: str
    path: str
    text: str = ""
    flaw: Flaw | None = None


class Contract(Note, frozen=True):
    folder: str = ""
    requires: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()


class Profile(Note, frozen=True):
    runner: str = "claude"
    model: str = ""
    tags: tuple[str, ...] = ()
    timeout: float | None = None
    concurrency: int | None = None
    max_cost_usd: float | None = None
    rerun: Rerun | None = None
    produces: tuple[str, ...] = ()
    consumes: tuple[str, ...] = ()


N = TypeVar("N", bound=Note)


class Unroutable(Exception):
    """Why a card has no usable profile, in the board's language."""


class Profiles:
    def __init__(self, board: Board, config: Config) -> None:
        self.board, self.config = board, config
        self._parsed: dict[str, tuple[Signature, Note]] = {}

    def refresh(self) -> None:
        vars(self).pop("by_name", None)
        vars(self).pop("contracts", None)

    @cached_property
    def contracts(self) -> dict[str, Contract]:
        return self._read(Folder.CONTRACTS, Contract, _contract)

    @cached_property
    def by_name(self) -> dict[str, Profile]:
        found = self._read(Folder.PROFILES, Profile, self._profile)
        return {name: replace(each, flaw=each.flaw or self._bad_contract(each)) for name, each in found.items()}

    def profile_named(self, name: str) -> Profile | None:
        wanted = note_name(name)
        near = (profile for key, profile in self.by_name.items() if squash(key) == squash(wanted))
        return self.by_name.get(wanted) or next(near, None)

    def contracts_named(self, links: tuple[str, ...]) -> list[Contract]:
        return [self.contracts[name] for name in dict.fromkeys(map(note_name, links)) if name in self.contracts]

    def runner(self, profile: Profile) -> Runner:
        return self.config.runners[profile.runner]

    def cost_cap(self, profile: Profile) -> float:
        """What a run may cost. Only Claude Code reports a cost, or takes a cap."""
        cap = self.config.dispatcher.max_cost_usd if profile.max_cost_usd is None else profile.max_cost_usd
        return cap if self.runner(profile).kind == "claude" else 0.0

    def route(self, card: Card) -> Profile:
        """The card's own profile, else the one whose tags match, else the default."""
        say = self.board.language.pick
        name = card.profile or self._by_tags(card) or self.config.dispatcher.default_profile
        if not name:
            raise Unroutable(
                say(
                    "it has no profile. Set `profile` on it, or `default_profile` in the config.",
                    "no tiene perfil. Ponle `perfil`, o define `default_profile` en la configuración.",
                )
            )
        profile = self.profile_named(name)
        if profile is None:
            raise Unroutable(self.no_such_profile(name, self.board.language))
        if profile.flaw:
            cause = f"{profile.path}, {profile.flaw.told(self.board.language)}"
            raise Unroutable(say("its profile cannot be used: ", "su perfil no sirve: ") + cause)
        return profile

    def no_such_profile(self, name: str, language: Language) -> str:
        near = did_you_mean(name, (profile.name for profile in self.by_name.values()), language)
        folder = self.board.folder(Folder.PROFILES)
        return (
            language.pick(f"there is no profile '{name}' in {folder}.", f"no hay perfil '{name}' en {folder}.") + near
        )

    def _by_tags(self, card: Card) -> str:
        # As in Obsidian, #blog/draft is also #blog.
        tags = {fold(tag)[: found.start()] for tag in card.tags for found in re.finditer("/|$", fold(tag))}
        matches = [each.name for each in self.by_name.values() if not tags.isdisjoint(each.tags)] if tags else []
        if len(matches) > 1 and not self.config.dispatcher.default_profile:
            raise Unroutable(
                self.board.language.pick(
                    f"its tags match several profiles ({', '.join(matches)}). Set `profile` on it.",
                    f"sus tags encajan con varios perfiles ({', '.join(matches)}). Ponle `perfil`.",
                )
            )
        return matches[0] if len(matches) == 1 else ""

    def _read(self, role: Folder, shape: type[N], fill: Callable[[N, Header], N]) -> dict[str, N]:
        found: dict[str, N] = {}
        for folder in self.board.folders_of(role):
            for file in notes_under(self.board.absolute(folder)):
                with suppress(FileNotFoundError):
                    each = self._parse(file, shape, fill)
                    if twin := found.get(fold(each.name)):
                        english, spanish = f"{twin.path} has the same name.", f"{twin.path} se llama igual."
                        each = replace(each, flaw=Flaw(0, f"{english} Rename one.", f"{spanish} Renombra una."))
                    found[fold(each.name)] = each
        return found

    def _parse(self, file: str, shape: type[N], fill: Callable[[N, Header], N]) -> N:
        signature = signature_of(os.lstat(file))
        known, cached = self._parsed.get(file, (None, None))
        if known == signature and isinstance(cached, shape):
            return cached
        path = os.fsencode(file.removeprefix(self.board.vault + "/")).decode(errors="replace")
        bare = shape(path.rpartition("/")[2][:-3], path)
        try:
            text = read_text(file)
            parsed = header.read(text)
            filled = fill(replace(bare, text=text[parsed.body :].strip()), parsed)
        except (OSError, Flawed) as error:
            return replace(bare, flaw=unreadable(error))
        fields = ProfileField if shape is Profile else ContractField
        filled = replace(filled, flaw=near_misses.in_body(text, parsed, fields) or filled.flaw)
        self._parsed[file] = signature, filled
        return filled

    def _profile(self, bare: Profile, parsed: Header) -> Profile:
        values = Fields(parsed, ProfileField)
        runners = {fold(name): name for name in self.config.runners}
        runner = runners.get(fold(values.name(ProfileField.RUNNER)) or "claude", "")
        if not runner:
            names = ", ".join(self.config.runners)
            values.reject(ProfileField.RUNNER, f"a runner in the config: {names}", f"un ejecutor configurado: {names}")
        model = values.text(ProfileField.MODEL)
        if model and not re.fullmatch(r"\w[\w.:/@\[\]-]{0,199}", model):
            values.reject(ProfileField.MODEL, "a model's name", "el nombre de un modelo")
        profile = replace(
            bare,
            runner=runner,
            model=model,
            tags=tuple(map(fold, values.tags(ProfileField.TAGS))),
            timeout=values.duration(ProfileField.TIMEOUT),
            concurrency=values.count(ProfileField.CONCURRENCY),
            max_cost_usd=values.dollars(ProfileField.MAX_COST_USD),
            rerun=values.choice(ProfileField.RERUN, Rerun),
            produces=values.words(ProfileField.PRODUCES),
            consumes=values.words(ProfileField.CONSUMES),
        )
        for key, limit in ((ProfileField.TIMEOUT, profile.timeout), (ProfileField.CONCURRENCY, profile.concurrency)):
            if limit == 0:
                values.reject(key, "above zero", "mayor que cero")
        return replace(profile, flaw=values.flaw)

    def _bad_contract(self, profile: Profile) -> Flaw | None:
        for link in (*profile.produces, *profile.consumes):
            contract, name = self.contracts.get(note_name(link)), target(link)
            if contract is None:
                known = [each.name for each in self.contracts.values()]
                english, spanish = (did_you_mean(name, known, language) for language in Language)
                return Flaw(0, f"there is no contract '{name}'.{english}", f"no hay contrato '{name}'.{spanish}")
            if contract.flaw:
                return Flaw(0, f"its contract '{name}' cannot be used.", f"su contrato '{name}' no sirve.")
        return None


def _contract(bare: Contract, parsed: Header) -> Contract:
    values = Fields(parsed, ContractField)
    folder = values.name(ContractField.FOLDER).removeprefix("./").strip("/")
    if ".." in folder.split("/") or folder.startswith("~"):
        values.reject(ContractField.FOLDER, "a folder inside the vault", "una carpeta dentro del vault")
    requires = values.words(ContractField.REQUIRES)
    ignore = tuple(fold(target(pattern)) for pattern in values.words(ContractField.IGNORE))
    homeless = None if folder else Flaw(0, "it names no `folder`. Add one.", "no indica `carpeta`. Añádela.")
    return replace(bare, folder=folder, requires=requires, ignore=ignore, flaw=values.flaw or homeless)
