"""The colour camera's exposure, gamma and noise. Their sizes are set from real clips."""

import cv2
import numpy as np

from drivers.arrays import Floats
from drivers.door import Pixels
from drivers.sim import anatomy
from drivers.sim.chance import Wander, floats, log_uniform, noise_sheet, stream, window
from drivers.sim.optics import View
from drivers.sim.room import Room

_BLOTCH_PX = 9  # demosaicing and colour processing leave noise of about this grain
_BLOTCH_LEVELS = (0.2, 0.52)
_PATCH_PX = 16  # and slower noise of this one
_PATCH_DEPTH = (0.0007, 0.0045)  # r.m.s., of the level
_PATCH_LASTS = 0.75  # the chance, each frame; it makes the noise strongest at a heart's rates
_WOBBLE_DEPTH = (0.00003, 0.0005)  # r.m.s., of each colour's level
# What rpi.contrast.gamma_curve in libcamera's imx296_mono.json makes of every 16th level of a
# picture with gamma 2.2.
_STOCK = (0, 3, 13, 30, 49, 70, 95, 120, 147, 170, 189, 206, 218, 229, 238, 247, 255)
STOCK_CURVE = (
    np.interp(range(256), np.linspace(0, 255, len(_STOCK)), _STOCK).round().astype(np.uint8)
)


class Unrest:
    """Slow changes of colour that are no pulse: some in patches, some over a whole surface."""

    def __init__(self, seed: int, name: str, plain: Floats) -> None:
        self._rng, self._plain = stream(seed, name), plain
        self._patch_depth = log_uniform(stream(seed, "patches"), *_PATCH_DEPTH)
        self._sheet = noise_sheet(plain.shape, _PATCH_PX)
        self._patched = self._patch()
        self._wobble = Wander(self._rng, 3, 0.1, 1.0, order=1)
        self._wobble_depth = self._rng.uniform(*_WOBBLE_DEPTH)

    def patched(self) -> Floats:
        """The plain image as the next frame shows it."""
        if self._rng.random() > _PATCH_LASTS:
            self._patched = self._patch()
        return self._patched

    def wobble(self, at_s: float) -> Floats:
        """The gains of red, green and blue."""
        return floats(1 + self._wobble_depth * self._wobble(at_s))

    def _patch(self) -> Floats:
        noise = self._sheet[window(self._rng, self._plain.shape)]
        change = cv2.multiply(self._plain, noise, scale=self._patch_depth)
        change[..., 3:] = 0
        return floats(cv2.add(change, self._plain, dst=change))


def tint(image: Floats, gains: Floats, out: Floats) -> None:
    """A gain for each channel. Row by row, which numpy does far faster than pixel by pixel."""
    rows, columns = image.shape[:2]
    np.multiply(image.reshape(rows, -1), np.tile(gains, columns), out=out.reshape(rows, -1))


class Sensor:
    """Exposure, gamma and noise, once they have settled on a face."""

    def __init__(self, seed: int, view: View, room: Room, tone: float) -> None:
        self._rng = rng = stream(seed, "rgb sensor")
        self.gamma = rng.uniform(1.9, 2.4)
        skin = float(anatomy.skin_colour(tone)[1])
        # Metering lifts a dark face only part of the way, lest the room burn out.
        self.gain = rng.uniform(0.24, 0.36) / 0.42 * (0.42 / skin) ** 0.7
        # Shot noise grows as the root of the light, so gamma leaves it about even.
        shot_levels = rng.uniform(1.2, 2.0) * (self.gain * 300 / room.lux) ** 0.5
        self._shape = (view.height, view.width, 3)
        grain, blotches = noise_sheet(self._shape), noise_sheet(self._shape, _BLOTCH_PX)
        blotch_levels = log_uniform(rng, *_BLOTCH_LEVELS)
        self._noise = cv2.addWeighted(grain, shot_levels, blotches, blotch_levels, 0)

    def encode(self, light: Floats) -> Floats:
        return floats(255 * floats(cv2.pow(np.maximum(light * self.gain, 1e-6), 1 / self.gamma)))

    def read_out(self, picture: Floats, gain: float) -> Pixels:
        """Noise comes before rounding, so changes far below one level survive in a mean."""
        combine = cv2.add if self._rng.random() < 0.5 else cv2.subtract
        combine(picture, self._noise[window(self._rng, self._shape)], dst=picture)
        return np.asarray(cv2.convertScaleAbs(picture, alpha=gain ** (1 / self.gamma)), np.uint8)
