"""The wall clock. It only dates decisions and records; no timing depends on it."""

import ctypes
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass

_UNSYNCHRONISED_US = 16_000_000  # the error at which the kernel gives up on its clock


def synchronised() -> bool:
    """Whether a time service keeps the clock, by the same test as `timedatectl`."""
    if sys.platform != "linux":
        return False
    timex = (ctypes.c_long * 64)()  # all zero, which only reads; maxerror is the fourth field
    return bool(ctypes.CDLL(None).adjtimex(timex) >= 0 and timex[3] < _UNSYNCHRONISED_US)


@dataclass(frozen=True)
class WallClock:
    now: Callable[[], float] = time.time
    synchronised: Callable[[], bool] = synchronised
