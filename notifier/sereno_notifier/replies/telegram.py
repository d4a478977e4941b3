"""Polls a Telegram bot for what its owner types. A reply waits there for a day, where a button's tap would not."""

from collections.abc import Iterator

import msgspec
import requests
from msgspec import Struct, field

from sereno.errors import SerenoError
from sereno.home import replies
from sereno.service.loop import ServiceContext
from sereno.text.catalogue import answers, pushes
from sereno.text.escape import short_hash
from sereno.text.times import DAY
from sereno_notifier.push import offers
from sereno_notifier.push.compose import REFERENCE
from sereno_notifier.push.endpoints import Telegram

_LONGEST_POLL = 50


class Party(Struct, frozen=True):
    id: int
    type: str = ""  # of a chat
    is_bot: bool = False  # of a user


class Typed(Struct, frozen=True):
    message_id: int
    chat: Party
    sender: Party | None = field(default=None, name="from")
    text: str = ""
    reply_to_message: Typed | None = None


class Update(Struct, frozen=True):
    update_id: int
    message: Typed | None = None


class _Response[T](Struct):
    result: T


def call[T](bot: Telegram, method: str, shape: type[T], **parameters: object) -> T:
    response = requests.post(
        f"{bot.address}/{method}", json=parameters, verify=bot.verify, timeout=(10, _LONGEST_POLL + 15)
    )
    if response.status_code == 409:
        raise SerenoError(pushes.BOT_IS_TAKEN)
    response.raise_for_status()
    result: T = msgspec.json.decode(response.content, type=_Response[shape]).result  # type: ignore[valid-type]
    return result


class TelegramReplies:
    service, kept_for = "Telegram", DAY

    def __init__(self, context: ServiceContext, bot: Telegram) -> None:
        self.context, self.bot = context, bot
        self._is_taken = False

    def listen(self) -> Iterator[None]:
        """An update is confirmed, by the next poll's offset, only once it is safe on disk."""
        # The first poll comes straight back, to show that all is well. Beside another poller that would show nothing.
        offset, wait = 0, _LONGEST_POLL if self._is_taken else 0
        while True:
            try:
                updates = call(
                    self.bot, "getUpdates", list[Update], offset=offset, timeout=wait, allowed_updates=["message"]
                )
            except SerenoError:
                self._is_taken = True
                raise
            for message in filter(None, (update.message for update in updates)):
                self._hear(message)
            # After a quiet week the ids start again at random, so an old offset is not kept.
            offset = updates[-1].update_id + 1 if updates else 0
            wait, self._is_taken = _LONGEST_POLL, False
            yield

    def _hear(self, message: Typed) -> None:
        chat, sender, asked, context = message.chat, message.sender, message.reply_to_message, self.context
        if chat.type != "private" or chat.id not in self.bot.chats or sender is None or sender.id != chat.id:
            return
        name = f"{chat.id} {message.message_id}"
        reference = (
            REFERENCE.search(asked.text.replace("\xa0", " "))
            if asked and asked.sender and asked.sender.is_bot
            else None
        )
        if reference and offers.pass_on(context.home, reference[1], message.text, name, context.clock()):
            return
        if message.text != "/start":  # with which every chat with a bot begins
            text = answers.NOTHING_CHANGED(cause=answers.TOO_LATE if reference else answers.NOT_A_REPLY)
            replies.send_receipt(context.home, short_hash(name), self.service, context.words(text))
