"""The light below the jaw and beside the neck, in cells that are fixed in the frame.

Clothes have no blood, and are lit by the same LEDs as the face, so they show the LEDs' own ripple.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from agent.perception.face.head import Head
from drivers.arrays import Floats
from drivers.door import LINEAR, Pixels

_ROWS, _COLUMNS = 44, 16  # over the whole frame; often only a strip of the shoulders is in it
_SAMPLES = 8  # pixels each way stand for a cell


@dataclass(frozen=True)
class Limits:
    """Where skin may be, in eye spacings from between the eyes."""

    head_middle: float = 0.3
    head_half: tuple[float, float] = (1.3, 1.6)  # across and down
    neck_half_width: float = 0.8
    neck_end: float = 2.4
    jaw: float = 1.0


LIMITS = Limits()


class Clothes:
    def __init__(self, shape: tuple[int, ...], head: Head) -> None:
        middles = np.indices((_ROWS, _COLUMNS))[::-1].reshape(2, -1).T + 0.5
        places_px = middles / (_COLUMNS, _ROWS) * shape[::-1]
        x, y = ((places_px - np.mean(head.eyes, axis=0)) / head.spacing_px).T
        wide, tall = LIMITS.head_half
        on_head = np.hypot(x / wide, (y - LIMITS.head_middle) / tall) < 1
        on_neck = (np.abs(x) < LIMITS.neck_half_width) & (y < LIMITS.neck_end)
        self._cells = (y > LIMITS.jaw) & ~on_head & ~on_neck

    def measure(self, pixels: Pixels) -> Floats:
        size = 2 * _SAMPLES * _COLUMNS, _SAMPLES * _ROWS
        sparse = cv2.LUT(cv2.resize(pixels, size, interpolation=cv2.INTER_NEAREST), LINEAR)
        cells = cv2.resize(sparse, (_COLUMNS, _ROWS), interpolation=cv2.INTER_AREA)
        return np.asarray(cells.ravel()[self._cells], np.float32)
