"""CFrPPG (Liu, Lan and Yuen, ECCV 2018): where on the face the pulse is.

All of a living face shares one pulse spectrum. A correlation filter is learnt from it, with the
background as a hard negative (their equation 7):

    W = sum(conj(S) Y) / (sum(|S|^2) + lambda + gamma sum(|N|^2))

The spectra are whitened by their noise first. Each zone's response is the height of that filter's
answer to the zone's in-phase cross-spectrum with the whole face, over the whole face's own: 1 where
the pulse is as strong as on average, and 0 under a mask.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from agent.cues.pulse.limits import LIMITS
from agent.cues.pulse.peak import Peak, power_of
from agent.cues.pulse.spectra import FACE, HZ, PATCHES, ROOM, Spectra
from agent.cues.pulse.zones import BARE, HIDDEN, IN_ZONE, ZONES
from drivers.arrays import Complexes, Reals

_BAND = HZ > 0.69  # the heart's rates, and their second harmonics
_INSIDE = np.array([[zone in bare for zone in ZONES] for bare in BARE.values()], float)
_SHOWN = np.array([[zone not in hidden for zone in ZONES] for hidden in HIDDEN], float)
_OUTSIDE = (1 - _INSIDE)[:, None] * _SHOWN  # (masks, ways to be hidden, zones)


def template(face: Reals, noise: Reals, ridge: float, gamma: float) -> Reals:
    """The filter w for spectra in rows, solved in the Fourier domain."""
    bins = face.shape[1]
    shift = np.minimum(np.arange(bins), bins - np.arange(bins))  # the target peaks at zero shift
    target = np.fft.rfft(np.exp(-(shift**2) / 2))
    s, n = np.fft.rfft(face), np.fft.rfft(noise)
    energy = power_of(s).sum(axis=0) + ridge + gamma * power_of(n).sum(axis=0)
    return np.asarray(np.fft.irfft(s.conj().sum(axis=0) * target / energy, bins))


class Spread(NamedTuple):
    """How the pulse shows beyond the skin that one kind of mask leaves bare."""

    bare: str
    ratio: float  # the response beyond it, over that within it
    # Of the response beyond it, over what the bare skin alone could spill there. They are scaled
    # down by the ratio: the less even a pulse is, the clearer it must be.
    sigmas: float
    error: float  # of the ratio
    margin: float  # 1 or more if both are enough


@dataclass(frozen=True, eq=False)
class Correspondence:
    spectra: Spectra
    peak: Peak
    min_spread: float  # the least ratio that a whole face shows

    @cached_property
    def zones(self) -> dict[str, float]:
        return dict(zip(ZONES, (self._parts / self._shares.clip(1e-4)).tolist(), strict=True))

    @cached_property
    def spreads(self) -> list[Spread]:
        """For each kind of mask. A person is given the benefit of whatever their hair may hide."""
        inside, outside = (
            members / (members @ self._shares).clip(1e-4)[..., None]
            for members in (_INSIDE[:, None], _OUTSIDE)
        )
        within = (inside @ self._parts).clip(1e-3)
        contrasts = outside - LIMITS.spill * inside
        excess, spectra = contrasts @ self._parts, contrasts @ self._spectra
        face, at = self.spectra.of[FACE], self.peak.bin
        # Beside its beat, the face's spectrum is a wandering pulse's, or noise that all zones share
        # and that would lend a mask a response. Nothing tells which, so both count alike.
        noise = sum(power_of(spectra - excess[..., None] * own) for own in (face, self.peak.beat))
        errors = np.sqrt(noise @ self.peak.nearby / 4) / (abs(face[at]) + 1e-18) + 1e-6
        ratios = outside @ self._parts / within
        sigmas = excess / errors * ratios.clip(0, 1)
        margins = np.minimum(ratios / self.min_spread, sigmas / LIMITS.spread_sigmas)
        found = np.array([ratios, sigmas, errors / within, margins])
        found = found[:, np.arange(len(BARE)), margins.argmax(axis=1)]
        return [Spread(bare, *values) for bare, values in zip(BARE, found.T.tolist(), strict=True)]

    @cached_property
    def _shares(self) -> Reals:
        return np.asarray(IN_ZONE @ self.spectra.shares)

    @cached_property
    def _spectra(self) -> Complexes:
        """Each zone's part of the face's."""
        return np.asarray(IN_ZONE @ self.spectra.of[PATCHES])

    @cached_property
    def _parts(self) -> Reals:
        """Each zone's part of the whole face's response, which is 1."""
        face, room = self.spectra.of[[FACE, ROOM]][:, _BAND]
        whitened = face.conj() / self.peak.noise[_BAND]
        own, crossed = (face * whitened).real, (self._spectra[:, _BAND] * whitened).real
        scale = np.linalg.norm(own) + 1e-30
        background = (room * whitened).real[None] / scale
        w = template(own[None] / scale, background, LIMITS.cfrppg_lambda, LIMITS.cfrppg_gamma)
        at_no_shift = np.roll(w[::-1], 1)
        heights = crossed @ (at_no_shift - at_no_shift.mean())
        return np.asarray(heights / max(float(heights.sum()), 1e-30))
