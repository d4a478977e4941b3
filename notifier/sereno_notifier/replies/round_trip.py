"""For `sereno phone` and `doctor`: does what a reply would do, and sees whether it comes back."""

import logging
import os
import sys
from contextlib import suppress

import msgspec
import requests
from msgspec import Struct

from sereno.config.destinations import numbered, with_replies
from sereno.config.load import load_config
from sereno.errors import SerenoError
from sereno.home import replies
from sereno.home.alerts import Alert
from sereno.home.folder import Home
from sereno.text.catalogue import pushes
from sereno.text.escape import short_hash
from sereno_notifier.push.apprise_process import endpoint_of
from sereno_notifier.push.endpoints import Ntfy, Telegram
from sereno_notifier.push.failure import Cause
from sereno_notifier.push.http_failure import failure_of
from sereno_notifier.replies import ntfy, telegram

_TIMEOUT = 5.0
_ACCESS = (
    ". Buttons hold no login, so on the server run `ntfy access everyone TOPIC-replies write-only`, "
    "and let your own user read that topic"
)


class _Webhook(Struct):
    url: str = ""


def problem_with(home: Home, url: str) -> str:
    """Empty if replies to this destination would be heard."""
    endpoint = endpoint_of(url)
    try:
        if endpoint is None:
            return "apprise finds no topic or private chat in its URL"
        if isinstance(endpoint, Ntfy):
            _tap(endpoint)
        else:
            _ask_bot(endpoint)
    except requests.RequestException as error:
        failure, is_ntfy = failure_of(error, type(endpoint).__name__), isinstance(endpoint, Ntfy)
        return failure.text + (_ACCESS if is_ntfy and failure.cause is Cause.LOGIN else "")
    except (SerenoError, msgspec.DecodeError) as error:
        return str(error)
    troubles = home.load(replies.TROUBLES, list[Alert]) if home.holder("notifier") else None
    own = (alert.message for alert in troubles or () if alert.id.endswith(short_hash(url)))
    return next((f"it works from here, but not for the running Sereno. {message}".rstrip(".") for message in own), "")


def _tap(server: Ntfy) -> None:
    """It is posted with no login, as a button is, and read with one."""
    probe = f"probe-{os.urandom(8).hex()}"
    lines = ntfy.follow(server, "1s", (_TIMEOUT, _TIMEOUT))
    next(lines)
    requests.post(server.address, probe, verify=server.verify, timeout=_TIMEOUT).raise_for_status()
    with suppress(SerenoError):
        if any(line.message == probe for line in lines):
            return
    raise SerenoError("a test tap was taken, but did not come back. A proxy before ntfy may be holding up its stream")


def _ask_bot(bot: Telegram) -> None:
    """A poll from here would cut off the notifier's own."""
    if telegram.call(bot, "getWebhookInfo", _Webhook).url:
        raise SerenoError(pushes.BOT_IS_TAKEN)
    for chat in bot.chats:
        telegram.call(bot, "getChat", telegram.Party, chat_id=chat)


if __name__ == "__main__":
    logging.disable(logging.CRITICAL)  # apprise logs topics and tokens
    found = Home.find()
    config = load_config(found)
    problems = {
        number: problem_with(found, url) for url, number in numbered(config).items() if url in with_replies(config)
    }
    sys.stdout.buffer.write(msgspec.json.encode(problems))
