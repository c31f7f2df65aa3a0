"""The room behind the visitor, and its light."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from drivers.sim.anatomy import inside
from drivers.sim.body import Pose
from drivers.sim.chance import Floats, Rng, Wander, blur, floats, log_uniform, mottle, stream
from drivers.sim.figure import PULSE_COLOUR
from drivers.sim.optics import View

USUAL_MM = 375.0  # the strength of each LED is stated at this distance
_DIM_SHARE = 0.15


@dataclass(frozen=True)
class Lamp:
    """A lamp that an attacker pulses at a heart's rate."""

    hz: float
    depth: Floats  # peak change of red, green and blue on the face
    overtone: float
    towards: Floats  # from the face
    spill: float  # how much of that change the room gets

    @classmethod
    def draw(cls, rng: Rng, *, spot: bool) -> "Lamp":
        colours = [PULSE_COLOUR[:3], PULSE_COLOUR[:3], (0, 1, 0), (1, 1, 1), rng.random(3) + 0.05]
        colour = floats(colours[rng.integers(len(colours))])
        depth = floats(log_uniform(rng, 0.002, 0.02) * colour / colour.max())
        hz, overtone = rng.uniform(0.8, 2.4), rng.uniform(0, 0.4)
        spill = 0.0 if spot else log_uniform(rng, 0.35, 1.4)
        return cls(hz, depth, overtone, _direction(rng, 0.3 if spot else 0.7), spill)

    def level(self, at_s: float) -> float:
        angle = 2 * math.pi * self.hz * at_s
        return math.sin(angle) + self.overtone * math.sin(2 * angle)


class Room:
    def __init__(self, seed: int) -> None:
        rng = stream(seed, "room")
        self._seed = seed
        self.dim = bool(rng.random() < _DIM_SHARE)
        self.lux = log_uniform(rng, 30, 90) if self.dim else log_uniform(rng, 150, 600)
        self.flash = rng.uniform(50, 100) / self.lux  # on the face, over the room's light
        self.tint = floats(np.exp(rng.normal(0, 0.06, 3)))  # what white balance leaves
        self.key = _direction(rng, 0.7)  # towards the main light
        self.key_share = rng.uniform(0.3, 0.65)
        self.daylight = log_uniform(rng, 0.003, 0.03)  # at 850 nm, over two LEDs' light
        self._drift = Wander(rng, 1, 0.02, 0.15)
        self._drift_size = log_uniform(rng, 0.001, 0.006)

    def brightness(self, at_s: float) -> float:
        return 1 + self._drift_size * float(self._drift(at_s)[0])

    def backdrop(self, view: View, standing: list[Pose]) -> tuple[Floats, Floats]:
        """Walls, furniture and shoulders at half size: their light, and their share of a flash."""
        rng = stream(self._seed, "backdrop")
        height, width = shape = view.height // 2, view.width // 2
        light = np.empty((*shape, 3), np.float32)
        light[:] = rng.uniform(0.15, 0.4) * rng.uniform(0.85, 1.15, 3)
        for _ in range(14):
            left, top, wide, tall = (rng.random(4) * [width, height, width / 4, height / 2]).astype(
                int
            )
            colour = log_uniform(rng, 0.04, 0.5) * rng.uniform(0.7, 1.3, 3)
            light[max(0, top - tall) : top + 2, max(0, left - wide) : left + 2] = colour
        light = blur(light, 1.2)
        reach = np.full(shape, rng.uniform(0.02, 0.08), np.float32)
        for pose in standing:
            (x, y), scale = view.project(pose), view.px_per_mm(pose)
            across = floats(np.abs(2 * np.arange(width) - x) / scale)[None, :]
            down = floats((2 * np.arange(height) - y) / scale)[:, None]
            body = inside(down - 108 - 0.22 * across - (across / 105) ** 5, 3)
            cloth = floats(log_uniform(rng, 0.03, 0.3) * rng.uniform(0.6, 1.4, 3))
            light += body[..., None] * (cloth - light)
            reach += body * (0.6 * (standing[-1].distance_mm / pose.distance_mm) ** 2 - reach)
        light *= np.exp(0.15 * mottle(rng, shape, 70) + 0.05 * mottle(rng, shape, 3))[..., None]
        return light * self.tint, reach


def enlarged(image: Floats, view: View) -> Floats:
    return floats(cv2.resize(image, (view.width, view.height)))


def _direction(rng: Rng, spread: float) -> Floats:
    vector = floats([rng.uniform(-spread, spread), rng.uniform(-spread, 0), 0.8])
    return floats(vector / np.linalg.norm(vector))
