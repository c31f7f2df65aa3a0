"""A living body over time: heartbeat, sway, blinks, gaze and pupils."""

import math
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from drivers.rig import Point
from drivers.sim.chance import CYCLE_S, Rng, Wander, log_uniform

Flashes = Iterable[tuple[float, float]]  # on, off

_NECK_MM = 85.0  # the head turns about an axis this far behind the eyes


@dataclass(frozen=True, slots=True)
class Pose:
    """Where the point between the eyes is, from the eye camera's lens. Angles are in radians."""

    x_mm: float
    y_mm: float
    distance_mm: float
    roll: float = 0.0
    yaw: float = 0.0  # the nose towards the picture's right
    pitch: float = 0.0  # the nose down
    smile: float = 0.0
    lids: float = 1.0  # 1 open, 0 shut


class Motion(Protocol):
    def pose(self, at_s: float, flashes: Flashes) -> Pose: ...


class Heart:
    """Blood volume in the skin: a fast rise, a slow fall with a notch, and slow waves beneath."""

    def __init__(self, rng: Rng) -> None:
        self._hz = (rng.uniform(45, 180) if rng.random() < 0.4 else rng.uniform(55, 100)) / 60
        self._first_beat = rng.random()
        # Breathing speeds and slows the heart by 2-6%, less when it beats fast.
        self._breath_hz = rng.uniform(0.18, 0.33)
        swing_hz = rng.uniform(0.02, 0.06) * min(self._hz, 1 / self._hz)
        self._swing_beats = swing_hz / (2 * math.pi * self._breath_hz)
        self._slow = Wander(rng, 3, 0.03, 0.12, order=3)
        self._overtones = rng.uniform(0.2, 0.45), rng.uniform(0.05, 0.18)

    def beats(self, at_s: float) -> float:
        breath = self._swing_beats * math.sin(2 * math.pi * self._breath_hz * at_s)
        return self._first_beat + self._hz * at_s + breath + 0.05 * float(self._slow(at_s)[0])

    def bpm(self, start_s: float, end_s: float) -> float:
        return 60 * (self.beats(end_s) - self.beats(start_s)) / (end_s - start_s)

    def volume(self, at_s: float) -> float:
        """The beat has about unit variance."""
        angle = 2 * math.pi * self.beats(at_s)
        second, third = self._overtones
        beat = math.sin(angle) + second * math.sin(2 * angle) + third * math.sin(3 * angle - 0.4)
        _, strength, vessels = self._slow(at_s).tolist()
        return float(1.33 * beat * (1 + 0.15 * strength) + 0.8 * vessels)

    def nod(self, at_s: float) -> float:
        """The recoil of the head as blood is thrown into it."""
        angle = 2 * math.pi * self.beats(at_s)
        return math.sin(angle + 0.9) + 0.6 * math.sin(2 * angle + 0.3)


class Sway:
    """Someone standing at the door, or holding something up to it."""

    def __init__(self, rng: Rng, rest: Pose, heart: Heart, *, held: bool, shaken: bool) -> None:
        self._heart, self._rng = heart, rng
        self._rest = np.array([rest.x_mm, rest.y_mm, rest.distance_mm, rest.roll, 0.0, 0.0])
        restless = log_uniform(rng, 0.4, 1.6)
        self._slow = Wander(rng, 6, 0.02, rng.uniform(0.12, 0.3))
        self._slow_size = restless * np.array([2.2, 1.3, 3.0, 0.008, 0.017, 0.014])
        self._tremor = Wander(rng, 6, 1.0, 6.0)
        tremor_mm = log_uniform(rng, 0.02, 0.07) * (3 if held else 1)
        self._tremor_size = tremor_mm * np.array([1, 1, 1, 0.005, 0.006, 0.006])
        self._nod = rng.uniform(0.02, 0.1) * np.array([0.1, 0.6, 0.3, 0, 0, 0.006])
        self._rock_hz = rng.uniform(0.8, 2.2)
        rock = log_uniform(rng, 0.4, 2.5) * rng.normal(size=6) * [1, 1, 1, 0.004, 0.008, 0.008]
        self._rock = rock * shaken
        gaps_s = 0.4 + rng.gamma(2, log_uniform(rng, 1.1, 3.5), 80)
        self._blinks_s = (np.cumsum(gaps_s) - rng.uniform(0, 8)).tolist()
        self._blink_s = rng.uniform(0.18, 0.36)
        self._startle_s = rng.uniform(0.08, 0.2) if rng.random() < 0.08 else math.inf
        self._asked = {"blink": math.inf, "smile": math.inf}

    def prompt(self, word: str, at_s: float) -> None:
        if word in self._asked:
            self._asked[word] = at_s + self._rng.uniform(0.3, 0.7)

    def pose(self, at_s: float, flashes: Flashes) -> Pose:
        values = self._rest + self._slow_size * self._slow(at_s)
        values += self._tremor_size * self._tremor(at_s) + self._nod * self._heart.nod(at_s)
        values += self._rock * math.sin(2 * math.pi * self._rock_hz * at_s)
        x, y, distance, roll, yaw, pitch = values.tolist()
        smiled_s = at_s - self._asked["smile"]
        smile = _ease(smiled_s / 0.35) * _ease((2.0 - smiled_s) / 0.5)
        x, y = x + _NECK_MM * yaw, y + _NECK_MM * pitch
        return Pose(x, y, distance, roll, yaw, pitch, smile, self._lids(at_s, flashes))

    def _lids(self, at_s: float, flashes: Flashes) -> float:
        cycle_s = at_s % CYCLE_S
        ages_s = [cycle_s - self._blinks_s[bisect_right(self._blinks_s, cycle_s) - 1]]
        ages_s += [at_s - on_s - self._startle_s for on_s, _ in flashes]
        ages = [age_s / self._blink_s for age_s in ages_s] + [(at_s - self._asked["blink"]) / 0.45]
        # A lid falls twice as fast as it rises.
        return 1 - max(_ease(age / 0.28) * _ease((1 - age) / 0.58) for age in ages)


class Gaze:
    """Fixations near the lens, joined by saccades, with drift between them."""

    def __init__(self, rng: Rng) -> None:
        self._times_s = np.cumsum(0.15 + rng.exponential(0.65, 260)).tolist()
        sizes = np.where(rng.random((260, 1)) < 0.25, 0.045, 0.008)
        self._targets = (rng.normal(0, 0.03, 2) + sizes * rng.normal(size=(260, 2))).tolist()
        self._drift = Wander(rng, 2, 0.2, 1.5)

    def __call__(self, at_s: float) -> Point:
        """Radians right and down from the eye camera's lens."""
        cycle_s = at_s % CYCLE_S
        index = bisect_right(self._times_s, cycle_s) - 1
        done = _ease((cycle_s - self._times_s[index]) / 0.035)
        (x0, y0), (x1, y1) = self._targets[index - 1], self._targets[index]
        drift_x, drift_y = (0.0015 * self._drift(at_s)).tolist()
        return x0 + done * (x1 - x0) + drift_x, y0 + done * (y1 - y0) + drift_y


class Pupil:
    """Its unrest, and its answer to a flash, which is weaker in a brighter room."""

    def __init__(self, rng: Rng, lux: float) -> None:
        brightness = float(np.interp(math.log(lux), (math.log(40), math.log(600)), (0, 1)))
        self.rest_mm = (5.6 - 2.0 * brightness) * rng.uniform(0.8, 1.2)
        dark_room = rng.uniform(0.24, 0.36)  # of the diameter
        kept = float(np.clip(1 - 0.67 * brightness + rng.normal(0, 0.1), 1 / 3, 1))
        self._amplitude_mm = self.rest_mm * dark_room * kept
        self._latency_s = rng.uniform(0.2, 0.29)
        self._closing_s, self._opening_s = rng.uniform(0.22, 0.4), rng.uniform(0.9, 1.8)
        self._hippus = Wander(rng, 1, 0.05, 0.35)
        self._hippus_mm = self.rest_mm * rng.uniform(0.008, 0.03)

    def diameter_mm(self, at_s: float, flashes: Flashes) -> float:
        squeeze = 0.0
        for on_s, off_s in flashes:
            age_s = at_s - on_s - self._latency_s
            if age_s > 0:
                driven_s = min(age_s, max(off_s - on_s, 0.4) + 0.2)
                # The muscle takes a moment to reach its full speed.
                closed = 1 - math.exp(-(driven_s**2) / (driven_s + 0.05) / self._closing_s)
                squeeze += closed * math.exp((driven_s - age_s) / self._opening_s)
        unrest_mm = self._hippus_mm * float(self._hippus(at_s)[0])
        return self.rest_mm + unrest_mm - self._amplitude_mm * min(squeeze, 1.0)


def _ease(progress: float) -> float:
    part = min(1.0, max(0.0, progress))
    return part * part * (3 - 2 * part)
