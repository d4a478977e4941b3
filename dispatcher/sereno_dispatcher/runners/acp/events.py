"""What the client is told to do, and the lines of JSON in which it tells the keeper what happens."""

from msgspec import Struct

from sereno.home.runs import RunnerFault
from sereno.text.message import Text

ORDER = "SERENO_ACP"  # the variable that holds it, since anybody can read a command line


class Order(Struct, frozen=True):
    command: list[str]
    tools: dict[str, object]  # Sereno's MCP server
    session: str  # to continue
    model: str
    patience: float  # with a model that says nothing


class Event(Struct, frozen=True, tag=True, omit_defaults=True):
    pass


class Session(Event, frozen=True):
    id: str


class Working(Event, frozen=True):
    """The model is writing or thinking."""


class Said(Event, frozen=True):
    text: str


class ToolCall(Event, frozen=True):
    id: str
    kind: str = "other"  # the protocol's
    title: str = ""
    paths: tuple[str, ...] = ()
    command: str = ""
    arguments: dict[str, object] = {}


class ToolResult(Event, frozen=True):
    call: ToolCall
    error: str = ""


class Spent(Event, frozen=True):
    in_all: float  # US dollars, since the conversation began


class End(Event, frozen=True):
    error: Text = ""
    fault: RunnerFault | None = None


AnyEvent = Session | Working | Said | ToolCall | ToolResult | Spent | End
