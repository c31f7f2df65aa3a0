"""The eye camera's picture: the face drawn small and enlarged, the eyes at full resolution."""

import math
from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from drivers.door import Pixels
from drivers.rig import NIR_LEDS, Led, Point, Rig
from drivers.sim import anatomy
from drivers.sim.anatomy import CANVAS, X, Y
from drivers.sim.body import Flashes, Pose
from drivers.sim.chance import Floats, blur, floats, log_uniform, noise_sheet, stream, window
from drivers.sim.eye import CORNEA_ARM_MM, PUPIL_ARM_MM, Eye, Spot
from drivers.sim.figure import Figure
from drivers.sim.lights import Exposure
from drivers.sim.optics import Projector, View, near, overlap
from drivers.sim.room import USUAL_MM, Room

_SMALL_FOCAL_PX = 400  # the face is drawn at about one pixel a millimetre
_BLUE, _NIR = 2, 3  # bands of an albedo
_P4_TRAVEL = -0.76  # the back of the lens is a concave mirror
_BLACK_LEVEL = 6.0


@cache
def _grain(shape: tuple[int, int], levels: int) -> NDArray[np.uint8]:
    """Whole-number noise about the black level."""
    noise = noise_sheet(shape)
    return np.asarray(cv2.convertScaleAbs(noise, alpha=levels, beta=_BLACK_LEVEL), np.uint8)


class NirCamera:
    def __init__(self, seed: int, rig: Rig, room: Room, figure: Figure | None) -> None:
        self._rng = rng = stream(seed, "nir sensor")
        self._view = view = View.of(rig.nir)
        self._gamma = rng.uniform(1.8, 2.3)
        self._gain = rng.uniform(0.26, 0.42)  # of white, under one LED at the usual distance
        self._noise_levels = int(rng.integers(1, 4))
        self._read_noise = rng.uniform(0.0005, 0.0015)
        self._figure, self._daylight = figure, 2 * room.daylight
        if figure is None:
            return
        self._leds: dict[Led, Point] = dict(zip(NIR_LEDS, rig.nir_leds_mm, strict=True))
        self._power: dict[Led, float] = {led: rng.uniform(0.92, 1.08) for led in NIR_LEDS}
        self._leds |= {"axis": (7.0, 0.0), "blue": (0.0, 45.0), "white": (0.0, -60.0)}
        self._power |= {"axis": 0.6, "blue": 1.2, "prompt": 0.0}
        self._power["white"] = 0.3 * ("blue" in rig.optional_leds)  # else a band-pass blocks it
        part = min(1.0, _SMALL_FOCAL_PX / view.focal_px)
        width, height = round(part * view.width), round(part * view.height)
        self._small = View(width, height, view.focal_px * width / view.width)
        self._project = Projector(self._small, figure, solid=not figure.flat)
        self._normals = anatomy.normals(figure.anatomy.height_mm)
        self._shaded: dict[Led, Floats] = {}
        self._encoded: dict[frozenset[Led], Floats] = {}
        across, down, out = self._normals * (not figure.flat)
        pulse = figure.anatomy.blood * figure.pulse_depth[_NIR] * (not figure.flat)
        slopes = [-pulse, -across / np.maximum(out, 0.4), -down / np.maximum(out, 0.4)]
        self._gains = floats([np.ones(CANVAS), *(s / self._gamma for s in slopes)]).reshape(4, -1)

        self._eye = Eye(figure, view.px_per_mm(figure.rest), log_uniform(rng, 0.6, 1.5))
        self._balls = {band: self._eye.ball[..., band].copy() for band in (_BLUE, _NIR)}
        if figure.scene.eyes == "printed":  # ink is as dark at one wavelength as at the other
            self._balls[_BLUE] = self._balls[_NIR]
        self._glint = rng.uniform(14, 30)  # peak, over white, if it were sharp
        self._p4 = rng.uniform(0.01, 0.04) / 3  # it is out of focus where the glint is sharp
        self._retina = rng.uniform(0.5, 1.2)
        self._printed = [NIR_LEDS[i] for i in rng.permutation(4)[:2]]
        self._lens_travel = rng.uniform(0.07, 0.2) * np.array([1, -rng.uniform(0.5, 1)])
        self._lens_tilt_mm = rng.normal(0, 5), rng.normal(3, 6)
        self._glare_mm = rng.uniform(0.7, 1.8)

    def render(self, exposure: Exposure, flashes: Flashes) -> Pixels:
        shape, figure = (self._view.height, self._view.width), self._figure
        grain = _grain(shape, self._noise_levels)[window(self._rng, shape)]
        if figure is None:
            return grain.copy()
        pose = figure.pose(exposure.middle_s, flashes)
        gain = self._gain * (USUAL_MM / pose.distance_mm) ** 2
        picture = np.asarray(
            cv2.resize(self._face(figure, pose, exposure, gain), shape[::-1]), np.uint8
        )
        state = figure.eye_state(exposure.middle_s, pose, flashes)
        for side in (-0.5, 0.5):
            x_mm = side * figure.anatomy.features.eye_spacing_mm
            row = self._view.project(pose, x_mm)[1] / shape[0]
            lit = {led: self._power[led] * exposure.share_at(led, row) for led in exposure.leds}
            lit = {led: power for led, power in lit.items() if power > 0}
            self._draw_eye(picture, figure, pose, x_mm, state, lit, gain)
            if figure.scene.glasses:
                self._draw_lens_glare(picture, pose, x_mm, lit)
        cv2.add(picture, grain, dst=picture)
        return picture

    def _shade(self, figure: Figure, led: Led) -> Floats:
        """The head under one LED, which is near enough for its light to fan out and fall off."""
        if led not in self._shaded:
            head, rest = figure.anatomy, figure.rest
            albedo = head.albedo[
                ..., _BLUE if led in ("blue", "white") and not figure.flat else _NIR
            ]
            x, y = self._leds[led][0] - rest.x_mm - X, self._leds[led][1] - rest.y_mm - Y
            z = rest.distance_mm - head.height_mm * (not figure.flat)
            length = np.sqrt(x * x + y * y + z * z)
            if figure.flat:  # the picture carries the shading of the day when it was taken
                albedo = albedo * (0.25 + 0.75 * self._normals[2])
                facing = z / length
                mirrored = (X + rest.x_mm - self._leds[led][0] / 2) ** 2 + (
                    Y + rest.y_mm - self._leds[led][1] / 2
                ) ** 2
                shine = 3 / (1 + mirrored / 12) ** 2
            else:
                across, down, out = self._normals
                facing = np.maximum((x * across + y * down + z * out) / length, 0)
                shine = head.gloss * np.clip((facing + out) / 1.97, 0.3, 1) ** 24
                facing = blur(floats(facing), 1.5)  # 850 nm spreads under the skin
            light = (albedo * facing + shine) * (rest.distance_mm / length) ** 2
            self._shaded[led] = floats(self._power[led] * light * head.cover)
        return self._shaded[led]

    def _face(self, figure: Figure, pose: Pose, exposure: Exposure, gain: float) -> Pixels:
        steady = len(exposure.spells) == 1
        encoded = self._encoded.get(exposure.spells[0][2]) if steady else None
        if encoded is None:
            light = figure.anatomy.albedo[..., _NIR] * figure.anatomy.cover * self._daylight + 1e-5
            rows = self._project.rows(pose)
            for led in exposure.leds:
                if self._power[led]:
                    light += self._shade(figure, led) * exposure.share(led, rows)
            encoded = floats(cv2.pow(light, 1 / self._gamma))
            if steady:
                self._encoded[exposure.spells[0][2]] = encoded
        weights = floats([1, figure.heart.volume(exposure.middle_s), pose.yaw, pose.pitch])
        weights *= 255 * gain ** (1 / self._gamma)
        canvas = encoded * (weights @ self._gains).reshape(CANVAS)
        shape = (self._small.height, self._small.width)
        small = 0.4 * noise_sheet(shape)[window(self._rng, shape)]  # so rounding spares the pulse
        if placed := self._project(canvas, pose):
            small[placed[0]] += placed[1]
        return np.asarray(cv2.convertScaleAbs(small), np.uint8)

    def _draw_eye(
        self,
        picture: Pixels,
        figure: Figure,
        pose: Pose,
        x_mm: float,
        state: tuple[Point, float],
        lit: dict[Led, float],
        gain: float,
    ) -> None:
        eye, scale = self._eye, self._view.px_per_mm(pose)
        left, top, middle = eye.place(self._view.project(pose, x_mm))
        shared = overlap(left, top, eye.shape, picture.shape)
        if shared is None:
            return
        # The eye's axis against the line to the lens, along which the camera sees it.
        (right, down), pupil_mm = state
        right += pose.yaw + pose.x_mm / pose.distance_mm
        down += pose.pitch + pose.y_mm / pose.distance_mm
        if figure.scene.eyes == "printed":
            right = down = 0.0
        centre = middle[0] + PUPIL_ARM_MM * right * scale, middle[1] + PUPIL_ARM_MM * down * scale
        visible = sum(power for led, power in lit.items() if led in ("blue", "white"))
        infrared = sum(lit.values()) - visible + self._daylight
        source = self._balls[_NIR] * (0.9 * gain * infrared)
        if visible:
            source += self._balls[_BLUE] * (0.9 * gain * visible)
        zoom = figure.rest.distance_mm / pose.distance_mm
        ball = eye.moved(source, centre, zoom, pose.roll)
        dark = (0.012 if figure.scene.eyes in ("living", "glass") else 0.03) * (infrared + visible)
        if figure.scene.eyes == "living":  # the retina sends light back the way that it came
            dark += self._retina * lit.get("axis", 0.0) * (pupil_mm / 5) ** 2
        eye.open_pupil(ball, centre, pupil_mm / 2 * scale, gain * dark)
        spots = self._spots(figure, pose, (right, down), pupil_mm, lit, gain)
        eye.reflect(ball, middle, scale, spots)
        noise = noise_sheet(picture.shape)[window(self._rng, eye.shape)]
        ball = np.maximum(cv2.scaleAdd(noise, self._read_noise, ball), 1e-6)
        skin, open_ = (eye.moved(part, middle, zoom, pose.roll) for part in eye.lids(pose.lids))
        open_ *= floats(cv2.pow(ball, 1 / self._gamma))
        there, here = shared
        drawn = cv2.scaleAdd(open_[here], 255, skin[here] * picture[there])
        picture[there] = cv2.convertScaleAbs(drawn)

    def _spots(
        self,
        figure: Figure,
        pose: Pose,
        turn: Point,
        pupil_mm: float,
        lit: dict[Led, float],
        gain: float,
    ) -> list[Spot]:
        """A sphere shows a light halfway between it and the camera, half a radius deep."""
        travel = self._eye.cornea_mm / 2 / (pose.distance_mm + self._eye.cornea_mm / 2)
        if figure.scene.eyes == "printed":  # no brighter than the paper
            white = 4 * gain * (sum(lit.values()) + self._daylight)
            return [
                Spot(travel * self._leds[led][0], travel * self._leds[led][1], white)
                for led in self._printed
            ]
        spots = []
        for led, power in lit.items():
            x, y = (travel * mm for mm in self._leds[led])
            peak = self._glint * gain * power
            spots.append(Spot(CORNEA_ARM_MM * turn[0] + x, CORNEA_ARM_MM * turn[1] + y, peak))
            x, y = _P4_TRAVEL * x + 2 * turn[0], _P4_TRAVEL * y + 2 * turn[1]  # from the pupil
            if figure.scene.eyes == "living" and math.hypot(x, y) < pupil_mm / 2 - 0.1:
                spots.append(
                    Spot(PUPIL_ARM_MM * turn[0] + x, PUPIL_ARM_MM * turn[1] + y, peak * self._p4)
                )
        return spots

    def _draw_lens_glare(
        self, picture: Pixels, pose: Pose, x_mm: float, lit: dict[Led, float]
    ) -> None:
        """Each face of a spectacle lens is a far flatter mirror than a cornea."""
        radius_px = self._glare_mm * self._view.px_per_mm(pose)
        for led, power in lit.items():
            for travel, level in zip(self._lens_travel.tolist(), (600, 110), strict=True):
                x = x_mm + math.copysign(1, x_mm) * self._lens_tilt_mm[0]
                x += travel * (self._leds[led][0] - 2 * pose.distance_mm * pose.yaw)
                y = self._lens_tilt_mm[1] + travel * (
                    self._leds[led][1] - 2 * pose.distance_mm * pose.pitch
                )
                on_lens = math.hypot((x - x_mm) / 24, (y - 2) / 17) < 1
                found = near(picture.shape, self._view.project(pose, x, y), 1.6 * radius_px)
                if on_lens and found:
                    area, squares = found
                    glare = level * power * np.exp(-1.5 * (squares / radius_px**2) ** 2)
                    picture[area] = cv2.convertScaleAbs(picture[area] + glare)
