"""Requests on their way from the link's thread to the daemon's loop."""

from collections import Counter, OrderedDict
from queue import Full, Queue

from agent.events import Mode, Request
from agent.mqtt.wire import parse_request

_WAITING = 256
_AT_ONCE = 64  # between two frames, so that a flood cannot starve them
_RECENT_IDS = 16_384  # outlasts a controller's 12 s at 1,000 requests a second


class Inbox:
    def __init__(self) -> None:
        self.dropped = Counter(retained=0, malformed=0, repeated=0, overflow=0)
        self._waiting: Queue[tuple[str, Mode]] = Queue(_WAITING)
        self._recent: OrderedDict[str, None] = OrderedDict()

    def offer(self, payload: bytes, retained: bool) -> None:
        request = parse_request(payload)
        if retained or not request:
            self.dropped["retained" if retained else "malformed"] += 1
        elif request[0].lower() in self._recent:
            self.dropped["repeated"] += 1
        else:
            self._recent[request[0].lower()] = None
            if len(self._recent) > _RECENT_IDS:
                self._recent.popitem(last=False)
            try:
                # Waiting holds a burst back at the broker, so each request still gets its answer.
                self._waiting.put(request, timeout=1)
            except Full:
                self.dropped["overflow"] += 1

    def take(self, now_s: float, *, everything: bool = False) -> list[Request]:
        count = min(_WAITING if everything else _AT_ONCE, self._waiting.qsize())
        return [Request(now_s, *self._waiting.get_nowait()) for _ in range(count)]
