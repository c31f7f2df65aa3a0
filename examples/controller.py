"""A door controller: badge, request, verify, relay.

    python examples/controller.py lab-1 --key door.key --allow 0004211 --allow 0007733

Badges come one a line on standard input, as from a reader that acts as a keyboard. Put your own
reader in place of that, and your own relay in `unlock`. The way out must never depend on this.
"""

import argparse
import sys
import threading
import time
from pathlib import Path

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion

from agent.mqtt.verify import Asker


def unlock(badge: str) -> None:
    """Pulse the relay. It must drop by itself, even if this program dies."""
    print(f"unlock {badge}", flush=True)


class Doorkeeper:
    def __init__(self, client: Client, door: str, key: bytes, mode: str) -> None:
        self._client, self._door, self._mode = client, door, mode
        self._asker = Asker(key, door)
        self._badge = ""
        self._lock = threading.Lock()  # badges and decisions come on different threads

    def on_badge(self, badge: str) -> None:
        with self._lock:
            request = self._asker.ask(self._mode, time.monotonic())
            if request is None:
                print(f"ignore {badge}", flush=True)  # the answer under way is someone else's
                return
            self._badge = badge
            self._client.publish(f"livegate/{self._door}/request", request)

    def on_decision(self, _: Client, __: object, message: MQTTMessage) -> None:
        with self._lock:
            decision = self._asker.answer(bytes(message.payload), time.monotonic())
            if decision and decision.result == "live":
                unlock(self._badge)
            elif decision:
                print(f"refuse {self._badge} {decision.reason}", flush=True)

    def waiting(self) -> bool:
        with self._lock:
            return self._asker.pending(time.monotonic())


def main() -> None:
    parser = argparse.ArgumentParser(description="A door controller that asks livegate.")
    parser.add_argument("door")
    parser.add_argument("--key", type=Path, required=True, help="the door's signing key")
    parser.add_argument("--allow", action="append", default=[], help="a badge that may enter")
    parser.add_argument("--mode", choices=["full", "no_flash"], default="full")
    parser.add_argument("--host", default="localhost")
    parser.add_argument("--port", type=int, default=1883)
    parser.add_argument("--tls", nargs=3, metavar=("CA", "CERT", "CERT_KEY"))
    args = parser.parse_args()

    def on_connect(client: Client, *_: object) -> None:
        client.subscribe(f"livegate/{args.door}/decision")

    def on_subscribe(*_: object) -> None:
        print("ready", flush=True)
        ready.set()

    client, ready = Client(CallbackAPIVersion.VERSION2), threading.Event()
    try:
        keeper = Doorkeeper(client, args.door, bytes.fromhex(args.key.read_text()), args.mode)
    except (OSError, ValueError) as error:
        parser.error(f"{args.key}: {error}")
    if args.tls:
        client.tls_set(*args.tls)
    client.on_connect = on_connect
    client.on_subscribe = on_subscribe
    client.on_message = keeper.on_decision
    client.suppress_exceptions = True
    client.reconnect_delay_set(1, 3)
    client.connect_async(args.host, args.port, keepalive=5)
    client.loop_start()
    while not ready.wait(5):
        print(f"no answer from the broker at {args.host}:{args.port}", file=sys.stderr)
    for line in sys.stdin:
        if (badge := line.strip()) in args.allow:
            keeper.on_badge(badge)
        elif badge:
            print("unknown badge", flush=True)
    while keeper.waiting():  # the last badge still gets its answer
        time.sleep(0.1)


if __name__ == "__main__":
    main()
