"""Tells a run of refusals that looks like an attack from a door's everyday ones.

Attempts are cheap, so someone must hear of them. Nothing here locks the door: that would let one
person shut it for all.
"""

import secrets
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from agent.events import Verdict
from agent.mqtt.verify import Alert

WINDOW_S = 600.0
_MAX_CHECKS = 1000  # more than the window can hold


class _Rule(NamedTuple):
    counts: Callable[[Verdict], object]
    refusals: int
    of_last: int = _MAX_CHECKS


def _suspicious(verdict: Verdict) -> bool:
    return bool(verdict.cause and verdict.cause.suspicious)


_RULES = (
    _Rule(lambda verdict: verdict.result == "not_live", 3),
    # A rough corridor makes one honest try in forty suspicious, and a busy door has sixty a window.
    _Rule(_suspicious, 3, of_last=10),
    _Rule(_suspicious, 6),
    # A fake that moves enough is refused as a restless person is. So those count only where they
    # are the rule. Honest refusals come in pairs, as people try again: with 15% refused, and half
    # of those twice, 8 of 10 happens once in 2,800 people, and 6 of 8 once in 460.
    _Rule(lambda verdict: verdict.cause, 8, of_last=10),
)


class Alarm:
    def __init__(self) -> None:
        self._checks: deque[tuple[float, Verdict]] = deque(maxlen=_MAX_CHECKS)

    def see(self, verdict: Verdict, now_s: float, unix_s: float) -> Alert | None:
        """A pass wipes nothing; an alert does. What the site or the door caused never counts."""
        if not verdict.roles or (verdict.cause and verdict.cause.blame in ("site", "door")):
            return None
        self._checks.append((now_s, verdict))
        while now_s - self._checks[0][0] > WINDOW_S:
            self._checks.popleft()
        for rule in _RULES:
            counted = [(s, one) for s, one in [*self._checks][-rule.of_last :] if rule.counts(one)]
            if len(counted) >= rule.refusals:
                break
        else:
            return None
        self._checks.clear()
        fakes = all(one.result == "not_live" for _, one in counted)
        kind = "repeated_not_live" if fakes else "repeated_refusals"
        within_s = round(now_s - counted[0][0])
        return Alert(secrets.token_hex(16), int(unix_s), kind, len(counted), within_s)
