"""Where a head falls in a camera's picture."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from drivers.rig import CameraSpec, Point
from drivers.sim.anatomy import CANVAS, ORIGIN_PX, PX_PER_MM, X, Y, blob
from drivers.sim.body import Pose
from drivers.sim.chance import Floats, blur, floats
from drivers.sim.figure import Figure

Area = tuple[slice, slice]  # rows, columns


@dataclass(frozen=True, slots=True)
class View:
    """A pinhole camera, `lens_mm` from the eye camera's lens and parallel to it."""

    width: int
    height: int
    focal_px: float
    lens_mm: Point = (0.0, 0.0)

    @classmethod
    def of(cls, spec: CameraSpec, lens_mm: Point = (0.0, 0.0)) -> "View":
        return cls(spec.width, spec.height, spec.focal_px, lens_mm)

    def px_per_mm(self, pose: Pose) -> float:
        return self.focal_px / pose.distance_mm

    def project(self, pose: Pose, x_mm: float = 0.0, y_mm: float = 0.0) -> Point:
        """A point of the head, in the plane of its eyes."""
        cos, sin, scale = math.cos(pose.roll), math.sin(pose.roll), self.px_per_mm(pose)
        x = pose.x_mm - self.lens_mm[0] + cos * x_mm - sin * y_mm
        y = pose.y_mm - self.lens_mm[1] + sin * x_mm + cos * y_mm
        return (self.width - 1) / 2 + scale * x, (self.height - 1) / 2 + scale * y


def overlap(
    left: int, top: int, part: tuple[int, ...], whole: tuple[int, ...]
) -> tuple[Area, Area] | None:
    """What a patch with this corner shares with a picture: in the picture, and in the patch."""
    x0, y0 = max(left, 0), max(top, 0)
    x1, y1 = min(left + part[1], whole[1]), min(top + part[0], whole[0])
    if x0 >= x1 or y0 >= y1:
        return None
    return (slice(y0, y1), slice(x0, x1)), (slice(y0 - top, y1 - top), slice(x0 - left, x1 - left))


def near(shape: tuple[int, ...], centre: Point, reach_px: float) -> tuple[Area, Floats] | None:
    """The pixels of a picture round a point, and their squared distances from it."""
    size = 2 * math.ceil(reach_px) + 1
    left, top = round(centre[0]) - size // 2, round(centre[1]) - size // 2
    shared = overlap(left, top, (size, size), shape)
    if shared is None:
        return None
    rows, columns = shared[0]
    down = np.arange(rows.start, rows.stop, dtype=np.float32) - centre[1]
    across = np.arange(columns.start, columns.stop, dtype=np.float32) - centre[0]
    return shared[0], floats((down * down)[:, None] + across * across)


class Projector:
    """Carries a canvas into a picture. What stands out of the face moves as the head turns."""

    def __init__(self, view: View, figure: Figure, *, solid: bool) -> None:
        self._view = view
        zoom = view.px_per_mm(figure.rest) / PX_PER_MM
        self._shape = height, width = round(CANVAS[0] * zoom), round(CANVAS[1] * zoom)
        self._origin = ORIGIN_PX[0] * zoom, ORIGIN_PX[1] * zoom
        mouth_mm = figure.anatomy.features.mouth_mm
        corners = blob(28, mouth_mm, 15, 13)
        fields = [
            blur(np.maximum(figure.anatomy.height_mm, -35), 3.0) * solid,
            7 * corners * np.tanh(X / 15),
            -4 * corners * np.minimum((X / 25) ** 2, 1),
        ]
        columns, rows = np.meshgrid(np.arange(width), np.arange(height))
        planes = [np.ones(self._shape), columns, rows]
        planes += [cv2.resize(floats(field), (width, height)) for field in fields]
        self._planes = floats(planes).reshape(len(planes), -1)

    def rows(self, pose: Pose) -> Floats:
        """How far down the picture each row of the canvas falls, from 0 to 1."""
        rows_px = self._view.project(pose)[1] + Y * self._view.px_per_mm(pose)
        return floats(rows_px / self._view.height)

    def __call__(self, canvas: Floats, pose: Pose) -> tuple[Area, Floats] | None:
        """The part of the picture that the canvas covers, and its pixels there."""
        view = self._view
        x, y = view.project(pose)
        left, top = round(x - self._origin[0]), round(y - self._origin[1])
        shared = overlap(left, top, self._shape, (view.height, view.width))
        if shared is None:
            return None
        step = PX_PER_MM / view.px_per_mm(pose)
        cos, sin = step * math.cos(pose.roll), step * math.sin(pose.roll)
        yaw = pose.yaw + (pose.x_mm - view.lens_mm[0]) / pose.distance_mm
        pitch = pose.pitch + (pose.y_mm - view.lens_mm[1]) / pose.distance_mm
        x0 = ORIGIN_PX[0] + cos * (left - x) + sin * (top - y)
        y0 = ORIGIN_PX[1] - sin * (left - x) + cos * (top - y)
        smile = -PX_PER_MM * pose.smile
        weights = floats(
            [
                [x0, cos, sin, -PX_PER_MM * yaw, smile, 0],
                [y0, -sin, cos, -PX_PER_MM * pitch, 0, smile],
            ]
        )
        used = 6 if smile else 4
        across, down = (weights[:, :used] @ self._planes[:used]).reshape(2, *self._shape)
        there, here = shared
        return there, floats(cv2.remap(canvas, across[here], down[here], cv2.INTER_LINEAR))
