"""What else shows the face's signal: the room, the eyes, the head's movement, each zone of skin."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from agent.cues.pulse.buffer import Patches
from agent.cues.pulse.limits import LIMITS
from agent.cues.pulse.peak import IN_ZONE, ZONES, Peak
from agent.cues.pulse.regression import UNIT, regress, split
from agent.cues.pulse.signals import Signal, Signals
from agent.perception.face.regions import CELLS
from drivers.arrays import Complexes, Floats

_TINY = 1e-18
_UNPENALISED = 100.0  # the scale of a cause whose effect may be of any size


@dataclass(frozen=True)
class Share:
    """How much of the face's signal something else shows, in the same phase: 1 is all of it."""

    value: float
    noise: float

    def surely_over(self, limit: float, sigmas: float) -> bool:
        return abs(self.value) > max(limit, sigmas * self.noise)

    def surely_under(self, limit: float, sigmas: float) -> bool:
        return max(self.value, 0) + sigmas * self.noise < limit


UNSEEN = Share(0.0, np.inf)


@dataclass(frozen=True, eq=False)
class CrossChecks:
    signals: Signals
    peak: Peak

    @cached_property
    def shrinkage(self) -> float:
        """Weights that follow the noise shrink noise and pulse alike, by about this factor."""
        changes, usable = self.signals.face.window.skin
        cells = usable.reshape(len(usable), -1, CELLS)
        means = (changes * usable).reshape(3, *cells.shape).sum(axis=3) / cells.sum(axis=2).clip(1)
        plain = Patches(means.astype(np.float32), cells.sum(axis=2) > 0)
        found = self._whole(plain, self.signals.causes, 1.0)
        return float(np.clip(found.value, 1, LIMITS.max_shrinkage))

    @cached_property
    def room(self) -> Share:
        return self._whole(
            self.signals.face.window.room, self.signals.causes[:, :2], self.shrinkage
        )

    @cached_property
    def eyes(self) -> Share:
        return self._whole(self.signals.face.window.eyes, self.signals.causes, self.shrinkage)

    @cached_property
    def explained(self) -> Share:
        """The part of the signal that regression took out of the face, or put into it."""
        return self._share(self.signals.face.spectrum(self.signals.explained))

    @cached_property
    def off_colour(self) -> tuple[Share, Share]:
        """The signal's shading and tint, which blood does not have."""
        face = self.signals.face
        shading, tint = face.spectrum(face.pool(face.patches.colours[1:]))
        return self._share(shading, gain=self.shrinkage), self._share(tint, gain=self.shrinkage)

    @cached_property
    def zones(self) -> dict[str, Share]:
        sizes = (IN_ZONE @ self.signals.face.patch_shares)[:, None]
        parts = IN_ZONE @ self.peak.patch_spectra
        zones, rests = parts / (sizes + _TINY), (self.peak.spectrum - parts) / (1 - sizes + _TINY)
        return {
            name: self._share(zone, zone - rest) if size > 1e-4 else UNSEEN
            for name, zone, rest, size in zip(ZONES, zones, rests, sizes[:, 0], strict=True)
        }

    def movements(self) -> list[tuple[float, float]]:
        """Each kind of movement at this rate: its size over the colour's, and its own SNR."""
        face, peak = self.signals.face, self.peak
        power = np.abs(face.spectrum(face.window.movements.T / UNIT)) ** 2
        sizes = np.sqrt(power[:, peak.bin]) / (abs(peak.spectrum[peak.bin]) + _TINY)
        snrs = power[:, peak.bin] / (power @ peak.nearby + _TINY)
        return list(zip(sizes.tolist(), snrs.tolist(), strict=True))

    def since(self, from_s: float) -> float:
        """The signal's amplitude from then on, in any phase, over that of the whole window."""
        face, peak = self.signals.face, self.peak
        weights = face.weights * (face.window.times_s >= from_s)
        part = (weights * face.changes) @ face.window.waves[:, peak.bin] / (weights.sum() + _TINY)
        return float(abs(part) / (abs(peak.spectrum[peak.bin]) + _TINY))

    def _share(
        self, spectrum: Complexes, scatter: Complexes | None = None, gain: float = 1.0
    ) -> Share:
        own = gain * self.peak.spectrum[self.peak.bin] + _TINY
        power = np.abs(spectrum if scatter is None else scatter) ** 2
        noise = np.sqrt(self.peak.nearby @ power / 2) / abs(own)
        return Share(float((spectrum[self.peak.bin] / own).real), float(noise))

    def _whole(self, patches: Patches, causes: Floats, gain: float) -> Share:
        """The signal is a cause of its own here, so neither regression nor weights shrink it."""
        window = self.signals.face.window
        wave = _UNPENALISED * window.waves[:, self.peak.bin, None].view(np.float32)
        regressed = regress(split(patches, window.steady), np.hstack([causes, wave]), window.fps)
        other = Signal(window, regressed)
        if not other.weights.any():
            return UNSEEN
        in_phase = other.pool(wave @ regressed.effects[-2:])
        return self._share(other.spectrum(other.changes + in_phase), other.spectrum(), gain)
