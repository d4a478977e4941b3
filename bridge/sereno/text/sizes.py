"""Sizes on disk, as people write them."""

import re

_PREFIXES = ("", "k", "m", "g", "t")


def read(text: str) -> int:
    """In bytes. A GB is 1,000 MB, and a GiB 1,024 MiB. Raises ValueError."""
    found = re.fullmatch(r"(\d{1,15}(?:\.\d+|,\d\d?)?) *(?:([kmgt])(i?))?b?", text.strip().lower())
    if found is None:
        raise ValueError(text)
    return int(float(found[1].replace(",", ".")) * (1024 if found[3] else 1000) ** _PREFIXES.index(found[2] or ""))


def written(size: float) -> str:
    power = min((len(f"{size:.0f}") - 1) // 3, len(_PREFIXES) - 1)
    return f"{round(size / 1000**power, 1):g} {_PREFIXES[power].upper()}B"
