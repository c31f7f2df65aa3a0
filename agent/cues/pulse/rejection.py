"""Rejection rules: the ways in which a clear spectral peak on a face can be other than its pulse.

A noisy witness is never held against a person.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from agent.causes import Cause
from agent.cues.pulse.cfrppg import Correspondence, Spread
from agent.cues.pulse.limits import LIMITS
from agent.cues.pulse.peak import Peak, power_of
from agent.cues.pulse.spectra import (
    EYES,
    FACE,
    HEART,
    HZ,
    MOVES,
    ROOM,
    SEEN,
    SHADING,
    TINT,
    Spectra,
)
from agent.cues.pulse.waveform import since
from agent.cues.pulse.zones import BARE, IN_ZONE, ZONES
from agent.cues.rules import Refusal

_APART_HZ = np.abs(HZ[:, None] - HZ[HEART])
_AROUND = (_APART_HZ > 0.25) & (_APART_HZ < 1) & (HZ[:, None] > 0.3)  # each of the heart's rates
_MEAN_AROUND = _AROUND / _AROUND.sum(axis=0)


class _Share(NamedTuple):
    """How much of the face's signal something else shows, in the same phase: 1 is all of it."""

    value: float
    noise: float

    def surely_over(self, limit: float) -> bool:
        return abs(self.value) > max(limit, LIMITS.sigmas * self.noise)


def rejections(found: Correspondence, challenged_s: float | None) -> Iterator[Refusal]:
    """Signs of a fake come before mere doubts. The pulse must go on after `challenged_s`."""
    spectra, peak = found.spectra, found.peak
    yield from _movement(spectra, peak)
    yield from _light(spectra, peak)
    yield from _spread(found)
    if challenged_s is not None:
        yield from _lasting(spectra, peak, challenged_s)
    if (beats := peak.hz * spectra.span_s) < LIMITS.min_beats:
        why = "too few beats were seen to tell a pulse from drift"
        yield Refusal("few beats", Cause.WEAK_PULSE, why, math.floor(beats), LIMITS.min_beats)


def restlessness(spectra: Spectra) -> Refusal | None:
    """Of the last seconds, by the movement from each block to the next, which jitter leaves out."""
    recent = (block.changes for block in spectra.blocks[-16:])
    speeds = np.median([abs(one.movements.sum(axis=0)) / one.steps_s.sum() for one in recent], 0)
    if (speed := float(np.linalg.norm(speeds))) <= LIMITS.restless_speed:
        return None
    why = "no pulse stands clear of the noise that movement makes"
    return Refusal("restless", Cause.MOTION, why, speed, LIMITS.restless_speed)


def pulsing_room(spectra: Spectra) -> Refusal | None:
    """One sharp rhythm in the background and on the face as it was seen, before any regression."""
    power = power_of(spectra.of[[ROOM, SEEN]])
    snrs = power[:, HEART] / (power @ _MEAN_AROUND + 1e-18)
    if (snr := float(snrs.min(axis=0).max())) <= LIMITS.lamp_snr:
        return None
    why = "the face and the background change together at a heart's rate, as under a lamp"
    return Refusal("room", Cause.PULSING_LAMP, why, snr, LIMITS.lamp_snr)


def _movement(spectra: Spectra, peak: Peak) -> Iterator[Refusal]:
    """Rising or stepping is strong at every slow rate, so a rhythm must top those beside it too."""
    power = power_of(spectra.of[MOVES])
    beyond_hz = np.abs(HZ - peak.hz) - peak.width_hz
    beside = (beyond_hz > 0) & (beyond_hz < LIMITS.beside_hz) & (HZ > 0)
    usual = np.maximum(power @ peak.nearby, power @ beside / max(beside.sum(), 1))
    at_rate = power[:, peak.bin]
    rocking = at_rate[at_rate > LIMITS.movement_snr * usual].sum()
    if (size := rocking**0.5 / (abs(spectra.of[FACE, peak.bin]) + 1e-18)) > LIMITS.max_movement:
        why = "the head moves at the same rate as its colour changes, and far more"
        yield Refusal("rocking", Cause.ROCKING, why, float(size), LIMITS.max_movement)


def _light(spectra: Spectra, peak: Peak) -> Iterator[Refusal]:
    witnesses = spectra.of[: MOVES.start]
    own = witnesses[FACE, peak.bin] + 1e-18
    values = (witnesses[:, peak.bin] / own).real
    noises = np.sqrt(power_of(witnesses) @ peak.nearby / 2) / abs(own)
    # Regression takes out much of a lamp, and a little of a pulse.
    seen = max(1.0, values[SEEN] - noises[SEEN])
    shading, tint, eyes, room = (
        _Share(float(values[row] / seen), float(noises[row] / seen))
        for row in (SHADING, TINT, EYES, ROOM)
    )

    def lamp(rule: str, found: str, value: float, limit: float) -> Refusal:
        if restlessness(spectra) and not pulsing_room(spectra):  # moving changes the light too
            return Refusal(rule, Cause.MOTION, f"{found}, and the face moves", abs(value), limit)
        return Refusal(rule, Cause.PULSING_LAMP, f"{found}, as under a lamp", abs(value), limit)

    if (times := peak.amplitude * seen / LIMITS.max_amplitude) > 1:
        yield lamp("too strong", "the signal is too strong for blood", float(times), 1)
    most_shading = LIMITS.max_shading if shading.value > 0 else LIMITS.max_off_colour
    for off, limit in ((shading, most_shading), (tint, LIMITS.max_off_colour)):
        if off.surely_over(limit):
            yield lamp("colour", "the signal is not blood's colour", off.value, limit)
    if room.surely_over(LIMITS.max_in_room):
        yield lamp("room", "the background shows the signal too", room.value, LIMITS.max_in_room)
    if eyes.value > 0 and eyes.surely_over(LIMITS.max_in_eyes):
        yield lamp("eyes", "the eyes show the signal too", eyes.value, LIMITS.max_in_eyes)


def _spread(found: Correspondence) -> Iterator[Refusal]:
    if (worst := min(found.spreads, key=lambda spread: spread.margin)).margin >= 1:
        return
    if worst.ratio + worst.error < LIMITS.sure_spread:
        covered = _is_cloth(found, worst, "left_cheek", "nose", "right_cheek")
        cause = Cause.FACE_COVERED if covered else Cause.PARTIAL_PULSE
        why = f"the pulse shows only on {worst.bare}"
    else:  # without the forehead, little skin is left to show that the pulse goes beyond a mask's
        cause = Cause.FACE_COVERED if _is_cloth(found, worst, "forehead") else Cause.WEAK_PULSE
        why = f"the pulse is not yet clear beyond {worst.bare}"
    if worst.ratio < found.min_spread:
        yield Refusal("CFrPPG", cause, why, worst.ratio, found.min_spread)
    else:
        yield Refusal("CFrPPG", cause, why, worst.sigmas, LIMITS.spread_sigmas)


def _is_cloth(found: Correspondence, spread: Spread, *zones: str) -> bool:
    """Are most of these zones of another colour than the skin that pulses?"""
    logs = np.log(found.spectra.blocks[-1].changes.levels + 1)
    colours = dict(zip(ZONES, IN_ZONE @ logs / IN_ZONE.sum(axis=1, keepdims=True), strict=True))
    skin = colours[max(sorted(BARE[spread.bare]), key=found.zones.__getitem__)]
    return bool(np.median([np.ptp(colours[zone] - skin) for zone in zones]) > LIMITS.other_hue)


def _lasting(spectra: Spectra, peak: Peak, challenged_s: float) -> Iterator[Refusal]:
    share, sigmas, error = since(spectra, peak, challenged_s)
    if share < LIMITS.min_in_challenge or sigmas < LIMITS.challenge_sigmas:
        stopped = share + LIMITS.sigmas * error < LIMITS.min_in_challenge
        cause = Cause.PULSE_STOPPED if stopped else Cause.WEAK_PULSE
        why = "the pulse did not show clearly since the challenge began"
        if share < LIMITS.min_in_challenge:
            yield Refusal("in challenge", cause, why, share, LIMITS.min_in_challenge)
        else:
            yield Refusal("in challenge", cause, why, sigmas, LIMITS.challenge_sigmas)
