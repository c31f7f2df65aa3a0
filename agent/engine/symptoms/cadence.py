"""Symptoms in the frames' timing: a low rate, lost frames, an exposure that does not lock."""

import math
from collections import deque
from collections.abc import Iterator

import numpy as np

from agent.engine.diagnosis import CAMERA_NAMES, Reading
from agent.engine.symptoms.symptom import Symptom
from drivers.door import CAMERAS, Camera
from drivers.rig import Rig

_MIN_RATE, _RATE_OVER_S, _MIN_TIMED_S = 0.85, 5.0, 1.0  # of the configured rate
# Losses, however long, in so many frames. Checks survive twice as many.
_MAX_LOSSES, _LOSSES_IN = 15, 600
_LOCK_S = 2.5  # four rounds of metering on a slow USB camera


class Cadence:
    """Whether frames come often enough, by their own times, and whether their exposure locks.

    Each question yields nothing until it can be answered.
    """

    def __init__(self, rig: Rig) -> None:
        self._fps = {"rgb": rig.rgb.fps, "nir": rig.nir.fps}
        self._gaps_s = {camera: deque[float](maxlen=_LOSSES_IN) for camera in CAMERAS}
        self._last_s: dict[Camera, float] = {}
        self._lock_by_s = math.inf
        self._locks: bool | None = None

    def pause(self, camera: Camera) -> None:
        """The gap before this camera's next frame is not its fault."""
        self._last_s.pop(camera, None)

    def metering(self, from_s: float | None) -> None:
        """The colour camera has been told to lock its exposure; None if it is released."""
        self._lock_by_s = math.inf if from_s is None else from_s + _LOCK_S

    def see(self, reading: Reading) -> None:
        camera, at_s = reading.camera, reading.at_s
        if camera in self._last_s:
            self._gaps_s[camera].append(at_s - self._last_s[camera])
        self._last_s[camera] = at_s
        if camera == "rgb" and self._lock_by_s < math.inf:
            if reading.locked:
                self._locks, self._lock_by_s = True, at_s + _LOCK_S
            elif at_s > self._lock_by_s:
                self._locks = False

    def rate(self, camera: Camera) -> Iterator[Symptom]:
        wanted = self._fps[camera]
        gaps_s = list(self._gaps_s[camera])[-round(_RATE_OVER_S * wanted) :]
        if (timed_s := sum(gaps_s)) < _MIN_TIMED_S:
            return
        fps = len(gaps_s) / timed_s
        yield Symptom(
            "slow",
            f"camera:{camera}",
            fps < _MIN_RATE * wanted,
            f"The {CAMERA_NAMES[camera]} gives {fps:.0f} of {wanted:g} frames a second",
            f"Stop other work on this machine, check its cooling, or lower cameras.{camera}.fps.",
        )

    def losses(self, camera: Camera) -> Iterator[Symptom]:
        """A run of long gaps counts once, so that one stall or a low rate is not taken for this."""
        long = np.array(self._gaps_s[camera]) > 1.5 / self._fps[camera]
        losses = int(np.count_nonzero(long[1:] & ~long[:-1]))
        if losses > _MAX_LOSSES or len(long) == _LOSSES_IN:
            yield Symptom(
                "dropping",
                f"camera:{camera}",
                losses > _MAX_LOSSES,
                f"The {CAMERA_NAMES[camera]} lost frames {losses} times in {len(long)}; "
                f"the limit is {_MAX_LOSSES} in {_LOSSES_IN}",
                "Reseat or shorten its cable, and stop other work on this machine.",
            )

    def lock(self) -> Iterator[Symptom]:
        if self._locks is not None:
            verb = "locks" if self._locks else "does not lock"
            found = f"The colour camera's exposure {verb} within {_LOCK_S} s"
            remedy = "Use a camera with manual exposure."
            yield Symptom("unlocked", "camera:rgb", not self._locks, found, remedy)
