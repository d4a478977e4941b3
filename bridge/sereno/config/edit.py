"""Changes `config.toml` for `init` and `phone`, keeping its comments and its layout."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files

import tomlkit
from tomlkit.exceptions import TOMLKitError

from sereno.config.load import load_config, parse_config
from sereno.errors import SerenoError
from sereno.home.folder import LOOPS, Home


def read_document(home: Home) -> tomlkit.TOMLDocument:
    """The home's config as it is written, or else the commented one that a new home starts with."""
    try:
        with open(home.config_file, encoding="utf-8-sig") as file:
            return tomlkit.parse(file.read())
    except FileNotFoundError:
        return tomlkit.parse(files("sereno").joinpath("starter/config.toml").read_text("utf-8"))
    except (TOMLKitError, UnicodeDecodeError) as error:
        load_config(home)  # which says it better
        raise SerenoError(f"{home.config_file} cannot be edited: {error}") from None


def save_document(home: Home, document: tomlkit.TOMLDocument) -> None:
    text = document.as_string()
    parse_config(text, home)
    home.write("config.toml", text.encode(), durable=True)
    for service in LOOPS:
        home.ring(service)


@contextmanager
def editing(home: Home) -> Iterator[tomlkit.TOMLDocument]:
    document = read_document(home)
    yield document
    save_document(home, document)
