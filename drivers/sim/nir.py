"""The eye camera's picture: the face drawn small and enlarged, the eyes at full resolution."""

from functools import lru_cache

import cv2
import numpy as np

from drivers.door import Pixels
from drivers.rig import Led, Rig
from drivers.sim import anatomy
from drivers.sim.anatomy import BLUE, CANVAS, NIR, X, Y
from drivers.sim.body import Flashes, Pose
from drivers.sim.chance import Floats, Rng, blur, floats, noise_sheet, stream, window
from drivers.sim.figure import Figure
from drivers.sim.light_head import VISIBLE, LightHead
from drivers.sim.lights import Exposure
from drivers.sim.nir_eyes import NirEyes
from drivers.sim.optics import Projector, View
from drivers.sim.room import Room

_SMALL_FOCAL_PX = 400  # the face is drawn at about one pixel a millimetre
_BLACK_LEVEL = 6.0


@lru_cache(maxsize=3)
def _grain(shape: tuple[int, int], levels: int) -> Pixels:
    """Whole-number noise about the black level."""
    grain = cv2.convertScaleAbs(noise_sheet(shape), alpha=levels, beta=_BLACK_LEVEL)
    return np.asarray(grain, np.uint8)


class NirCamera:
    def __init__(self, seed: int, rig: Rig, room: Room, figure: Figure | None) -> None:
        self._rng = rng = stream(seed, "nir sensor")
        self._head = head = LightHead.draw(rng, rig, room)
        self._subject = (
            (figure, _Face(rng, head, figure), NirEyes(rng, head, figure)) if figure else None
        )

    def render(self, exposure: Exposure, flashes: Flashes) -> Pixels:
        shape = self._head.view.height, self._head.view.width
        grain = _grain(shape, self._head.noise_levels)[window(self._rng, shape)]
        if self._subject is None:
            return grain.copy()
        figure, face, eyes = self._subject
        pose = figure.pose(exposure.middle_s, flashes)
        picture = np.asarray(cv2.resize(face.render(pose, exposure), shape[::-1]), np.uint8)
        eyes.draw(picture, pose, exposure, flashes)
        cv2.add(picture, grain, dst=picture)
        return picture


class _Face:
    def __init__(self, rng: Rng, head: LightHead, figure: Figure) -> None:
        self._rng, self._head, self._figure = rng, head, figure
        view, solid = head.view, not figure.flat
        part = min(1.0, _SMALL_FOCAL_PX / view.focal_px)
        self._shape = height, width = round(part * view.height), round(part * view.width)
        small = View(width, height, view.focal_px * width / view.width)
        self._project = Projector(small, figure, solid=solid)
        self._normals = across, down, out = anatomy.normals(figure.anatomy.height_mm)
        pulse = figure.anatomy.blood * figure.pulse_depth[NIR]
        darkening = floats([pulse, across / np.maximum(out, 0.4), down / np.maximum(out, 0.4)])
        self._slopes = (darkening * solid / -head.gamma).reshape(3, -1)  # by beat, yaw and pitch
        self._shaded: dict[Led, Floats] = {}
        self._encoded: dict[frozenset[Led], Floats] = {}

    def render(self, pose: Pose, exposure: Exposure) -> Pixels:
        changes = floats([self._figure.volume(exposure.middle_s), pose.yaw, pose.pitch])
        canvas = self._lit(pose, exposure) * (1 + changes @ self._slopes).reshape(CANVAS)
        canvas *= 255 * self._head.gain_at(pose) ** (1 / self._head.gamma)
        # Dither, so that rounding spares the pulse.
        small = 0.4 * noise_sheet(self._shape)[window(self._rng, self._shape)]
        if placed := self._project(canvas, pose):
            small[placed[0]] += placed[1]
        return np.asarray(cv2.convertScaleAbs(small), np.uint8)

    def _lit(self, pose: Pose, exposure: Exposure) -> Floats:
        """Gamma-encoded. Only a frame exposed across an edge needs its own sum."""
        steady, lit = len(exposure.spells) == 1, exposure.spells[0][2]
        if steady and lit in self._encoded:
            return self._encoded[lit]
        body, head = self._figure.anatomy, self._head
        light = body.albedo[..., NIR] * body.cover * head.daylight + 1e-5
        for led in filter(head.power.get, exposure.leds):
            if led not in self._shaded:
                self._shaded[led] = self._shade(led)
            light += self._shaded[led] * exposure.share(led, self._project.rows(pose))
        encoded = floats(cv2.pow(light, 1 / head.gamma))
        if steady:
            self._encoded[lit] = encoded
        return encoded

    def _shade(self, led: Led) -> Floats:
        """The head under one LED, which is near enough for its light to fan out and fall off."""
        body, rest, flat = self._figure.anatomy, self._figure.rest, self._figure.flat
        led_x, led_y = self._head.places_mm[led]
        x, y = led_x - rest.x_mm - X, led_y - rest.y_mm - Y
        z = rest.distance_mm - body.height_mm * (not flat)
        length = np.sqrt(x * x + y * y + z * z)
        across, down, out = self._normals
        if flat:  # the picture carries the shading of the day when it was taken
            matte = body.albedo[..., NIR] * (0.25 + 0.75 * out) * z / length
            off_mirror = (x - led_x / 2) ** 2 + (y - led_y / 2) ** 2
            shine = 3 / (1 + off_mirror / 12) ** 2
        else:
            facing = floats(np.maximum((x * across + y * down + z * out) / length, 0))
            spread = blur(facing, 1.5)  # under the skin
            matte = body.albedo[..., BLUE if led in VISIBLE else NIR] * spread
            shine = body.gloss * np.clip((facing + out) / 1.97, 0.3, 1) ** 24
        light = (matte + shine) * (rest.distance_mm / length) ** 2
        return floats(self._head.power[led] * light * body.cover)
