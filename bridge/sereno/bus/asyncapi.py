"""The bus as an AsyncAPI document, made from the very types that are published."""

import re

import msgspec

from sereno.bus.topics import REQUESTS, Alarm, Counts, Event, Health, Presence, Response, Summary, Topics

_TOPICS = Topics("{name}")
# By name: the topic, its payload, and whether it is retained.
_CHANNELS: dict[str, tuple[str, type, bool]] = {
    "card": (_TOPICS.card("{id}"), Summary, True),
    "event": (_TOPICS.event("{type}"), Event, False),
    "board": (_TOPICS.board, Counts, True),
    "service": (_TOPICS.service("{service}"), Presence, True),
    "alert": (_TOPICS.alert("{id}"), Alarm, True),
    "health": (_TOPICS.health, Health, True),
    **{verb: (_TOPICS.request(verb), shape, False) for verb, shape in REQUESTS.items()},
    "response": (_TOPICS.response("{verb}"), Response, False),
}


def document() -> str:
    shapes = [shape for _, shape, _ in _CHANNELS.values()]
    payloads, schemas = msgspec.json.schema_components(shapes, ref_template="#/components/schemas/{name}")
    channels, operations = {}, {}
    for (name, (topic, _, retained)), payload in zip(_CHANNELS.items(), payloads, strict=True):
        parameters: dict[str, object] = {each: {} for each in re.findall(r"{(\w+)}", topic)}
        channels[name] = {"address": topic, "parameters": parameters, "messages": {name: {"payload": payload}}}
        operations[name] = {
            "action": "receive" if name in REQUESTS else "send",
            "channel": {"$ref": f"#/channels/{name}"},
            "bindings": {"mqtt": {"qos": 1, "retain": retained}},
        }
    whole = {
        "asyncapi": "3.0.0",
        "info": {"title": "Sereno", "version": "1", "description": "An empty payload clears a retained topic."},
        "defaultContentType": "application/json",
        "channels": channels,
        "operations": operations,
        "components": {"schemas": schemas},
    }
    return msgspec.json.format(msgspec.json.encode(whole), indent=1).decode()
