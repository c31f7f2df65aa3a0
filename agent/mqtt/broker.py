"""A broker inside this process, on loopback, for the demo. Doors use mosquitto."""

import asyncio
import logging
import socket
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager

from drivers.errors import InputError

HOST = "127.0.0.1"


def free_port() -> int:
    with socket.create_server((HOST, 0)) as server:
        return int(server.getsockname()[1])


@contextmanager
def embedded_broker(port: int) -> Iterator[None]:
    try:
        from amqtt.broker import Broker
    except ImportError as error:
        raise InputError(
            'the demo needs the `demo` extra: run `pip install ".[demo]"` in the source folder'
        ) from error

    class Mended(Broker):  # type: ignore[misc]
        """amqtt 0.12 sends each new client the retained messages of everyone's subscriptions,
        and drops it if those change meanwhile."""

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
    started: Future[None] = Future()
    ended: Future[None] = Future()

    async def serve() -> None:
        try:
            broker = Mended(settings)
            await broker.start()
        except Exception as error:  # noqa: BLE001 - raised again on the caller's thread
            started.set_exception(error)
            return
        started.set_result(None)
        await asyncio.wrap_future(ended)
        await broker.shutdown()

    thread = threading.Thread(target=asyncio.run, args=(serve(),), name="broker", daemon=True)
    thread.start()
    started.result()
    try:
        yield
    finally:
        ended.set_result(None)
        thread.join(timeout=3)
