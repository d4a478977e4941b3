"""The discovery message that makes the board a device in Home Assistant."""

from sereno.bus.topics import Topics
from sereno.config.schema import Config
from sereno.text.catalogue import names
from sereno.text.vocabulary import Column


def discovery(config: Config, topics: Topics) -> dict[str, object]:
    language, device = config.language, topics.discovery.split("/")[2]

    def component(platform: str, key: str, name: str, topic: str, template: str, **more: str) -> tuple[str, object]:
        return key, {
            "platform": platform,
            "unique_id": f"{device}_{key}",
            "name": name,
            "state_topic": topic,
            "value_template": "{{ " + template + " }}",
            **more,
        }

    def count(key: str, name: str, member: str) -> tuple[str, object]:
        return component(
            "sensor", key, name.capitalize(), topics.board, f"value_json.{member}", state_class="measurement"
        )

    components = [
        *(count(column.value, column.spelled(config.language), f"counts.{column}") for column in Column),
        count("blocked", names.BLOCKED_SENSOR.worded(language), "blocked"),
        component(
            "sensor",
            "cost_today",
            names.COST_SENSOR.worded(language),
            topics.health,
            "value_json.cost_today",
            device_class="monetary",
            unit_of_measurement="USD",
        ),
        component(
            "binary_sensor",
            "problem",
            names.PROBLEM_SENSOR.worded(language),
            topics.health,
            "'ON' if value_json.problem else 'OFF'",
            device_class="problem",
        ),
        component(
            "switch",
            "pause",
            names.PAUSE_SWITCH.worded(language),
            topics.health,
            "'ON' if value_json.paused else 'OFF'",
            state_on="ON",
            state_off="OFF",
            command_topic=topics.request("pause"),
            payload_on='{"paused": true}',
            payload_off='{"paused": false}',
        ),
    ]
    return {
        "device": {"identifiers": [device], "name": f"Sereno {config.name}"},
        "origin": {"name": "Sereno"},
        "availability": [{"topic": topics.service("watchdog"), "value_template": "{{ value_json.state }}"}],
        "components": dict(components),
    }
