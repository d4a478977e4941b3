"""`{{date}}` and `{{yesterday}}`, with the `:FORMAT` of Obsidian's templates, which is that of Moment.js."""

import re
from datetime import date, datetime, timedelta

from sereno.text.vocabulary import MONTHS, WEEKDAYS, Language

PLACEHOLDER = re.compile(r"(?i)\{\{ *(?:(?:date|fecha)|(yesterday|ayer)) *(?::([^{}\r\n]{0,100}))?\}\}")

_TOKEN = re.compile(
    r"\[([^\[\]]*)\]|\\(.)|[DMwWQ]o|Y(?:Y(?:YY)?)?|gg(?:gg)?|GG(?:GG)?|([MDd])\3{0,3}|([wWHhms])\4?|[QEAaXx]"
)
_ACCENTS = {"miercoles": "miércoles", "sabado": "sábado"}


def filled(text: str, at: float, language: Language) -> str:
    def value(found: re.Match[str]) -> str:
        parts = _parts(datetime.fromtimestamp(at) - timedelta(days=bool(found[1])), language)
        form = (found[2] or "").strip() or "YYYY-MM-DD"
        return _TOKEN.sub(lambda token: parts.get(token[0]) or token[1] or token[2] or "", form)

    return PLACEHOLDER.sub(value, text) if "{{" in text else text


def _parts(when: datetime, language: Language) -> dict[str, str]:
    """By token."""
    is_english, iso = language is Language.EN, when.isocalendar()
    month, day = (names[not is_english] for names in (MONTHS[when.month - 1], WEEKDAYS[when.weekday()]))
    month, day = (month.title(), day.title()) if is_english else (month, _ACCENTS.get(day, day))
    week_year, week = _week_from_sunday(when.date()) if is_english else iso[:2]
    padded = {"M": when.month, "D": when.day, "W": iso.week, "w": week, "H": when.hour, "h": when.hour % 12 or 12}
    padded |= {"m": when.minute, "s": when.second}
    counted = {letter: padded[letter] for letter in "DMwW"} | {"Q": (when.month + 2) // 3}
    years = {"Y": when.year, "G": iso.year, "g": week_year}
    dot, half = "" if is_english else ".", "AM" if when.hour < 12 else "PM"
    return {
        **{letter * width: f"{number:0{width}}" for letter, number in padded.items() for width in (1, 2)},
        **{letter * width: str(year)[-width:] for letter, year in years.items() for width in (2, 4)},
        "MMMM": month,
        "MMM": month[:3] + dot,
        "dddd": day,
        "ddd": day[:3] + dot,
        "dd": day[:2],
        "d": str(iso.weekday % 7),
        "E": str(iso.weekday),
        "Q": str(counted["Q"]),
        "DDD": str(when.timetuple().tm_yday),
        "DDDD": f"{when:%j}",
        "A": half,
        "a": half.lower(),
        "X": str(int(when.timestamp())),
        "x": str(int(when.timestamp()) * 1000),
        **{f"{letter}o": f"{n}{_ordinal_ending(n) if is_english else 'º'}" for letter, n in counted.items()},
        "Y": str(when.year),
    }


def _week_from_sunday(day: date) -> tuple[int, int]:
    """The year and the week, where the first week is the one with 1 January."""
    saturday = day + timedelta(days=6 - day.isoweekday() % 7)
    return saturday.year, (saturday.timetuple().tm_yday + 6) // 7


def _ordinal_ending(day: int) -> str:
    return "th" if 11 <= day <= 13 else {1: "st", 2: "nd", 3: "rd"}.get(day % 10, "th")
