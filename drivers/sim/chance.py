"""Seeded randomness: named streams, wandering signals, textures and sensor noise."""

import zlib

import cv2
import numpy as np

from drivers.arrays import Floats, Reals

Rng = np.random.Generator

CYCLE_S = 128.0  # wandering signals repeat after this, far longer than anything remembers
_RATE_HZ = 64
_SAMPLES = int(CYCLE_S * _RATE_HZ)
_SLACK_PX = 400  # a sheet of noise is this much larger than a frame, each way


def stream(seed: int, name: str) -> Rng:
    """One purpose's own generator, so that drawing for one never shifts another."""
    return np.random.default_rng([seed % 2**64, zlib.crc32(name.encode())])


def log_uniform(rng: Rng, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())


class Wander:
    """Gaussian signals of unit variance, flat from `low_hz` to `high_hz` and falling outside."""

    def __init__(self, rng: Rng, count: int, low_hz: float, high_hz: float, order: int = 2) -> None:
        hz = np.fft.rfftfreq(_SAMPLES, 1 / _RATE_HZ)
        gain = hz / np.hypot(hz, low_hz) / np.sqrt(1 + (hz / high_hz) ** (2 * order))
        phases = np.exp(2j * np.pi * rng.random((count, len(hz))))
        signals = np.fft.irfft(gain * rng.rayleigh(size=phases.shape) * phases)
        self._table = np.ascontiguousarray((signals / signals.std(axis=1, keepdims=True)).T)

    def __call__(self, at_s: float) -> Reals:
        whole, part = divmod(at_s * _RATE_HZ, 1)
        before, after = self._table[int(whole) % _SAMPLES], self._table[int(whole + 1) % _SAMPLES]
        return np.asarray(before + part * (after - before))


def mottle(rng: Rng, shape: tuple[int, ...], grain_px: float, tall: float = 1.0) -> Floats:
    """A smooth random texture of about unit variance."""
    coarse = (int(shape[0] / grain_px / tall) + 2, int(shape[1] / grain_px) + 2, *shape[2:])
    values = rng.standard_normal(coarse, dtype=np.float32)
    return floats(cv2.resize(values, (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC))


def floats(values: object) -> Floats:
    return np.asarray(values, np.float32)


def blur(image: Floats, sigma_px: float) -> Floats:
    return floats(cv2.GaussianBlur(image, (0, 0), sigma_px))


def noise_sheet(shape: tuple[int, ...], grain_px: float = 1.0) -> Floats:
    """Unit noise, from which each frame of this shape cuts a window at a random place."""
    rng = stream(round(grain_px), "sensor")
    larger = (shape[0] + _SLACK_PX, shape[1] + _SLACK_PX, *shape[2:])
    if grain_px > 1:
        return mottle(rng, larger, grain_px)
    return rng.standard_normal(larger, dtype=np.float32)


def window(rng: Rng, shape: tuple[int, ...]) -> tuple[slice, slice]:
    top, left = divmod(int(rng.random() * _SLACK_PX**2), _SLACK_PX)
    return slice(top, top + shape[0]), slice(left, left + shape[1])
