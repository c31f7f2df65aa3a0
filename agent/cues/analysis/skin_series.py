"""The skin's light over one challenge, with whatever is not our own LEDs' taken away."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agent.cues.evidence import Evidence
from agent.perception.eye.sample import DarkSample, EyeSample, SkinLight
from agent.perception.eye.skin import HAIR, ZONES
from agent.perception.face.head import EYE_SPACING_MM
from drivers.arrays import Reals
from drivers.rig import NIR_LEDS, Led

_NIR = frozenset(NIR_LEDS)
_AXIS: frozenset[Led] = frozenset({"axis"})
_UNFILTERED: frozenset[Led] = frozenset({"axis", "blue", "white"})
_Row = tuple[float, SkinLight, frozenset[Led]]


@dataclass(frozen=True)
class Limits:
    min_frames: int = 25
    max_unseen_s: float = 0.5  # at the end; and from any lit frame to the nearest dark one
    min_light: float = 1e-4  # of full scale


LIMITS = Limits()


class OtherLight(NamedTuple):
    """What the dark frames show, as shares of our LEDs' light."""

    level: float  # on the skin
    amplitude: float  # of a waveform
    noise: float  # of that amplitude
    leak: float  # the part of that which straight lines between dark frames miss; up to 0.7


@dataclass(frozen=True, eq=False)
class SkinSeries:
    """A row for each frame that was wholly lit by one pair of LEDs, or wholly dark."""

    times_s: Reals
    lit: Reals  # (rows, patches), in linear units
    poses: Reals  # as in SkinLight
    pairs: Reals  # (rows, pairs): 1 under the pair that was lit
    dark_times_s: Reals
    dark: Reals

    @property
    def seen(self) -> NDArray[np.bool_]:
        """Which patches are in the picture."""
        return np.asarray(self.lit[0] > 0)

    @property
    def movement_mm(self) -> float:
        """R.m.s. of the head's quick movement, at about a heart's rates."""
        path = self.poses[:, 4:6].T
        before, after = (
            [np.interp(self.times_s + s, self.times_s, row) for row in path] for s in (-0.3, 0.3)
        )
        return float(np.std(path - np.add(before, after) / 2) * EYE_SPACING_MM / 1.5)

    def own_light(self) -> Reals:
        """The log of what our LEDs alone return: lit frames less the dark frames round them."""
        if not len(self.dark):
            return np.asarray(np.log(self.lit.clip(LIMITS.min_light)))
        between = [np.interp(self.times_s, self.dark_times_s, column) for column in self.dark.T]
        return np.asarray(np.log((self.lit - np.transpose(between)).clip(LIMITS.min_light)))

    def other_light(
        self, waveform: Reals, when_dark: Reals, sums: Sequence[Reals]
    ) -> tuple[OtherLight, ...]:
        """In each weighted sum of patches, given a waveform at the lit frames' times and at the
        dark ones'. Nothing without dark frames.
        """
        if not len(self.dark):
            return ()
        lit, dark = self.lit.mean(axis=0), self.dark.mean(axis=0)
        ours = (lit - dark).clip(LIMITS.min_light)
        level = float(dark[: HAIR.start].sum() / ours[: HAIR.start].sum())
        steps = np.diff(when_dark)
        power = steps @ steps + 1e-9
        changes = np.diff(self.dark / ours @ np.transpose(sums), axis=0)
        amplitudes = steps @ changes / power
        noises = np.std(changes - np.outer(steps, amplitudes), axis=0) / np.sqrt(power)
        left = waveform - np.interp(self.times_s, self.dark_times_s, when_dark)
        leak = float(left @ waveform / (waveform @ waveform + 1e-9))
        pairs = zip(amplitudes.tolist(), noises.tolist(), strict=True)
        return tuple(OtherLight(level, amplitude, noise, leak) for amplitude, noise in pairs)


def skin_series(evidence: Evidence) -> SkinSeries | None:
    """Under the latest template, which must reach up to the present."""
    last = next((sample for sample in reversed(evidence.eyes) if sample.skin), None)
    if last is None or last.skin is None or evidence.until_s - last.at_s > LIMITS.max_unseen_s:
        return None
    # Only a rig with the blue LED lacks the band-pass filter that hides the flash.
    in_band = _NIR | (_UNFILTERED if "blue" in evidence.rig.optional_leds else _AXIS)
    samples: list[EyeSample | DarkSample] = [*evidence.eyes, *evidence.dark]
    lit: list[_Row] = []
    dark: list[_Row] = []
    for sample in samples:
        if sample.skin and sample.skin.since_s == last.skin.since_s:
            leds = evidence.log.lit_during(sample.start_s, sample.at_s, in_band)
            if leds is not None and leds <= _NIR:
                row = (sample.start_s + sample.at_s) / 2, sample.skin, leds
                (lit if leds else dark).append(row)
    if len(lit) < LIMITS.min_frames:
        return None
    times_s, skins, lights = zip(*sorted(lit, key=lambda row: row[0]), strict=True)
    dark.sort(key=lambda row: row[0])
    dark_times_s = np.array([row[0] for row in dark])
    # Only a recording of the first release has no dark slots, and its verdict is never signed.
    if evidence.challenge.dark and not _covers(dark_times_s, np.array(times_s)):
        return None
    numbers = {leds: number for number, leds in enumerate(dict.fromkeys(lights))}
    series = SkinSeries(
        times_s=np.array(times_s),
        lit=np.array([skin.levels for skin in skins], float),
        poses=np.array([skin.pose for skin in skins]),
        pairs=np.eye(len(numbers))[[numbers[leds] for leds in lights]],
        dark_times_s=dark_times_s,
        dark=np.array([row[1].levels for row in dark], float),
    )
    cheeks, nose, _ = (series.seen[zone].any() for zone in ZONES)
    return series if cheeks and nose else None


def _covers(dark_times_s: Reals, times_s: Reals) -> bool:
    nearest_s = np.abs(times_s[:, None] - dark_times_s).min(axis=1, initial=np.inf)
    return bool(nearest_s.max() < LIMITS.max_unseen_s)
