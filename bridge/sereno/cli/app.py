"""The list of subcommands, `--home`, and errors without tracebacks."""

import gc
import os
from importlib import import_module
from typing import Any

import click

from sereno.cli import door
from sereno.errors import SerenoError, did_you_mean, explain
from sereno.home.folder import inside_run

_MODULES = {
    "sereno.cli.up": ("up", "down", "run"),
    "sereno.cli.init": ("init",),
    "sereno.cli.demo": ("demo",),
    "sereno.cli.user": ("add", "answer", "retry", "claim", "scar"),
    "sereno.cli.agent": ("log", "done", "nothing", "block"),
    "sereno.cli.files": ("move", "trash", "recent"),
    "sereno.cli.changes": ("changes", "undo"),
    "sereno.cli.pause": ("pause", "resume"),
    "sereno.cli.views": ("list",),
    "sereno_dispatcher.cli": ("show",),
    "sereno.cli.status": ("status",),
    "sereno_watcher.cli": ("check",),
    "sereno_notifier.cli": ("report", "phone"),
    "sereno.cli.doctor": ("doctor",),
    "sereno.cli.install": ("service",),
    "sereno.cli.bus": ("tail", "bus"),
    "sereno.cli.mcp": ("mcp",),
}
_MODULE_OF = {name: module for module, names in _MODULES.items() for name in names}
_INSIDE_A_RUN = ("list", "show", "changes", "status", "check", "report", "mcp")  # besides those that ask the keeper


def _use_home(_context: click.Context, _option: click.Parameter, folder: str | None) -> None:
    if folder is not None and inside_run():
        raise SerenoError("Inside a run, --home is refused: the commands act on the run's own board.")
    if folder:
        os.environ["SERENO_HOME"] = os.path.abspath(os.path.expanduser(folder))


HOME = click.Option(
    ["--home"],
    metavar="FOLDER",
    expose_value=False,
    callback=_use_home,
    help="Where the config and the state are. Default: SERENO_HOME, else the user's data folder.",
)


class _Lazy(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULE_OF)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name not in _MODULE_OF:
            raise click.UsageError(f"There is no command '{cmd_name}'.{did_you_mean(cmd_name, _MODULE_OF)}")
        members = vars(import_module(_MODULE_OF[cmd_name])).values()
        command = next(each for each in members if isinstance(each, click.Command) and each.name == cmd_name)
        for each in (command, *getattr(command, "commands", {}).values()):
            each.params += [] if HOME in each.params else [HOME]
        return command

    def main(self, *args: Any, **kwargs: Any) -> Any:
        try:
            return super().main(*args, **kwargs)
        except (SerenoError, OSError) as error:
            click.echo(f"Error: {explain(error)}", err=True)
            raise SystemExit(1) from None


@click.group(cls=_Lazy, params=[HOME])
@click.version_option(package_name="sereno")
@click.pass_context
def sereno(context: click.Context) -> None:
    """Runs AI agents from a kanban board in an Obsidian vault, and tells your phone when anything goes wrong."""
    if context.invoked_subcommand in ("tail", "mcp"):
        gc.enable()
    allowed = door.COMMANDS if context.obj else _INSIDE_A_RUN  # a keeper gives its workspace as `obj`
    if inside_run() and context.invoked_subcommand not in allowed:
        raise SerenoError(f"Inside a run, `{context.invoked_subcommand}` is refused. Use `sereno block` to ask for it.")
