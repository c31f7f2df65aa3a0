"""How much of one waveform the skin's light holds, beyond what movement and the LEDs can mimic.

    log(lit - dark) - 2 log(size) = a waveform + pose + clothes + a slow level for each pair of LEDs

The nuisances are fitted by weighted ridge regression. The noise of `a` is measured, not modelled:
it is what the same fit finds at the rates nearby. Those rates know nothing of a head or a chest
that rocks in step with the waveform, so what regression may have left of that is added.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agent.cues.analysis import nuisances
from agent.cues.analysis.ridge import Ridge
from agent.cues.analysis.skin_series import OtherLight, SkinSeries
from agent.perception.eye.skin import ZONES
from drivers.arrays import Reals


@dataclass(frozen=True)
class Limits:
    min_noise: float = 0.00005  # a heartbeat's nod and the alignment's bias do not average out
    first_ridge: float = 0.0015  # of the light, until the frames' own noise has been measured
    ridge: float = 2.0  # times that noise, since part of it is slow
    frame_noise_s: float = 0.15  # over which a frame's noise is measured
    frame_noise_floor: float = 1 / 3  # the median's part in each frame's variance
    size_exponent: float = 1.9  # the inverse square, for LEDs that stand a little to the side
    neighbourhood_hz: float = 0.8  # rates this near the pulse's tell what chance gives
    rocking_sigmas: float = 2.5  # movement beyond this is in step with the waveform
    left_of_clothes: float = 0.75  # their signal need not be the LEDs', so little of it is trusted


LIMITS = Limits()
_NOISE_STEP_HZ = 0.1
_NOISE_HZ = np.arange(0.6, 4.0, _NOISE_STEP_HZ)


class Match(NamedTuple):
    amplitude: float  # r.m.s. share of the light; negative if the waveform is upside down
    noise: float
    freedom: float  # about how many independent values that noise was measured from

    @property
    def sigmas(self) -> float:
        """As rare by chance as a normal value of this size. Noise from few values may be off."""
        ratio = self.amplitude / self.noise
        return math.copysign(math.sqrt(self.freedom * math.log1p(ratio**2 / self.freedom)), ratio)


@dataclass(frozen=True, eq=False)
class InfraredFit:
    face: Match
    zones: tuple[Match, ...]  # the cheeks, the nose and, if it is in the picture, the forehead
    # On the skin, and on the skin less its references: a lamp on those would be fitted into it.
    other_light: tuple[OtherLight, ...]
    waveform: Reals  # at the series' times
    cleaned: Reals  # the skin's light, less the nuisances


class MatchedFilter:
    def __init__(self, series: SkinSeries) -> None:
        self.series = series
        size, seen = series.poses[:, :2].mean(axis=1, keepdims=True), series.seen
        levels = (series.own_light() - LIMITS.size_exponent * size) * seen
        levels -= levels.mean(axis=0)
        zones = _zones(seen)
        targets, patches = levels @ zones, nuisances.reference_patches(zones[:, 1:])
        skin, leds = targets[:, 0], nuisances.of_leds(series)
        columns = np.hstack([leds, nuisances.of_movement(series), levels @ patches])
        clothes = nuisances.reference_clothes(levels, skin, Ridge(columns, LIMITS.first_ridge))
        ripple = levels @ clothes
        columns = np.column_stack([columns, ripple])
        self._face, self._references = zones[:, 0], np.column_stack([patches, clothes])
        first = Ridge(columns, LIMITS.first_ridge)
        by_clothes = LIMITS.left_of_clothes * first.effects(skin)[-1] * ripple
        rocking = np.column_stack([nuisances.left_of_rocking(series), by_clothes])
        noise = _frame_noise(series.times_s, first.rest(skin))
        sines = np.exp(2j * np.pi * np.outer(series.times_s, _NOISE_HZ)).view(np.float64)
        self._skin = _Projection(targets, columns, sines, noise)
        self._rocking = _Projection(rocking, leds, sines, noise)

    def fit(self, waveform_at: Callable[[Reals], Reals], hz: float) -> InfraredFit:
        """`waveform_at` gives a level of unit variance at any times, and `hz` is its rate."""
        times_s = self.series.times_s
        both = waveform_at(np.append(times_s, self.series.dark_times_s))
        waveform, when_dark = np.split(both, [len(times_s)])
        gap_hz, seconds = np.abs(_NOISE_HZ - hz).repeat(2), float(np.ptp(times_s))
        nearby = np.exp(-0.5 * (gap_hz / LIMITS.neighbourhood_hz) ** 2) * (gap_hz > 1 / seconds)
        nearby /= nearby.sum()
        rocking, by_chance = self._rocking.match(waveform, nearby)
        in_step = (rocking**2 - LIMITS.rocking_sigmas**2 * by_chance).clip(0).sum()
        amplitudes, variances = self._skin.match(waveform, nearby)
        noises = np.sqrt(variances + in_step + LIMITS.min_noise**2)
        freedom = float(_NOISE_STEP_HZ * seconds / (nearby @ nearby))
        face, *zones = map(partial(Match, freedom=freedom), amplitudes.tolist(), noises.tolist())
        cleaned, effects = self._skin.cleaned(face.amplitude * waveform)
        as_fitted = self._face - self._references @ effects[-self._references.shape[1] :]
        other_light = self.series.other_light(waveform, when_dark, (self._face, as_fitted))
        return InfraredFit(face, tuple(zones), other_light, waveform, cleaned)


class _Projection:
    """Some series less their nuisances. Each frame is weighted by its own noise."""

    def __init__(self, series: Reals, columns: Reals, sines: Reals, noise: Reals) -> None:
        usual = float(np.median(noise))
        self._weights = weights = usual / noise
        self._series = weights[:, None] * series
        self._ridge = Ridge(weights[:, None] * columns, LIMITS.ridge * usual)
        sines = weights[:, None] * sines
        free = self._ridge.rest(sines)
        self._sines = free / np.sqrt((free * sines).sum(axis=0).clip(1e-9))

    def match(self, waveform: Reals, nearby: Reals) -> tuple[Reals, Reals]:
        """The waveform's amplitude in each series, and its variance by the `nearby` rates."""
        weighted = self._weights * waveform
        free = self._ridge.rest(weighted)
        strength = max(float(free @ weighted), 1e-9)
        amplitudes = free @ self._series / strength
        chance = (self._sines.T @ (self._series - np.outer(weighted, amplitudes))) ** 2
        return amplitudes, nearby @ chance / strength

    def cleaned(self, pulse: Reals) -> tuple[Reals, Reals]:
        """The first series, given the pulse that it holds, and each nuisance's effect on it."""
        others = self._series[:, 0] - self._weights * pulse
        return pulse + self._ridge.rest(others) / self._weights, self._ridge.effects(others)


def _zones(seen: NDArray[np.bool_]) -> Reals:
    """Columns of weights that average the whole face's patches, and then each visible zone's."""
    numbers = np.arange(len(seen))
    zones = [seen & np.isin(numbers, numbers[zone]) for zone in ZONES if seen[zone].any()]
    members = np.column_stack([np.any(zones, axis=0), *zones])
    return np.asarray(members / members.sum(axis=0))


def _frame_noise(times_s: Reals, rest: Reals) -> Reals:
    """From the steps between frames, in which a pulse hardly shows and a jolt does."""
    near = np.exp(-0.5 * ((times_s[:, None] - times_s[1:]) / LIMITS.frame_noise_s) ** 2)
    variance = near @ (np.diff(rest) ** 2 / 2) / near.sum(axis=1)
    variance += LIMITS.frame_noise_floor * (np.median(variance) - variance)
    return np.asarray(np.sqrt(variance + 1e-10))
