"""A connection to the broker that mends itself and never keeps a message for later.

Each connection has a paho client of its own, so nothing queued for one can leave on the next.
"""

import logging
import random
import socket
import ssl
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from agent.mqtt.credentials import Login
from drivers.errors import InputError

log = logging.getLogger(__name__)
log.addHandler(logging.NullHandler())  # commands show `problem` themselves; only the daemon logs
_paho_log = log.getChild("paho")
_paho_log.setLevel(logging.ERROR)

_CONNECT_S = 3.0
_RETRY_S = (0.25, 3.0)  # first and longest; service must be back within 10 s of the broker
_UNSENT_MS = 3000  # after this the kernel drops the connection, and with it a decision gone stale
_STUCK_S = 30.0  # longer than a name lookup that times out
_BRIEF_S = 10.0  # a duplicate takes the connection back within its own longest retry
_BRIEF_IN_A_ROW = 3
_CERTIFICATE_DATES = (9, 10)  # OpenSSL's "not yet valid" and "expired"


@dataclass(frozen=True)
class Message:
    topic: str
    payload: bytes
    retained: bool


def retry_delay_s(failures: int, rng: random.Random) -> float:
    """Jittered, so that a fleet does not come back all at once."""
    first_s, longest_s = _RETRY_S
    return rng.uniform(0.5, 1) * min(longest_s, first_s * 2.0 ** min(failures, 10))


class Link:
    """Callbacks run on the link's own thread. `status` is the topic for `online` and the will."""

    def __init__(
        self,
        login: Login,
        client_id: str,
        topics: Sequence[str],
        on_message: Callable[[Message], None],
        status: str | None = None,
    ) -> None:
        self.login = login  # may be replaced; the next connection uses it
        self.connections = 0
        self.problem = ""  # why it is not online, with the remedy
        self._client_id, self._topics, self._status = client_id, topics, status
        self._on_message = on_message
        self._session: tuple[Client, deque[Callable[[], None]]] | None = None
        self._online, self._closing = threading.Event(), threading.Event()
        self._turned_s = time.monotonic()
        self._thread = threading.Thread(target=self._run, name="mqtt", daemon=True)
        self._thread.start()

    @property
    def online(self) -> bool:
        return self._online.is_set()

    @property
    def advancing(self) -> bool:
        """The loop is turning, with or without a broker."""
        return self._thread.is_alive() and time.monotonic() - self._turned_s < _STUCK_S

    def wait_online(self, timeout_s: float = 8.0) -> None:
        """For commands, which give up where the daemon keeps trying."""
        until_s = time.monotonic() + timeout_s
        while not self._online.wait(0.05):
            if self.problem or time.monotonic() > until_s:
                raise InputError(self.problem or f"{self._broker}: no answer")

    def publish(
        self,
        topic: str,
        payload: bytes | str,
        *,
        retain: bool = False,
        on_receipt: Callable[[], None] | None = None,
    ) -> bool:
        """Send at QoS 0, now or never. `on_receipt` runs if the broker is known to have read it."""
        if not (session := self._session):
            return False
        client, receipts = session
        if client.publish(topic, payload, retain=retain).rc:
            return False
        if on_receipt:
            # QoS 0 has no acknowledgement. But a broker reads in order and answers any
            # unsubscribe, so its answer to this idle one vouches for what went before.
            receipts.append(on_receipt)
            client.unsubscribe(f"{topic}/receipt")
        return True

    def close(self) -> None:
        self._closing.set()
        self._thread.join(timeout=2)

    @property
    def _broker(self) -> str:
        return f"broker {self.login.settings.host}:{self.login.settings.broker_port}"

    def _run(self) -> None:
        failures = brief = 0
        rng = random.Random()
        while not self._closing.is_set():
            before, began_s = self.connections, time.monotonic()
            self._turned_s = began_s
            try:
                problem = f"{self._broker}: {self._converse()}"
            except (OSError, ValueError) as error:
                problem = f"{self._broker}: {_explain(error)}"
            if self._closing.is_set():
                return
            if problem != self.problem:
                log.warning("%s; retrying", problem)
            self.problem = problem
            lasted = time.monotonic() - began_s > _BRIEF_S
            connected = self.connections > before
            failures = 0 if connected and lasted else failures + 1
            brief = brief + 1 if connected and not lasted else 0
            if brief and brief % _BRIEF_IN_A_ROW == 0:
                log.error(
                    "the broker keeps dropping %s: a duplicate is likely, another unit with this "
                    "door's name (a cloned card?). Give each door its own name and key",
                    self._client_id,
                )
            self._closing.wait(retry_delay_s(failures, rng))

    def _converse(self) -> str:
        """One connection, from start to end. Returns why it ended."""
        settings, before = self.login.settings, self.connections
        refusals: list[str] = []
        client = self._new_client(refusals)
        client.connect(settings.host, settings.broker_port, settings.keepalive_s)
        try:
            while not (self._closing.is_set() or refusals or client.loop(0.1)):
                self._turned_s = time.monotonic()
        finally:
            self._session = None
            self._online.clear()
            self._leave(client)
        if refusals:
            return refusals[0]
        if self.connections > before:
            return "connection lost"
        return "hung up or kept silent; check mqtt.port, mqtt.tls and the client certificate"

    def _new_client(self, refusals: list[str]) -> Client:
        client = Client(CallbackAPIVersion.VERSION2, self._client_id, reconnect_on_failure=False)
        receipts: deque[Callable[[], None]] = deque()

        def connected(_: Client, __: Any, ___: Any, code: ReasonCode, ____: Any) -> None:
            if code.is_failure:
                refusals.append(f"refused the login ({code}); check the account or certificate")
            else:
                client.subscribe([(topic, 0) for topic in self._topics])

        def subscribed(_: Client, __: Any, ___: int, codes: list[ReasonCode], ____: Any) -> None:
            if any(code.is_failure for code in codes):
                refusals.append(f"refused to subscribe to {', '.join(self._topics)}; check its ACL")
                return
            if self._status:
                client.publish(self._status, "online", qos=1, retain=True)
            self._session, self.problem = (client, receipts), ""
            self.connections += 1
            self._online.set()
            log.info("%s: connected", self._broker)

        client.on_connect, client.on_subscribe = connected, subscribed
        client.on_message = lambda _, __, got: self._on_message(
            Message(got.topic, bytes(got.payload), got.retain)
        )
        client.on_unsubscribe = lambda *_: receipts.popleft()()
        client.on_socket_open = lambda _, __, opened: _tune(opened)
        # With this set, paho leaves all writing to the thread that calls `loop`.
        client.on_socket_register_write = lambda *_: None
        client.suppress_exceptions = True  # or one bad message would end the thread
        client.enable_logger(_paho_log)
        client.connect_timeout = _CONNECT_S
        if self.login.settings.username:
            client.username_pw_set(self.login.settings.username, self.login.password)
        if self.login.tls:
            client.tls_set_context(self.login.tls)
        if self._status:
            client.will_set(self._status, "offline", qos=1, retain=True)
        return client

    def _leave(self, client: Client) -> None:
        until_s = time.monotonic() + 1

        def flush(done: Callable[[], bool]) -> bool:
            while not done() and time.monotonic() < until_s and not client.loop(0.05):
                pass
            return done()

        if client.socket() and client.is_connected():
            # A clean disconnect sends no will. If `offline` is not confirmed, the will must do.
            last = self._status and client.publish(self._status, "offline", qos=1, retain=True)
            if not last or (not last.rc and flush(last.is_published)):
                client.disconnect()
                flush(lambda: client.socket() is None)
        if opened := client.socket():
            opened.close()


def _tune(opened: Any) -> None:
    opened.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    with suppress(AttributeError, OSError):  # Linux only
        opened.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, _UNSENT_MS)


def _explain(error: OSError | ValueError) -> str:
    if isinstance(error, ssl.SSLCertVerificationError):
        remedy = "check mqtt.ca_file, and that the certificate names mqtt.host"
        if error.verify_code in _CERTIFICATE_DATES:
            remedy = f"this machine's clock says {time.strftime('%Y-%m-%d')}; is it set?"
        return f"TLS: {error.verify_message.rstrip('.')}; {remedy}"
    if isinstance(error, ssl.SSLError):
        return f"TLS: {error.reason}; check mqtt.port, mqtt.tls and the client certificate"
    return f"{getattr(error, 'strerror', None) or error}; check mqtt.host, mqtt.port and mqtt.tls"
