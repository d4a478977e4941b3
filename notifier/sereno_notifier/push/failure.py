"""Why a destination did not take a message, and what follows from that."""

from enum import Enum, auto

from msgspec import Struct

from sereno.system.backoff import backoff

MAX_BACKOFF = 120.0


class Cause(Enum):
    UNKNOWN_URL = auto()
    UNREACHABLE = auto()
    LOGIN = auto()
    TOO_MANY = auto()
    REFUSED = auto()  # this message, it seems
    OTHER = auto()


class Failure(Struct, frozen=True):
    cause: Cause
    text: str  # it never holds a destination
    retry_after: float = 0.0  # as the server asked

    def wait(self, failures: int) -> float:
        """Asking a server that limits its rate again soon only uses up what it still allows."""
        if self.cause is Cause.TOO_MANY:
            return min(self.retry_after, 6 * 3600) or backoff(failures, 30, 900)
        return backoff(failures, 1, MAX_BACKOFF)

    def may_be_the_message(self, failures: int) -> bool:
        """An error that does not say so is taken to be, once it has come three times."""
        return self.cause is Cause.REFUSED or (failures >= 3 and self.cause in (Cause.OTHER, Cause.LOGIN))
