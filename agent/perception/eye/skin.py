"""The light that a face's skin sends to the eye camera, and exactly where that face is.

The pulse changes this light by about 0.1%, and so does leaning a fifth of a millimetre. The face
mesh jitters by more than that, so each frame is aligned to a template of the face's own texture
instead (inverse compositional Lucas-Kanade, affine), which gives its size to about 0.01%.
"""

import math
from dataclasses import dataclass
from typing import TypeVar

import cv2
import numpy as np
from numpy.typing import NDArray

from agent.perception.eye.clothes import Clothes
from agent.perception.eye.sample import SkinLight
from agent.perception.face.head import Head
from agent.perception.face.regions import BRIDGE, FOREHEAD, GRID, LAYOUT
from drivers.arrays import Floats, Reals
from drivers.door import LINEAR, Frame, Pixels

# The face is redrawn upright on this canvas. Places are in eye spacings from between the eyes.
_PX_PER_SPACING = 40
_SIZE, _ORIGIN = (96, 108), (47.5, 63.5)
_PIXELS = np.array([*np.indices(_SIZE[::-1])[::-1], np.ones(_SIZE[::-1])])  # x, y and 1
_X, _Y = ((_PIXELS[axis] - _ORIGIN[axis]) / _PX_PER_SPACING for axis in (0, 1))
_CORNERS = np.array([(x, y, 1) for x in (-4, _SIZE[0] + 4) for y in (-4, _SIZE[1] + 4)]).T
_EYE_CENTRES = np.array([(_ORIGIN[0] + x * _PX_PER_SPACING, _ORIGIN[1], 1) for x in (-0.5, 0.5)]).T
_EYES = ((np.abs(_X) - 0.5) / 0.33) ** 2 + (_Y / 0.2) ** 2 < 1
_RIGID = ~_EYES & (_Y < 0.85) & (_X**2 + ((_Y + 0.1) / 1.5) ** 2 < 1)  # no lids, lips or jaw
_NOSE = np.exp(-((_X / 0.25) ** 2) - ((_Y - 0.5) / 0.3) ** 2)
_UPPER_HEAD = ~_EYES & (_Y < -0.15) & ((_X / 1.15) ** 2 + ((_Y + 0.3) / 1.45) ** 2 < 1)
_BROWS = (np.abs(_X) < 0.85) & (_Y > -0.6)
_HAIR_PARTS = (_BROWS, *(~_BROWS & part for part in (_X < -0.6, np.abs(_X) <= 0.6, _X > 0.6)))

# The columns of `SkinLight.levels`: the colour camera's patches above the mouth, then the hair,
# then as many cells of the clothes as are in the picture.
_PATCHES = np.concatenate([GRID[:2, ::3].ravel(), GRID[:2, 1:3].ravel(), BRIDGE, FOREHEAD])
ZONES = (slice(0, 4), slice(4, 10), slice(10, 13))  # cheeks, nose, forehead
HAIR = slice(len(_PATCHES), len(_PATCHES) + len(_HAIR_PARTS))
CLOTHES = slice(HAIR.stop, None)
_BOXES = np.array(
    [(np.abs(_X - x) <= w / 2) & (np.abs(_Y - y) <= h / 2) for x, y, w, h in LAYOUT[_PATCHES]]
)

_SKIN = _BOXES.any(axis=0)
_Level = TypeVar("_Level", np.uint8, np.float32)


@dataclass(frozen=True)
class Limits:
    hair_light: tuple[float, float] = (0.08, 0.5)  # of the skin's; darker still is the room behind
    min_pixels: int = 30  # of the canvas, in a patch or a part of the hair
    margin: float = 0.15  # eye spacings from the edge of the frame, so that a sway stays inside
    max_slip: float = 0.15  # eye spacings between the alignment and the mesh
    min_light: float = 0.15  # of the template's; a darker frame is not aligned
    max_misfit: float = 0.05  # in the texture; more is glare or shadow, which must not pull the fit
    speed_share: float = 0.5  # of the newest frame, in the estimate of the head's speed


LIMITS = Limits()


class SkinTracker:
    """From one template on. When it has slipped, a new one is needed."""

    def __init__(self, frame: Frame, head: Head) -> None:
        left, right = np.array(head.eyes)
        across = (right - left) / _PX_PER_SPACING
        axes = np.column_stack([across, (-across[1], across[0])])
        self._first = np.eye(3)
        self._first[:2] = np.column_stack([axes, (left + right) / 2 - axes @ _ORIGIN])
        self._place = self._first.copy()  # from the canvas to the frame
        self._since_s = frame.at_s
        self._halvings = max(1, int(math.log2(head.spacing_px / _PX_PER_SPACING) + 0.3))
        template = self._canvas(*self._light(frame.pixels))
        places = np.tensordot(self._first[:2], _PIXELS, 1)
        beyond = np.reshape(frame.pixels.shape[::-1], (2, 1, 1)) - places
        inside = np.minimum(places, beyond).min(axis=0) > LIMITS.margin * head.spacing_px
        self._texture, self._fitted = _texture(template), (_RIGID & inside).ravel()
        self._solver = _solver(self._texture, self._fitted)
        self._level = float(np.median(template[_SKIN]))
        self._patches = _patches(template / max(self._level, 1e-6), inside)
        self._bends, self._step_px = np.zeros(6), np.zeros(2)
        self._clothes = Clothes(frame.pixels.shape, head)

    def slipped(self, head: Head) -> bool:
        eyes = self._place[:2] @ _EYE_CENTRES
        return max(map(math.dist, eyes.T, head.eyes)) > LIMITS.max_slip * head.spacing_px

    def measure(self, frame: Frame) -> SkinLight:
        before_px = self._middle_px()
        self._place[:2, 2] += self._step_px  # a brisk move would outrun the alignment
        light, to_light = self._light(frame.pixels)
        canvas = self._canvas(light, to_light)
        if canvas[_SKIN].mean() > LIMITS.min_light * self._level:
            for _ in range(2):
                self._align(canvas)
                canvas = self._canvas(light, to_light)
        self._step_px += LIMITS.speed_share * (self._middle_px() - before_px - self._step_px)
        (wide, shear, right), (skew, tall, down), _ = np.linalg.solve(self._first, self._place)
        moved = np.array([[wide - 1, shear], [skew, tall - 1]]) @ _ORIGIN + (right, down)
        pose = [*np.log(np.clip([wide, tall], 0.1, 10)), shear, skew, *moved / _PX_PER_SPACING]
        levels = np.append(self._patches @ canvas.ravel(), self._clothes.measure(frame.pixels))
        return SkinLight(self._since_s, levels, np.append(pose, self._bends))

    def _middle_px(self) -> Reals:
        return np.asarray(self._place[:2] @ (*_ORIGIN, 1))

    def _align(self, canvas: Floats) -> None:
        misfit = (_texture(canvas) - self._texture).ravel()[self._fitted]
        step = self._solver @ misfit.clip(-LIMITS.max_misfit, LIMITS.max_misfit)
        stretch = (step[:4].reshape(2, 2) / _PX_PER_SPACING).clip(-0.05, 0.05)
        change = np.eye(3)
        change[:2] += np.column_stack([stretch, step[4:6].clip(-3, 3) - stretch @ _ORIGIN])
        self._place, self._bends = self._place @ np.linalg.inv(change), step[6:12] / _PX_PER_SPACING

    def _light(self, pixels: Pixels) -> tuple[Floats, Reals]:
        """A small picture of the head in linear units, and the way to it from the frame."""
        step = 2**self._halvings
        corners = self._place[:2] @ _CORNERS
        size = np.array(pixels.shape[::-1]) // step
        left, top = np.clip(corners.min(axis=1) // step, 0, size - 1).astype(int)
        far = corners.max(axis=1) // step + 1
        right, bottom = np.clip(far, (left + 1, top + 1), size).astype(int)
        small = pixels[top * step : bottom * step, left * step : right * step]
        # Every pixel counts: skipping some would let a moving edge alias into the size.
        for _ in range(self._halvings - 1):
            small = _halved(small)
        middle = 0.5 / step - 0.5
        to_light = np.array([[1 / step, 0, middle - left], [0, 1 / step, middle - top]])
        return _halved(np.asarray(cv2.LUT(small, LINEAR), np.float32)), to_light

    def _canvas(self, light: Floats, to_light: Reals) -> Floats:
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        canvas = cv2.warpAffine(
            light, to_light @ self._place, _SIZE, flags=flags, borderMode=cv2.BORDER_REPLICATE
        )
        return np.asarray(canvas, np.float32)


def _halved(picture: NDArray[_Level]) -> NDArray[_Level]:
    half = cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return np.asarray(half, picture.dtype)


def _texture(canvas: Floats) -> Floats:
    """The log of the light, less its broad shading, which changes with the LEDs."""
    logs = cv2.log(cv2.GaussianBlur(canvas, (5, 5), 0.8) + np.float32(0.01))
    return np.asarray(logs - cv2.GaussianBlur(logs, (13, 13), 3), np.float32)


def _solver(texture: Floats, fitted: NDArray[np.bool_]) -> Floats:
    """From a misfit in the texture to an affine step, six bends, and three changes of contrast.

    The bends are what a turn of the head does beyond the affine part. They keep it out of the size.
    """
    down, across = np.gradient(texture)
    affine = [across * _X, across * _Y, down * _X, down * _Y, across, down]
    bends = [slope * field for field in (_X**2, _Y**2, _NOSE) for slope in (across, down)]
    columns = np.array([*affine, *bends, texture, texture * _X, texture * _Y]).reshape(15, -1)
    weighted = (columns * (1 - 0.9 * _NOSE.ravel()) ** 2)[:, fitted]  # the nose's shadows move
    normal = weighted @ columns[:, fitted].T + 1e-6 * np.eye(len(columns))
    return np.asarray(np.linalg.solve(normal, weighted), np.float32)


def _patches(relative: Floats, inside: NDArray[np.bool_]) -> Floats:
    """A row of weights for each patch and each part of the hair; zeros if it is not in sight.

    Hair, brows and a cap have no blood, and lean with the face under the same LEDs.
    """
    dark = (relative > LIMITS.hair_light[0]) & (relative < LIMITS.hair_light[1]) & _UPPER_HEAD
    hair = cv2.erode(dark.view(np.uint8), np.ones((3, 3), np.uint8)) > 0
    masks = (np.array([*_BOXES, *(hair & part for part in _HAIR_PARTS)]) & inside).reshape(
        -1, _X.size
    )
    sizes = masks.sum(axis=1, keepdims=True)
    return np.asarray(masks * (sizes >= LIMITS.min_pixels) / sizes.clip(1), np.float32)
