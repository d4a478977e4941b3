"""What each destination can do beyond taking a message."""

import re
from enum import Enum, auto

from sereno.config.schema import Config


class Replying(Enum):
    """How the owner can answer a push."""

    ON_THE_CARD = auto()
    BY_BUTTON = auto()
    BY_TYPING = auto()


def replying_of(url: str) -> Replying:
    """From the URL's looks alone, since no alert waits for apprise to be asked. A group's chat id is negative."""
    if re.match(r"(?i)ntfys?://|https?://ntfy\.sh/", url):
        return Replying.BY_BUTTON
    is_private_chat = re.match(r"(?i)tgram://[^/?]+(?:/[^?]*)?(?:/|\?(?:.*&)?to=)\d+(?![^/?&:,])", url)
    return Replying.BY_TYPING if is_private_chat else Replying.ON_THE_CARD


def numbered(config: Config) -> dict[str, int]:
    """Each URL once, with the number by which it is spoken of, since the URL itself is a secret."""
    return {url: number for number, url in enumerate(dict.fromkeys(config.notifier.urls), 1)}


def with_delayed_push(config: Config) -> list[str]:
    """The destinations that are to tell of this machine's death."""
    is_on = config.watchdog.dead_after != 0 and not config.is_sentinel
    return [url for url in numbered(config) if is_on and replying_of(url) is Replying.BY_BUTTON]


def with_replies(config: Config) -> list[str]:
    is_on = config.notifier.replies and not config.is_sentinel
    return [url for url in numbered(config) if is_on and replying_of(url) is not Replying.ON_THE_CARD]
