"""Where the cameras' and the lights' threads leave their events for the one that reads them."""

import threading
from collections import deque

from drivers.door import Edge, Fault, Frame

# A fifth of a second of each camera at the reference rig's rates, and 25 MB.
_CAPACITY = {"rgb": 6, "nir": 12, "edge": 2048, "fault": 8}


class EventQueue:
    """Bounded. Under overload the oldest frame goes, and is counted in `dropped`."""

    def __init__(self) -> None:
        self._lanes: dict[str, deque[Frame | Edge | Fault]] = {
            lane: deque(maxlen=capacity) for lane, capacity in _CAPACITY.items()
        }
        self._changed = threading.Condition()
        self.dropped = 0

    def put(self, event: Frame | Edge | Fault) -> None:
        with self._changed:
            if isinstance(event, Frame):
                lane = self._lanes[event.camera]
                self.dropped += len(lane) == lane.maxlen
            else:
                lane = self._lanes["edge" if isinstance(event, Edge) else "fault"]
                if isinstance(event, Edge) and len(lane) == lane.maxlen:  # a gap would be a lie
                    self._lanes["fault"].append(Fault(event.at_s, "led", "edges were lost"))
            lane.append(event)
            self._changed.notify()

    def get(self, timeout_s: float) -> Frame | Edge | Fault | None:
        """A fault if there is one, otherwise the earliest event."""
        with self._changed:
            if not self._changed.wait_for(lambda: any(self._lanes.values()), timeout_s):
                return None
            waiting = (lane for lane in self._lanes.values() if lane)
            return (self._lanes["fault"] or min(waiting, key=lambda lane: lane[0].at_s)).popleft()
