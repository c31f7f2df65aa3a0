"""The eye camera's picture: the face drawn small and enlarged, the eyes at full resolution.

All light is summed in linear units and encoded last, so that a dark frame can be subtracted.
"""

from dataclasses import replace

import cv2
import numpy as np

from drivers.arrays import Floats
from drivers.door import Pixels
from drivers.rig import Led, Rig
from drivers.sim import anatomy
from drivers.sim.anatomy import BLUE, CANVAS, NIR, X, Y
from drivers.sim.body import Flashes, Pose
from drivers.sim.chance import blur, floats, noise_sheet, stream, window
from drivers.sim.figure import Figure
from drivers.sim.light_head import GAMMA, VISIBLE, LightHead, Supply
from drivers.sim.lights import Exposure
from drivers.sim.nir_eyes import NirEyes, Shining
from drivers.sim.optics import Projector, View
from drivers.sim.room import USUAL_MM, Ambient, Lamp, Room
from drivers.sim.torso import Torso

_SMALL_FOCAL_PX = 400  # the face is drawn at about one pixel a millimetre
_GRAIN_OFFSET = 12  # levels; it lets unsigned grain be darker as well as brighter
_BLACK_JITTER = 3e-5  # of full scale, from frame to frame
_HOT_PIXELS = 20  # the driver corrects none, lest it erase a glint
_WALL, _WALL_MM = 0.35, 2000.0  # its reflectance and distance
_CHEST_MM = 50.0  # behind the eyes


class NirCamera:
    def __init__(
        self,
        seed: int,
        rig: Rig,
        room: Room,
        figure: Figure | None,
        lamp: Lamp | None,
        ripple: float,
    ) -> None:
        self._rng = rng = stream(seed, "nir sensor")
        self._head = head = LightHead.draw(rng, rig)
        self._supply, self._room, self._lamp = Supply(rng, ripple), room, lamp
        view = head.view
        part = min(1.0, _SMALL_FOCAL_PX / view.focal_px)
        height, width = round(part * view.height), round(part * view.width)
        self._small = small = View(width, height, view.focal_px * width / view.width)
        rows, columns = np.indices((height, width))
        self._gain = floats(head.gain * small.vignetting((columns, rows)))
        self._hot = tuple(
            rng.integers(side, size=_HOT_PIXELS) for side in (view.height, view.width)
        )
        self._sheet = sheet = noise_sheet((view.height, view.width))
        self._grain = cv2.convertScaleAbs(sheet, alpha=head.noise_levels, beta=_GRAIN_OFFSET)
        self._figure = figure
        self._staged: tuple[tuple[Pose, bool], _Body, NirEyes] | None = None

    def render(self, exposure: Exposure, flashes: Flashes) -> Pixels:
        head, at_s = self._head, exposure.middle_s
        output = self._supply.output(exposure)
        power = {led: head.power[led] * output[led] for led in output if head.power[led]}
        ambient = self._room.infrared(at_s, self._lamp)
        on_wall = sum(power[led] * exposure.share_at(led, 0.5) for led in power)
        on_wall = on_wall * (USUAL_MM / _WALL_MM) ** 2 + sum(a.level * a.spill for a in ambient)
        light = np.full_like(self._gain, _WALL * on_wall)
        if self._figure is None:
            return self._with_grain(self._encoded(light))
        pose, shining = self._figure.pose(at_s, flashes), Shining(exposure, power, ambient)
        body, eyes = self._stage(self._figure, pose, at_s)
        body.draw(light, pose, shining)
        picture = self._encoded(light)
        eyes.draw(picture, pose, shining, flashes)
        return self._with_grain(picture)

    def _stage(self, figure: Figure, pose: Pose, at_s: float) -> "tuple[_Body, NirEyes]":
        """Shading and focus are worked out afresh for each place where the visitor stands."""
        key = figure.stance(at_s), pose.cap
        if self._staged is None or self._staged[0] != key:
            figure = replace(figure.dressed(pose), rest=key[0])
            body = _Body(self._head, self._small, figure)
            self._staged = key, body, NirEyes(self._head, figure, self._sheet)
        return self._staged[1:]

    def _encoded(self, light: Floats) -> Pixels:
        """Full size. Dither comes before rounding, so that changes far below a level survive."""
        head, rng = self._head, self._rng
        light *= self._gain
        light += head.black + _BLACK_JITTER * rng.standard_normal()
        levels = cv2.pow(np.maximum(light, 1e-7, out=light), 1 / GAMMA)
        dither = rng.random(light.shape, np.float32)
        small = cv2.addWeighted(levels, 255, dither, 1, -0.5, dtype=cv2.CV_8U)
        return np.asarray(cv2.resize(small, (head.view.width, head.view.height)), np.uint8)

    def _with_grain(self, picture: Pixels) -> Pixels:
        grain = self._grain[window(self._rng, picture.shape)]
        cv2.addWeighted(picture, 1, grain, 1, -_GRAIN_OFFSET, dst=picture)
        picture[self._hot] = 255
        return picture


class _Body:
    """Head and shoulders, shaded once for each light at the place where they stand."""

    def __init__(self, head: LightHead, view: View, figure: Figure) -> None:
        self._head, self._view, self._figure = head, view, figure
        solid = not figure.flat
        self._project, self._torso = Projector(view, figure, solid=solid), Torso(figure)
        self._cloth = self._torso.albedo[..., NIR] * self._torso.cover
        self._normals = across, down, out = anatomy.normals(figure.anatomy.height_mm)
        pulse = figure.anatomy.blood * figure.pulse_depth[NIR]
        darkening = floats([pulse, across / np.maximum(out, 0.4), down / np.maximum(out, 0.4)])
        self._slopes = (darkening * -solid).reshape(3, -1)  # by beat, yaw and pitch
        self._shaded: dict[Led | tuple[float, ...], Floats] = {}

    def draw(self, light: Floats, pose: Pose, shining: Shining) -> None:
        at_s, torso = shining.exposure.middle_s, self._torso
        if placed := torso.place(self._view, pose, at_s, self._cloth, torso.cover):
            area, (cloth, cover) = placed
            light[area] += self._on_chest(pose, shining) * cloth - cover * light[area]
        if warp := self._project(pose):
            behind = light[warp.area]
            behind += warp(self._canvas(pose, shining)) - warp(self._figure.anatomy.cover) * behind

    def _on_chest(self, pose: Pose, shining: Shining) -> float:
        depth_mm = _CHEST_MM - self._torso.breath_mm(shining.exposure.middle_s)
        chest = Pose(pose.x_mm, pose.y_mm + 140, pose.distance_mm + depth_mm)
        ours = sum(self._head.irradiance(led, chest) * on for led, on in shining.at_row(1).items())
        return ours + sum(source.level * source.spill for source in shining.ambient)

    def _canvas(self, pose: Pose, shining: Shining) -> Floats:
        head, rest, exposure = self._head, self._figure.rest, shining.exposure
        light = np.zeros(CANVAS, np.float32)
        for source in shining.ambient:
            if source.towards not in self._shaded:
                self._shaded[source.towards] = self._shade_from_afar(source)
            turned = 1 + source.towards[0] * pose.yaw + source.towards[1] * pose.pitch
            cv2.scaleAdd(self._shaded[source.towards], source.level * turned, light, dst=light)
        for led, power in shining.power.items():
            if led not in self._shaded:
                self._shaded[led] = self._shade(led)
            shaded = self._shaded[led]
            if len(exposure.spells) > 1:
                shaded = shaded * exposure.share(led, self._project.rows(pose))
            nearer = head.irradiance(led, pose) / head.irradiance(led, rest)
            cv2.scaleAdd(shaded, power * nearer, light, dst=light)
        # A step aside turns the light on the face as a turn of the head does.
        yaw = pose.yaw + (pose.x_mm - rest.x_mm) / pose.distance_mm
        pitch = pose.pitch + (pose.y_mm - rest.y_mm) / pose.distance_mm
        changes = floats([self._figure.volume(exposure.middle_s), yaw, pitch]) @ self._slopes
        changes += 1
        light *= changes.reshape(CANVAS)
        return light

    def _shade_from_afar(self, source: Ambient) -> Floats:
        body = self._figure.anatomy
        facing = np.maximum(np.tensordot(floats(source.towards), self._normals, 1), 0)
        if self._figure.flat:
            facing = 0.25 + 0.75 * self._normals[2]
        light = 1 + source.directed * (facing / source.towards[2] - 1)
        return floats(body.albedo[..., NIR] * body.cover * light)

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
        light = (matte + shine) * (USUAL_MM / length) ** 2 * body.unshaded(Y, above=led_y < 0)
        return floats(light * body.cover)
