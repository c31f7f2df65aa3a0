"""A subscriber that only listens, for a door with `trigger: presence`.

    python examples/listener.py lab-1 --key door.key

It judges freshness by the wall clock, so start it only once that is synchronised: under systemd,
`After=time-sync.target`, with systemd-time-wait-sync enabled.
"""

import argparse
import time
from pathlib import Path

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion

from agent.mqtt.verify import Listener


def main() -> None:
    parser = argparse.ArgumentParser(description="Acts once on each fresh, signed `live`.")
    parser.add_argument("door")
    parser.add_argument("--key", type=Path, required=True, help="the door's signing key")
    parser.add_argument("--host", default="localhost")
    parser.add_argument("--port", type=int, default=1883)
    parser.add_argument("--tls", nargs=3, metavar=("CA", "CERT", "CERT_KEY"))
    args = parser.parse_args()

    try:
        listener = Listener(bytes.fromhex(args.key.read_text()), args.door, started_s=time.time())
    except (OSError, ValueError) as error:
        parser.error(f"{args.key}: {error}")

    def on_decision(_: Client, __: object, message: MQTTMessage) -> None:
        if listener.accepts(bytes(message.payload), time.time()):
            print("live", flush=True)  # act here

    def on_connect(client: Client, *_: object) -> None:
        client.subscribe(f"livegate/{args.door}/decision")

    client = Client(CallbackAPIVersion.VERSION2)
    if args.tls:
        client.tls_set(*args.tls)
    client.on_connect = on_connect
    client.on_subscribe = lambda *_: print("ready", flush=True)
    client.on_message = on_decision
    client.suppress_exceptions = True
    client.reconnect_delay_set(1, 3)
    client.connect_async(args.host, args.port, keepalive=5)
    client.loop_forever(retry_first_connection=True)


if __name__ == "__main__":
    main()
