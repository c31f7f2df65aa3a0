"""The strongest spectral peak among heart rates, and how far it stands above the noise."""

from dataclasses import dataclass

import numpy as np

from agent.cues.pulse.limits import LIMITS
from agent.cues.pulse.spectra import DEVIATIONS, FACE, HEART, HZ, HZ_STEP, WINDOW, Spectra
from drivers.arrays import Complexes, Reals

_MEASURED = HZ >= 0.5  # below, drift has been taken out
_SMOOTHING = _MEASURED[:, None] * np.exp(-0.5 * ((HZ[:, None] - HZ) / LIMITS.own_noise_hz) ** 2)
_SMOOTHING = _SMOOTHING / _SMOOTHING.sum(axis=0)
_NEAR = _MEASURED * np.exp(-0.5 * ((HZ[:, None] - HZ) / LIMITS.neighbourhood_hz) ** 2)
_HEART_BINS = np.flatnonzero(HEART)
_BINS = np.arange(len(HZ))
_ORDERS = np.arange(1, 4)[:, None]
_TINY = 1e-18


@dataclass(frozen=True, eq=False)
class Peak:
    hz: float
    bin: int  # of HZ
    width_hz: float  # on each side, from the window's length and the heart's wandering
    amplitude: float  # as a share of the green level
    snr: float  # its power over all the noise near it
    harmonic_snr: float  # the same at twice the rate
    coherence: float  # its power over only that noise in which the patches differ
    beat: Complexes  # the spectrum of a steady beat of that size and shape
    own_noise: Reals  # the power at each rate of the noise in which the patches differ
    noise: Reals  # and of all the noise
    nearby: Reals  # weights that average over the rates round the peak, less it and its harmonic


def find_peak(spectra: Spectra) -> Peak:
    spectrum = spectra.of[FACE]
    own_noise = 1 / (1 - spectra.shares).clip(0.1) @ power_of(spectra.of[DEVIATIONS]) @ _SMOOTHING
    own_noise += _TINY
    power = power_of(spectrum) / own_noise
    peak = _strongest(power)
    hz = _refined_hz(np.abs(spectrum[peak - 1 : peak + 2]), peak)
    # What a steady beat leaves unexplained is free of that beat's sidelobes.
    rest = spectrum - _sine(spectra.of[WINDOW], spectrum[peak], peak)
    rest -= _sine(spectra.of[WINDOW], rest[2 * peak], 2 * peak)
    width_hz = 1 / spectra.seconds + LIMITS.wander_hz
    near = _NEAR[[peak, 2 * peak]] * (np.abs(HZ - hz * _ORDERS).min(axis=0) > width_hz)
    near /= near.sum(axis=1, keepdims=True) + _TINY
    # From the mean amplitude, which a wandering rate's sidebands raise less than the mean power.
    means = near @ np.sqrt(power_of(rest) / own_noise)
    shared, at_harmonic = np.maximum(4 / np.pi * means**2, 1).tolist()
    return Peak(
        hz=hz,
        bin=peak,
        width_hz=width_hz,
        amplitude=float(spectra.amplitude(spectrum)[peak]),
        snr=float(power[peak] / shared),
        harmonic_snr=float(power[2 * peak] / at_harmonic),
        coherence=float(power[peak]),
        beat=spectrum - rest,
        own_noise=own_noise,
        noise=own_noise * shared,
        nearby=near[0],
    )


def power_of(spectra: Complexes) -> Reals:
    return np.asarray(spectra.real**2 + spectra.imag**2)


def _sine(window: Complexes, height: complex, at: int) -> Complexes:
    """The spectrum that a sine has under this window, round its own rate."""
    shape = window[np.abs(_BINS - at)]
    shape[:at] = shape[:at].conj()
    return height * shape


def _strongest(power: Reals) -> int:
    """Among the heart's bins. Only true peaks count: drift leaks in at the band's edge."""
    here = power[_HEART_BINS]
    is_peak = (here >= power[_HEART_BINS - 1]) & (here >= power[_HEART_BINS + 1])
    harmonic = np.minimum(power[2 * _HEART_BINS], 3 * here)
    return int(_HEART_BINS[np.argmax(is_peak * (here + LIMITS.harmonic_share * harmonic))])


def _refined_hz(amplitudes: Reals, peak: int) -> float:
    """The top of a parabola through three bins, so that no rate falls between them."""
    before, top, after = amplitudes.tolist()
    bend = 2 * top - before - after
    shift = max(-1, min((after - before) / (2 * bend), 1)) if bend > 0 else 0.0
    return float(HZ[peak] + HZ_STEP * shift)
