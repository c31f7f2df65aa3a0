"""Home Assistant's device discovery. For display only: Home Assistant checks no MAC.

A decision is an event, never a state, so no entity can be left saying "live".
"""

import json
from typing import get_args

from agent.events import Result
from agent.mqtt.wire import DEAD_AFTER_S, topic

_EVENT = (
    "{{ {'event_type': value_json.result, 'reason': value_json.reason, "
    "'mode': value_json.mode, 'id': value_json.id} | tojson }}"
)


def discovery_topic(door: str) -> str:
    return f"homeassistant/device/livegate_{door}/config"


def discovery(door: str, version: str) -> str:
    def from_health(platform: str, name: str, value: str, **more: str) -> dict[str, object]:
        return {
            "platform": platform,
            "name": name,
            "state_topic": topic(door, "health"),
            "value_template": f"{{{{ {value} }}}}",
            "expire_after": round(DEAD_AFTER_S),
            "entity_category": "diagnostic",
            **more,
        }

    def measured(name: str, field: str, unit: str, **more: str) -> dict[str, object]:
        more |= {"unit_of_measurement": unit, "state_class": "measurement"}
        return from_health("sensor", name, f"value_json.{field}", **more)

    components: dict[str, dict[str, object]] = {
        "decision": {
            "platform": "event",
            "name": "Decision",
            "state_topic": topic(door, "decision"),
            "event_types": get_args(Result),
            "value_template": _EVENT,
        },
        "problem": from_health(
            "binary_sensor",
            "Problem",
            "'ON' if value_json.faults else 'OFF'",
            device_class="problem",
        ),
        "faults": from_health("sensor", "Faults", "value_json.faults | join(', ') or 'none'"),
        "state": from_health("sensor", "State", "value_json.state"),
        "rgb_fps": measured("Face camera", "fps.rgb", "fps"),
        "nir_fps": measured("Eye camera", "fps.nir", "fps"),
        "temperature": measured("Temperature", "temperature_c", "°C", device_class="temperature"),
    }
    return json.dumps(
        {
            "device": {
                "identifiers": [f"livegate_{door}"],
                "name": f"livegate {door}",
                "sw_version": version,
            },
            "origin": {"name": "livegate", "sw_version": version},
            "availability_topic": topic(door, "status"),
            "components": {
                name: {**component, "unique_id": f"livegate_{door}_{name}"}
                for name, component in components.items()
            },
        }
    )
