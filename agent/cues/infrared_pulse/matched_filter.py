"""How much of one waveform the skin's light holds, beyond what movement and the LEDs can mimic.

    log(lit - dark) - 2 log(size) = a waveform + nuisances + references + noise

The references are the hair, the clothes and the patches' differences, which show movement and the
LEDs' ripple but little pulse. The model of all that is fitted without the waveform, so `a` over its
error is a score test, and is about normal where there is no pulse. The model knows nothing of a
head or a chest that rocks in step with the waveform, so what it may have left of that is added.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from agent.cues.infrared_pulse import nuisances
from agent.cues.infrared_pulse.mixed_model import MixedModel
from agent.cues.infrared_pulse.series import SkinSeries
from agent.perception.eye.skin import CLOTHES, HAIR
from drivers.arrays import Reals


@dataclass(frozen=True)
class Limits:
    min_noise: float = 0.00003  # a heartbeat's nod and the alignment's bias do not average out
    first_noise: float = 0.001  # of a frame's light, until it has been measured
    frame_noise_s: float = 0.15  # over which a frame's noise is measured
    frame_noise_floor: float = 0.5  # the median's part in each frame's variance
    size_exponent: float = 1.9  # the inverse square, for LEDs that stand a little to the side
    # The change of the skin's light to expect from a unit of each reference.
    unequal: float = 0.1  # a patch against the whole face
    hair: float = 0.08
    clothes: float = 0.3
    # Of the skin's light. A darker cell shows little of our LEDs, and much of all other light.
    min_clothes_light: float = 0.1
    rocking_sigmas: float = 2.5  # movement beyond this is in step with the waveform
    about_white: float = 2.5  # over the ripple's own variance; more is the clothes' movement
    left_of_clothes: float = 0.75  # their signal need not be the LEDs', so little of it is trusted
    # A window holds few cycles of slow noise, so the model knows its strength less well. Below
    # this rate the error grows by this power, so that a slow lamp has no better chance.
    slow_hz: float = 1.5
    slow_exponent: float = 0.3


LIMITS = Limits()
_OTHER_RATES = np.array([0.6, 0.7, 0.8, 1.25, 1.4, 1.6])  # over the waveform's own

Wave = Callable[[Reals], Reals]  # a level of unit variance at any times


class Match(NamedTuple):
    amplitude: float  # r.m.s. share of our light; negative if the waveform is upside down
    noise: float

    @property
    def sigmas(self) -> float:
        return self.amplitude / self.noise


@dataclass(frozen=True, eq=False)
class InfraredFit:
    face: Match  # in our own light
    dark: Match  # the same in the dark frames
    patches: Reals  # each patch's amplitude, with no references
    patch_noises: Reals  # (patches, rates): what those patches show at other rates


class MatchedFilter:
    def __init__(self, series: SkinSeries) -> None:
        self.series, seen = series, series.seen
        size = series.poses[:, :2].mean(axis=1, keepdims=True)
        levels = (series.own_light - LIMITS.size_exponent * size) * seen
        levels -= levels.mean(axis=0)
        each, skin = np.eye(len(seen)), seen & (np.arange(len(seen)) < HAIR.start)
        face = skin / skin.sum()
        light, moves = nuisances.of_light(series), nuisances.of_movement(series)
        self._steady = _fixed(light, levels @ face)
        self._plain = _fixed(light + moves, levels @ face)
        sums = [
            LIMITS.unequal * (each[:, skin] - face[:, None]),
            LIMITS.hair * each[:, HAIR],
            LIMITS.clothes * _clothes(series, levels, levels @ face, self._plain)[:, None],
        ]
        self._levels, self._face, self._references = levels, face, np.hstack(sums)
        self._ripple = levels @ sums[-1][:, 0]
        groups = [*(levels @ columns for columns in sums), *light, *moves]
        noise = _frame_noise(series.times_s, _fixed(groups, levels @ face).rest(levels @ face))
        self._weights = weights = np.median(noise) / noise
        self._skin = weights * (levels @ face)
        self._model = _learnt(series.times_s, groups, weights, self._skin, float(np.median(noise)))
        self._of_references = self._effects(self._skin)

    def fit(self, wave: Wave, hz: float) -> InfraredFit:
        series, weights = self.series, self._weights
        waveform, when_dark = wave(series.times_s), wave(series.dark_times_s)
        matched, error = self._model.filter_for(weights * waveform)
        in_dark, dark_error = self._dark[1].filter_for(when_dark)
        dark = Match(float(in_dark @ self._dark[0]), dark_error)
        # Straight lines between the dark frames miss a part of any lamp's light.
        missed = waveform - series.between_dark(when_dark[:, None])[:, 0]
        leak = float(self._without_references.filter_for(weights * waveform)[0] * weights @ missed)
        others = np.exp(2j * np.pi * np.outer(series.times_s, hz * _OTHER_RATES)).view(float)
        waves = np.column_stack([waveform, math.sqrt(2) * others]) * weights[:, None] ** 2
        waves /= waves[:, 0] @ waveform
        rocking = waves.T @ self._rocking
        by_chance = (rocking[1:] ** 2).mean(axis=0)
        white = self._white_of_clothes * waves[:, 0] @ waves[:, 0]
        by_chance[-1] = white if by_chance[-1] < LIMITS.about_white * white else by_chance[-1]
        in_step = rocking[0] ** 2 - LIMITS.rocking_sigmas**2 * by_chance
        noise = math.hypot(error, leak * dark.noise, LIMITS.min_noise, in_step.clip(0).sum() ** 0.5)
        noise *= max(1, LIMITS.slow_hz / hz) ** LIMITS.slow_exponent
        # A lamp comes in by the references too, as far as they count beside the waveform.
        seen = float(matched @ self._skin)
        summed = self._sum_for(self._effects(self._skin - seen * weights * waveform))
        face = Match(seen - leak * float(in_dark @ self._other_light @ summed), noise)
        patches = self._patches.T @ waves
        return InfraredFit(face, dark, patches[:, 0], patches[:, 1:])

    def since(self, wave: Wave, whole: Match, from_s: float) -> Match:
        """The amplitude after a moment, whatever it was before. It takes over the corrections that
        `whole`, the fit of all frames, has had for lamps and rocking.
        """
        waveform = self._weights * wave(self.series.times_s)
        after = waveform * (self.series.times_s >= from_s)
        of_all, whole_error = self._model.filter_for(waveform)
        of_before, _ = self._model.filter_for(waveform - after)
        matched, error = self._model.filter_for(after - (of_before @ after) * (waveform - after))
        correction = whole.amplitude - of_all @ self._skin
        return Match(float(matched @ self._skin + correction), error * whole.noise / whole_error)

    def cleaned(self) -> Reals:
        """The skin's light less the nuisances that have a name, for a chart."""
        return self._plain.rest(self._levels @ self._sum_for(self._of_references))

    def _sum_for(self, effects: Reals) -> Reals:
        """Each patch's weight, in the face less these effects of the references."""
        return np.asarray(self._face - self._references @ effects)

    def _effects(self, skin: Reals) -> Reals:
        return self._model.effects(skin)[: self._references.shape[1]]

    @cached_property
    def ripple(self) -> float:
        """R.m.s. of the change from frame to frame that skin and clothes share, less movement's.

        Moving clothes can share more with the skin than the skin has.
        """
        levels = np.column_stack([self._levels @ self._face, self._ripple / LIMITS.clothes])
        skin, clothes = np.diff(self._plain.rest(levels), 2, axis=0).T
        return math.sqrt(np.clip(skin @ clothes, 0, skin @ skin) / len(skin) / 6)

    @cached_property
    def _without_references(self) -> MixedModel:
        """A reference that holds a lamp would mimic it, and hide how much of it gets through."""
        return self._model.given_first(self._references.shape[1])

    @cached_property
    def _other_light(self) -> Reals:
        other = self.series.other_light
        return np.asarray(other - other.mean(axis=0))

    @cached_property
    def _dark(self) -> tuple[Reals, MixedModel]:
        """A lamp on the hair or the clothes would be fitted into the skin, so they count too."""
        times_s = self.series.dark_times_s
        shown = self._other_light @ self._sum_for(self._of_references)
        steps = _fixed(nuisances.of_other_light(times_s), shown).rest(shown)
        guess = float(np.diff(steps).std()) / 2 + 1e-6
        groups, weights = nuisances.of_other_light(times_s), np.ones(len(times_s))
        return shown, _learnt(times_s, groups, weights, shown, guess, guess / LIMITS.first_noise)

    @cached_property
    def _rocking(self) -> Reals:
        by_clothes = LIMITS.left_of_clothes * self._of_references[-1] * self._ripple
        return self._steady.rest(
            np.column_stack([nuisances.left_of_rocking(self.series), by_clothes])
        )

    @cached_property
    def _white_of_clothes(self) -> float:
        """The variance of their ripple, which its steps tell better than a few rates do."""
        return float(np.diff(self._rocking[:, -1]).var() / 2)

    @cached_property
    def _patches(self) -> Reals:
        return self._plain.rest(self._levels[:, : HAIR.start])


def _fixed(groups: Sequence[Reals], series: Reals) -> MixedModel:
    columns = np.hstack(groups)
    return MixedModel(
        columns, np.ones((1, columns.shape[1])), series, LIMITS.first_noise, learn=False
    )


def _learnt(
    times_s: Reals,
    groups: Sequence[Reals],
    weights: Reals,
    series: Reals,
    noise: float,
    unnamed_scale: float = 1.0,
) -> MixedModel:
    """The rows' weights also scale the unnamed noise, so its cosines are left as they are."""
    waves, spectra = nuisances.unnamed(times_s)
    members = np.eye(len(groups)).repeat([group.shape[1] for group in groups], axis=1)
    variances = np.zeros(np.add(members.shape, spectra.shape))
    variances[: len(members), : members.shape[1]] = members
    variances[len(members) :, members.shape[1] :] = spectra * unnamed_scale**2
    columns = np.hstack([weights[:, None] * np.hstack(groups), waves])
    return MixedModel(columns, variances, series, noise)


def _clothes(series: SkinSeries, levels: Reals, skin: Reals, others: MixedModel) -> Reals:
    """Weights of the cells that follow the skin's ripple best. A moving edge follows it badly."""
    weights = np.zeros(levels.shape[1])
    weights[CLOTHES] = (others.rest(levels[:, CLOTHES] - skin[:, None]).var(axis=0) + 1e-12) ** -2
    weights[series.ours < LIMITS.min_clothes_light * series.ours[: HAIR.start].mean()] = 0
    return np.asarray(weights / max(weights.sum(), 1e-12))


def _frame_noise(times_s: Reals, rest: Reals) -> Reals:
    """From the steps between frames, in which a pulse hardly shows and a jolt does."""
    knots_s = np.linspace(times_s[0], times_s[-1], 2 + int(np.ptp(times_s) / LIMITS.frame_noise_s))
    near = np.exp(-0.5 * ((knots_s[:, None] - times_s[1:]) / LIMITS.frame_noise_s) ** 2)
    at_knots = near @ (np.diff(rest) ** 2 / 2) / (near.sum(axis=1) + 1e-9)
    variance = np.interp(times_s, knots_s, at_knots)
    variance += LIMITS.frame_noise_floor * (np.median(variance) - variance)
    return np.asarray(np.sqrt(variance + 1e-10))
