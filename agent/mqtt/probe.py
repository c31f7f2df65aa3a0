"""A round trip through the broker that leaves a running daemon alone."""

import secrets
import threading
import time
from contextlib import closing

from agent.config.network import MqttSettings
from agent.mqtt.credentials import read_login
from agent.mqtt.link import Link
from drivers.errors import InputError


def round_trip(settings: MqttSettings, door: str) -> float:
    """Seconds for a message to come back, with the door's own login. Raises InputError."""
    token, back = secrets.token_hex(6), threading.Event()
    topic = f"livegate/{door}/probe/{token}"
    link = Link(read_login(settings), f"probe-{token}", [topic], lambda _: back.set())
    with closing(link):
        link.wait_online()
        sent_s = time.monotonic()
        link.publish(topic, token)
        if not back.wait(3):
            raise InputError(
                f"the broker did not pass a test message on; let this door read and write "
                f"livegate/{door}/probe/+ in its ACL"
            )
        return time.monotonic() - sent_s
