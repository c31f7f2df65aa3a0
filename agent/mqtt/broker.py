"""A broker inside this process, on loopback, for the demo. Doors use mosquitto."""

import asyncio
import logging
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager

from drivers.errors import InputError

HOST = "127.0.0.1"


@contextmanager
def embedded_broker(port: int = 0) -> Iterator[int]:
    """Yields its port. For 0 the system picks one."""
    try:
        from amqtt.broker import Broker
    except ImportError as error:
        raise InputError(
            'the demo needs the `demo` extra: run `pip install ".[demo]"` in the source folder'
        ) from error

    class Mended(Broker):  # type: ignore[misc]
        """amqtt 0.12 sends each new client the retained messages of everyone's subscriptions,
        and drops it if those change meanwhile."""

        @property
        def port(self) -> int:
            return int(self._servers["default"].instance.sockets[0].getsockname()[1])

        async def _publish_retained_messages_for_subscription(
            self, subscription: tuple[str, int], session: object
        ) -> None:
            if any(held is session for held, _ in self.subscriptions.get(subscription[0], ())):
                await super()._publish_retained_messages_for_subscription(subscription, session)

    for chatty in ("amqtt", "transitions"):
        logging.getLogger(chatty).setLevel(logging.CRITICAL)
    settings = {
        "listeners": {"default": {"type": "tcp", "bind": f"{HOST}:{port}"}},
        "plugins": {"amqtt.plugins.authentication.AnonymousAuthPlugin": {"allow_anonymous": True}},
    }
    started: Future[int] = Future()
    ended: Future[None] = Future()

    async def serve() -> None:
        try:
            broker = Mended(settings)
            await broker.start()
        except Exception as error:  # noqa: BLE001 - raised again on the caller's thread
            started.set_exception(error)
            return
        started.set_result(broker.port)
        await asyncio.wrap_future(ended)
        await broker.shutdown()

    thread = threading.Thread(target=asyncio.run, args=(serve(),), name="broker", daemon=True)
    thread.start()
    port = started.result()
    try:
        yield port
    finally:
        ended.set_result(None)
        thread.join(timeout=3)
