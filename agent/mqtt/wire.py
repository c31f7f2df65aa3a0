"""Topics, and the bytes of requests and decisions as the daemon reads and writes them."""

import json
import re
from typing import Literal, get_args

from agent.events import Mode, Verdict
from agent.mqtt.verify import LARGEST_BYTES, mac
from drivers.errors import InputError

Leaf = Literal["request", "decision", "prompt", "status", "health"]
HEALTH_EVERY_S = 30.0
DEAD_AFTER_S = 2.5 * HEALTH_EVERY_S  # one report may be lost
_ID = re.compile(r"[0-9a-fA-F]{32}")


def topic(door: str, leaf: Leaf) -> str:
    return f"livegate/{door}/{leaf}"


def check_name(door: str, *, simulated: bool) -> None:
    """The topic is signed, so this rule keeps a simulated pass from opening a real door."""
    if simulated and not door.startswith("sim-"):
        raise InputError(f"door: a simulated door's name must begin with sim-, unlike {door}")
    if not simulated and door.startswith("sim-"):
        raise InputError(f"door: {door} has real cameras, so its name must not begin with sim-")


def parse_request(payload: bytes) -> tuple[str, Mode] | None:
    """A request's id and mode. None unless it has exactly the three fields, each once."""
    if len(payload) > LARGEST_BYTES:
        return None
    try:
        pairs = json.loads(payload.decode(), object_pairs_hook=tuple)
    except ValueError:
        return None
    if not isinstance(pairs, tuple) or sorted(name for name, _ in pairs) != ["id", "mode", "v"]:
        return None
    fields = dict(pairs)
    if type(fields["v"]) is not int or fields["v"] != 1 or fields["mode"] not in get_args(Mode):
        return None
    if not isinstance(fields["id"], str) or not _ID.fullmatch(fields["id"]):
        return None
    return fields["id"], fields["mode"]


def sign(key: bytes, door: str, verdict: Verdict, unix_s: float) -> bytes:
    fields = {
        "v": 1,
        "id": verdict.id,
        "ts": int(unix_s),
        "result": verdict.result,
        "reason": verdict.reason,
        "mode": verdict.mode,
    }
    body = json.dumps(fields, separators=(",", ":")).encode().removesuffix(b"}")
    return b'%s,"mac":"%s"}' % (body, mac(key, topic(door, "decision"), body))
