"""Whoever chose a runner for a card chose what it may do, so its fallback may do no more."""

import os
import re

from sereno.config.convert import WrongKey
from sereno.config.schema import Runner
from sereno.config.trust import is_inside
from sereno.errors import did_you_mean
from sereno.text.catalogue import config_errors
from sereno.text.message import Message


def check_fallbacks(runners: dict[str, Runner]) -> None:
    for name in runners:
        chain = [name]
        while other := runners[chain[-1]].fallback:
            if other not in runners:
                raise WrongKey(config_errors.NO_SUCH_FALLBACK(name=chain[-1], suggestion=did_you_mean(other, runners)))
            if other in chain:
                raise WrongKey(config_errors.FALLBACK_CIRCLE(names=" → ".join([*chain, other])))
            if power := _wider_power(runners[other], runners[chain[-1]]):
                raise WrongKey(config_errors.WIDER_FALLBACK(name=chain[-1], fallback=other, power=power))
            chain.append(other)


def _wider_power(fallback: Runner, runner: Runner) -> Message | None:
    if not runner.is_confined:
        return None
    if not fallback.is_confined:
        return config_errors.NO_CONFINEMENT
    if rule := next((each for each in fallback.allow if not _covers(runner, each, fallback)), None):
        return config_errors.MORE_RULES(rule=rule)
    reaches_any_host = "WebFetch" in runner.allow and not runner.abilities.in_outer_sandbox
    if not reaches_any_host and (hosts := _hosts_of_tools(fallback) - _hosts_of_tools(runner)):
        return config_errors.MORE_HOSTS(host=min(hosts))
    has_other_args = fallback.arguments != runner.arguments
    granted = [os.path.realpath(each) for each in runner.add_dirs]
    folders = (each for each in fallback.add_dirs if not any(is_inside(each, known) for known in granted))
    if any(folders) or (fallback.passes("--add-dir") and has_other_args):
        return config_errors.MORE_FOLDERS
    if fallback.trust_vault > runner.trust_vault or (fallback.names_servers and has_other_args):
        return config_errors.MORE_SERVERS
    is_wider = fallback.reaches_outside > runner.reaches_outside or (fallback.lifts_permissions and has_other_args)
    return config_errors.NO_CONFINEMENT if is_wider else None


def _covers(runner: Runner, rule: str, fallback: Runner) -> bool:
    """One word may allow more in one kind than in another: in the outer sandbox a shell or a fetch is confined."""
    is_alike = runner.kind == fallback.kind or fallback.abilities.in_outer_sandbox
    if not (is_alike or rule.startswith("Web")):
        return False
    if rule.startswith("WebFetch") and not is_alike:  # to Codex it opens the whole network
        is_harmless = re.fullmatch(fallback.abilities.harmless_rules, rule)
        return bool(is_harmless) and "WebFetch" in runner.allow and not runner.abilities.in_outer_sandbox
    return rule in runner.allow or rule.partition("(")[0] in runner.allow


def _hosts_of_tools(runner: Runner) -> set[str]:
    """Those that its model can make it reach. A CLI with neither tool talks to them only as to its provider."""
    has_tools = {"Bash", "WebFetch"} & {*runner.allow} or not runner.abilities.tells_its_calls
    return {*runner.hosts} if has_tools else set()
