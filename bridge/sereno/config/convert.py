"""Turns the TOML that people type into the schema's types. msgspec checks each value; this forgives its spelling."""

from typing import Any, get_args

import msgspec
from msgspec import Struct
lazy from msgspec import inspect

from sereno.config.schema import Config, DeadAfter, Duration, Period, PeriodOrNever, Runner, Size
from sereno.errors import SerenoError, did_you_mean
from sereno.text import sizes, times
from sereno.text.catalogue import config_errors
from sereno.text.message import Message, Text
from sereno.text.vocabulary import Answer, Language, squash


class WrongKey(SerenoError):
    """What is wrong with one key. It never repeats the value, which may be a secret."""


def must_be(key: str, expected: Text) -> WrongKey:
    return WrongKey(config_errors.MUST_BE(key=key, expected=expected))


def section[S: Struct](shape: type[S], table: object, prefix: str = "") -> S:
    if not isinstance(table, dict):
        raise must_be(prefix[:-1], config_errors.A_SECTION(key=prefix[:-1]))
    kinds, values = shape.__annotations__, {}
    names = {squash(name): name for name in kinds}
    for key, value in table.items():
        name = names.get(squash(key))
        if name is None:
            suggestion = _where_it_belongs(key) or did_you_mean(key, kinds)
            raise WrongKey(config_errors.UNKNOWN_KEY(key=prefix + key, suggestion=suggestion))
        if name in values:
            raise WrongKey(config_errors.SET_TWICE(key=prefix + name))
        values[name] = _value(kinds[name], value, prefix + name)
    return shape(**values)


def _where_it_belongs(key: str) -> Text:
    for name, shape in Config.__annotations__.items():
        if key in getattr(shape, "__struct_fields__", ()):
            return config_errors.BELONGS_UNDER(section=name)
    return config_errors.BELONGS_ON_TOP if key in Config.__annotations__ else ""


def _value(kind: Any, value: Any, key: str) -> object:
    if isinstance(kind, type) and issubclass(kind, Struct):
        return section(kind, value, key + ".")
    if key == "runners" and isinstance(value, dict):
        return {name: section(Runner, table, f"runners.{name}.") for name, table in value.items()}
    try:
        return msgspec.convert(_as_meant(kind, value, key), kind, strict=False)
    except ValueError, msgspec.ValidationError:
        raise must_be(key, _expected(kind)) from None


def _as_meant(kind: Any, value: Any, key: str) -> object:
    if kind == tuple[str, ...]:
        if isinstance(value, str) and key.endswith((".command", ".args")):
            raise must_be(key, config_errors.ARGUMENTS)
        return [value] if isinstance(value, str) and value else value or []
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    if kind in (Duration, Period):
        return times.duration(str(value))
    if kind in (DeadAfter, PeriodOrNever):
        return times.duration(str(value).strip() or "0")
    if kind == Size:
        return sizes.read(str(value))
    if kind is str and hasattr(value, "hour"):  # TOML's own time of day
        return str(value)
    if not isinstance(value, str):
        return value
    if kind is bool and (answer := Answer.read(value)):
        return answer is Answer.YES
    if kind is Language:
        return Language.read(value.partition("-")[0].partition("_")[0])
    return value.strip().lower() if get_args(kind) else value.strip()


def _expected(kind: Any) -> Message:
    if kind in (Duration, Period, PeriodOrNever):
        return config_errors.A_PERIOD if kind == Period else config_errors.A_DURATION
    if kind == DeadAfter:
        return config_errors.A_DEAD_AFTER
    if kind == Size:
        return config_errors.A_SIZE
    match inspect.type_info(kind):
        case inspect.IntType(ge=least, le=most):
            return config_errors.A_WHOLE_NUMBER(bounds=f" >= {least}" + (f", <= {most}" if most else ""))
        case inspect.FloatType(ge=smallest):
            return config_errors.A_NUMBER(bounds=f" >= {smallest}")
        case inspect.LiteralType() | inspect.EnumType():
            return config_errors.ONE_OF(choices=", ".join(f'"{choice}"' for choice in get_args(kind) or kind))
        case inspect.BoolType():
            return config_errors.TRUE_OR_FALSE
        case inspect.VarTupleType():
            return config_errors.A_LIST
        case inspect.DictType():
            return config_errors.A_TABLE
    return config_errors.TEXT
