"""The servers behind the destinations that can do more than take a message: ntfy and Telegram."""

from msgspec import Struct


class Ntfy(Struct, frozen=True, tag=True):
    server: str
    topics: tuple[str, ...]
    login: dict[str, str]  # as headers
    verify: bool

    @property
    def reply_topic(self) -> str:
        """Buttons post here, where no phone is subscribed. A topic's name has 64 characters at most."""
        return f"{self.topics[0][:56]}-replies"

    @property
    def address(self) -> str:
        return f"{self.server}/{self.reply_topic}"


class Telegram(Struct, frozen=True, tag=True):
    address: str  # of the bot's methods
    chats: tuple[int, ...]  # the private ones, whose ids are those of their users
    verify: bool


Endpoint = Ntfy | Telegram
