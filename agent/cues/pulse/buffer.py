"""The last seconds of one face, as the change of each patch's colour from frame to frame.

In changes, a jolt or a step of exposure is one bad sample and not a new level, so no frame has to
be thrown away for it. Each frame also brings its own terms of the Fourier sums, at its own time:
uneven frame times need no resampling, and adding a frame costs the same however full the ring is.
"""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agent.cues.pulse.limits import LIMITS
from agent.perception.face.background import PARTS
from agent.perception.face.regions import CELLS, MOVEMENTS, SKIN
from agent.perception.face.sample import FaceSample
from drivers.arrays import Floats, Reals

WINDOW_S = 10.0
CAPACITY = 640  # frames; past 64 fps the window is shorter
HZ_STEP = 0.05
HZ = np.arange(10, 130) * HZ_STEP  # 0.5 to 6.45 Hz: every heart rate, and its second harmonic
HEART = (HZ > 0.69) & (HZ < 3.11)  # 42 to 186 beats a minute
_SKIN = slice(0, SKIN.stop * CELLS)
_EYES = slice(_SKIN.stop, _SKIN.stop + 2)
_ROOM = slice(_EYES.stop, _EYES.stop + PARTS)


class Patches(NamedTuple):
    changes: Floats  # (3, rows, patches)
    usable: NDArray[np.bool_]  # (rows, patches): in sight, and neither black nor burnt out


@dataclass(frozen=True, eq=False)
class Window:
    """A row for each pair of consecutive frames, the oldest first."""

    spans_s: Reals  # (rows, 2, 2): when the earlier and the later frame began and ended
    # Changes of the natural log of red, green and blue, so that all are relative.
    skin: Patches
    eyes: Patches
    room: Patches
    movements: (
        Reals  # (rows, MOVEMENTS): changes of pose and expression, in eye spacings or radians
    )
    steady: NDArray[np.bool_]  # (rows,): no light of ours switched meanwhile
    waves: NDArray[np.complex64]  # (rows, HZ): exp(-2 pi i f t)
    saturation: float  # the largest difference between two colours of a patch of skin, in levels

    @property
    def times_s(self) -> Reals:
        return np.asarray(self.spans_s.mean(axis=(1, 2)))

    @property
    def steps_s(self) -> Reals:
        return np.asarray(self.spans_s[:, 1, 1] - self.spans_s[:, 0, 1])

    @property
    def seconds(self) -> float:
        return float(self.steps_s.sum())

    @property
    def fps(self) -> float:
        return len(self.spans_s) / (self.seconds or math.inf)

    def without_edge(self, at_s: float) -> "Window":
        """Leave out the change across a moment at which a light switched."""
        return replace(self, steady=self.steady & ~_across(self.spans_s, at_s, at_s))


class PulseBuffer:
    def __init__(self) -> None:
        self._spans_s = np.zeros((CAPACITY, 2, 2))
        self._colours = np.zeros((3, CAPACITY, _ROOM.stop), np.float32)
        self._movements = np.zeros((CAPACITY, MOVEMENTS))
        self._usable = np.zeros((CAPACITY, _ROOM.stop), bool)
        self._waves = np.zeros((CAPACITY, len(HZ)), np.complex64)
        self._first = self._next = 0
        self._last: FaceSample | None = None
        self._lit = False
        self._edges_s: list[tuple[float, float]] = []  # between which times a light switched

    @property
    def frames(self) -> int:
        """How many changes have ever been added."""
        return self._next

    def add(self, sample: FaceSample, *, lit: bool = False) -> None:
        """`lit`: a visible light of ours may have touched this frame."""
        before, was_lit = self._last, self._lit
        self._last, self._lit = sample, lit
        if before is None:
            return
        if lit != was_lit:
            edge_s = (before.at_s, sample.at_s) if lit else (before.start_s, sample.start_s)
            recent = [edge for edge in self._edges_s if edge[1] > sample.at_s - WINDOW_S]
            self._edges_s = [*recent, edge_s]
        while self._first < self._next and (
            self._spans_s[self._first % CAPACITY, 0, 1] < sample.at_s - WINDOW_S
            or self._next - self._first == CAPACITY
        ):
            self._first += 1
        slot = self._next % CAPACITY
        self._next += 1
        self._spans_s[slot] = (before.start_s, before.at_s), (sample.start_s, sample.at_s)
        levels = _levels(sample)
        self._colours[:, slot] = np.log((levels + 1) / (_levels(before) + 1))
        self._movements[slot] = sample.pose - before.pose
        self._movements[slot, :2] /= sample.head.spacing_px
        low, high = LIMITS.usable_levels
        self._usable[slot] = (levels[1] > low) & (levels.max(axis=0) < high)
        self._usable[slot, _ROOM] = sample.clear
        self._waves[slot] = np.exp(-2j * np.pi * HZ * self._spans_s[slot].mean())

    def window(self) -> Window:
        slots = np.arange(self._first, self._next) % CAPACITY
        spans_s, steady = self._spans_s[slots], np.ones(len(slots), bool)
        for edge_s in self._edges_s:
            steady &= ~_across(spans_s, *edge_s)
        skin, eyes, room = (
            Patches(self._colours[:, :, part].take(slots, axis=1), self._usable[slots, part])
            for part in (_SKIN, _EYES, _ROOM)
        )
        return Window(
            spans_s=spans_s,
            skin=skin,
            eyes=eyes,
            room=room,
            movements=self._movements[slots],
            steady=steady,
            waves=self._waves[slots],
            saturation=float(np.ptp(self._last.colours[SKIN], axis=1).max()) if self._last else 0.0,
        )


def _levels(sample: FaceSample) -> Floats:
    return np.vstack([sample.cells.reshape(-1, 3), sample.colours[SKIN.stop :]]).T


def _across(spans_s: Reals, from_s: float, to_s: float) -> NDArray[np.bool_]:
    began_s, ended_s = spans_s[:, 0, 0], spans_s[:, 1, 1]
    guard_s = LIMITS.edge_guard_s
    return np.asarray((began_s < to_s + guard_s) & (ended_s > from_s - guard_s))
