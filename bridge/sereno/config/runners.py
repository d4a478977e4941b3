"""Completes and checks the config's runners: their kinds, their paths and their fallbacks."""

import os
import re

from msgspec.structs import replace

from sereno.config.convert import WrongKey
from sereno.config.fallbacks import check_fallbacks
from sereno.config.kinds import ACP_RULES, BUILT_IN, KINDS
from sereno.config.schema import Runner
from sereno.config.trust import script_in
from sereno.home.folder import FORMAT_FILE, Home
from sereno.text.catalogue import config_errors
from sereno.text.message import Message

_WITHOUT_PROTOCOL = {"run", "-p", "--prompt"}  # how OpenCode and Gemini CLI are used as a plain command
_HOST = r"(?:(?:\*\.)?[a-z0-9-]+(?:\.[a-z0-9-]+)+|localhost|\[[0-9a-f:]+\])(?::\d{1,5})?"


def completed_runners(given: dict[str, Runner], with_kind: set[str], home: Home, vault: str) -> dict[str, Runner]:
    """`with_kind` names those whose table says which kind they are."""
    runners = {
        name: _completed(name, replace(each, kind=_kind(name, each, name in with_kind)), home, vault)
        for name, each in (dict.fromkeys(BUILT_IN, Runner()) | given).items()
    }
    check_fallbacks(runners)
    return runners


def _kind(name: str, runner: Runner, is_said: bool) -> str:
    """Saying only where a CLI is, or what to pass it, must not start it without its safe permissions."""
    programs = [os.path.basename(word) for word in runner.command]
    if runner.kind == "acp":
        known = (kind for kind in BUILT_IN if KINDS[kind].acp_word)
        return next((kind for kind in known if {kind, f"{kind}.js"} & {*programs[:2]}), "acp")
    if runner.is_model or name not in BUILT_IN:
        return runner.kind
    if KINDS[name].acp_word:
        is_a_command = is_said or any(
            each.partition("=")[0] in _WITHOUT_PROTOCOL for each in (*runner.command, *runner.args)
        )
        is_the_cli = not programs or (programs[0] in (name, f"{name}.js") and not is_a_command)
    else:
        is_the_cli = len(programs) <= 1 and all(program.startswith(name) for program in programs)
    return name if is_the_cli else runner.kind


def _completed(name: str, runner: Runner, home: Home, vault: str) -> Runner:
    if misfit := _misfit(name, runner):
        raise WrongKey(misfit)
    command = [_argument(word, place, home) for place, word in enumerate(runner.command or (runner.kind,))]
    args = tuple(_argument(word, 1, home) for word in runner.args)
    is_own_program = runner.kind not in BUILT_IN
    if vault and not runner.trust_vault and (script := script_in(vault, [*command, *(args if is_own_program else ())])):
        raise WrongKey(config_errors.SCRIPT_IN_VAULT(name=name, script=script, home=home.root))
    hosts = tuple(re.sub(r"^\w+://|/.*", "", host.lower()) for host in runner.hosts)
    if not all(re.fullmatch(_HOST, host) for host in hosts):
        raise WrongKey(config_errors.BAD_HOST(name=name))
    return replace(
        runner,
        command=tuple(command),
        args=args,
        hosts=hosts,
        add_dirs=tuple(map(home.expand, runner.add_dirs)),
        env_file=runner.env_file and home.expand(runner.env_file),
    )


def _misfit(name: str, runner: Runner) -> Message | None:
    """A key that its kind would not heed."""
    if not runner.command and runner.kind not in BUILT_IN:
        return config_errors.NO_COMMAND(name=name, kinds=", ".join(f'"{kind}"' for kind in BUILT_IN))
    if not runner.is_model and (runner.allow or runner.add_dirs):
        return config_errors.UNCONFINED(name=name)
    if runner.is_model and not runner.record:
        return config_errors.ALWAYS_RECORDED(name=name)
    if runner.is_model and runner.answer:
        return config_errors.ANSWER_IS_FOR_COMMANDS(name=name)
    if not runner.abilities.in_outer_sandbox:
        return config_errors.ONLY_FOR_ACP(name=name) if runner.hosts or not runner.confine else None
    return config_errors.ACP_RULES(name=name, rules=", ".join(ACP_RULES)) if {*runner.allow} - {*ACP_RULES} else None


def _argument(word: str, place: int, home: Home) -> str:
    """The agent starts in the vault, so a relative path is made to start at the home here."""
    word = os.path.expanduser(word)
    is_path = "/" in word if place == 0 else word != FORMAT_FILE and os.path.isfile(home.expand(word))
    return home.expand(word) if is_path else word
