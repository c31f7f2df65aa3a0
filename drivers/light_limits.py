"""Limits on light that no setting can raise. Every driver of lights enforces them."""

import math
from collections import deque
from itertools import pairwise

from drivers.door import Edge, LightLimitError, Schedule
from drivers.rig import NIR_LEDS, Led

LONGEST_FLASH_S = 1.0
LONGEST_SCHEDULE_S = 10.5  # one whole check
FLASH_GAP_S = 4.0  # onset to onset; photosensitivity rules allow three a second
FLASHES_AN_HOUR = 900
_ROUNDING_S = 1e-6


class LightBudget:
    """Remembers the light already given, and refuses schedules that would give too much."""

    def __init__(self) -> None:
        self._flashes_s: deque[float] = deque(maxlen=FLASHES_AN_HOUR)
        self._lit: frozenset[Led] = frozenset()

    def record(self, edge: Edge) -> None:
        if "white" in edge.lit - self._lit:
            self._flashes_s.append(edge.at_s)
        self._lit = edge.lit

    def next_flash_s(self) -> float:
        if not self._flashes_s:
            return -math.inf
        spent = len(self._flashes_s) == FLASHES_AN_HOUR
        refill_s = self._flashes_s[0] + 3600 if spent else -math.inf
        return max(self._flashes_s[-1] + FLASH_GAP_S, refill_s)

    def check(self, schedule: Schedule) -> None:
        if not schedule or schedule[-1].lit:
            raise LightLimitError("a schedule must end dark")
        if any(not a.at_s <= b.at_s for a, b in pairwise(schedule)):
            raise LightLimitError("a schedule must be in time order")
        if schedule[-1].at_s - schedule[0].at_s > LONGEST_SCHEDULE_S:
            raise LightLimitError(f"a schedule may last {LONGEST_SCHEDULE_S} s")
        if any(len(step.lit.intersection(NIR_LEDS)) > 2 for step in schedule):
            raise LightLimitError("at most two NIR LEDs may be lit together")
        white = [i for i, step in enumerate(schedule) if "white" in step.lit]
        if not white:
            return
        on_s, off_s = schedule[white[0]].at_s, schedule[white[-1] + 1].at_s
        if white[-1] - white[0] >= len(white) or off_s - on_s > LONGEST_FLASH_S + _ROUNDING_S:
            raise LightLimitError(f"a schedule may hold one flash of {LONGEST_FLASH_S} s")
        if on_s < self.next_flash_s():
            raise LightLimitError("too soon after earlier flashes")
