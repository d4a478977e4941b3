"""The `sereno` command. Each subcommand's module is loaded only when it is called, since agents call it often."""


def main() -> None:
    from sereno.cli.program import sereno

    sereno(prog_name="sereno")
