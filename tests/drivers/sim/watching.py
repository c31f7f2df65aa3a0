"""Driving the simulated door by hand, and measuring its pictures without the detectors."""

import numpy as np

from drivers.door import Frame, Step
from models.face import Crop

PAIR, OTHER_PAIR = frozenset({"nir0", "nir1"}), frozenset({"nir2", "nir3"})
FOREHEAD, CHEEKS, LEFT_EYE = 151, (50, 280), (33, 133)


def events(door, until_s):
    while door.now() < until_s:
        if event := door.read(until_s - door.now()):
            yield event


def frames(door, camera, until_s):
    return (e for e in events(door, until_s) if isinstance(e, Frame) and e.camera == camera)


def under(door, lit, camera="nir", after_s=0.06):
    """A frame taken once these LEDs have been lit for a while."""
    now_s = door.now()
    door.lights.play((Step(now_s, frozenset(lit)), Step(now_s + after_s + 0.1, frozenset())))
    return next(f.pixels for f in frames(door, camera, now_s + 1) if f.start_s > now_s + after_s)


def settled(door):
    door.meter((0, 0, 1, 1))
    return next(frame.pixels for frame in frames(door, "rgb", door.now() + 1) if frame.locked)


def mesh(models, pixels):
    rough = models.landmarks(pixels, models.detect(pixels)[0].crop)
    return models.landmarks(pixels, Crop.following(rough))


def patch(pixels, point, half):
    x, y = np.round(point).astype(int)
    return pixels[y - half : y + half, x - half : x + half]


def eye(models, pixels, half=30):
    return patch(pixels, mesh(models, pixels)[list(LEFT_EYE)].mean(axis=0), half)
