"""The reference controller: asks a door and verifies its answer."""

import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from queue import Empty, Full, Queue

from agent.events import Mode
from agent.mqtt.credentials import Login
from agent.mqtt.link import Link, Message
from agent.mqtt.verify import LARGEST_BYTES, Asker, Decision, authentic
from agent.mqtt.wire import Leaf, topic

_LEAVES: tuple[Leaf, ...] = ("decision", "prompt", "status")


@dataclass(frozen=True)
class Answer:
    decision: Decision
    payload: bytes  # as it came


class Controller:
    def __init__(self, login: Login, door: str, key: bytes) -> None:
        self.forged = 0  # decisions whose MAC did not hold
        self.status = ""  # unsigned, so only a hint
        self._door, self._key = door, key
        self._heard: Queue[Message] = Queue(1024)
        topics = [topic(door, leaf) for leaf in _LEAVES]
        self.link = Link(login, f"ask-{secrets.token_hex(6)}", topics, self._hear)

    def ask(
        self,
        mode: Mode,
        now: Callable[[], float] = time.monotonic,
        on_prompt: Callable[[str], None] = lambda word: None,
    ) -> Answer | None:
        """The verified answer, or None if none came in time."""
        asker = Asker(self._key, self._door)
        if request := asker.ask(mode, now()):
            self.link.publish(topic(self._door, "request"), request)
        while asker.pending(now()):
            try:
                message = self._heard.get(timeout=0.1)
            except Empty:
                continue
            if message.topic == topic(self._door, "prompt"):
                on_prompt(message.payload.decode(errors="replace"))
            elif decision := asker.answer(message.payload, now()):
                return Answer(decision, message.payload)
            elif not authentic(self._key, self._door, message.payload):
                self.forged += 1
        return None

    def close(self) -> None:
        self.link.close()

    def _hear(self, message: Message) -> None:
        if len(message.payload) > LARGEST_BYTES:
            return
        if message.topic == topic(self._door, "status"):
            self.status = message.payload.decode(errors="replace")
        elif not message.retained:
            with suppress(Full):
                self._heard.put_nowait(message)
