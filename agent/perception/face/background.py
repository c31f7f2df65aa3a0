"""The light on the room behind a face: a lamp that fakes a pulse shows there too."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from drivers.arrays import Floats
from drivers.door import Box, Pixels

PARTS = 16  # the frame is cut 4 by 4, so that a passer-by spoils only some of it
_TILES = 16  # across and down; a tile is background as a whole or not at all
_PART_OF = np.kron(np.arange(PARTS).reshape(4, 4), np.ones((4, 4), int)).ravel()
_MEMBERS = (np.arange(PARTS)[:, None] == _PART_OF).astype(np.float32)
_X, _Y = (np.indices((_TILES, _TILES))[::-1].reshape(2, -1) + 0.5) / _TILES


@dataclass(frozen=True)
class Limits:
    # Black and burnt-out tiles show no lamp, and seem free of noise.
    usable_levels: tuple[float, float] = (6.0, 243.0)


LIMITS = Limits()


class Background:
    """Chains each part's change from frame to frame, over the tiles that were clear in both.

    So a head that moves across a tile leaves no step in the signal.
    """

    def __init__(self) -> None:
        self._tiles = np.zeros((_TILES**2, 3), np.float32)
        self._clear = np.zeros(_TILES**2, bool)
        self._colours = np.full((PARTS, 3), 100, np.float32)

    def measure(self, pixels: Pixels, faces: Sequence[Box]) -> tuple[Floats, NDArray[np.bool_]]:
        """Each part's colour, on a scale of its own, and whether any of it could be seen."""
        tiles = _tile_means(pixels)
        low, high = LIMITS.usable_levels
        clear = (tiles[:, 1] > low) & (tiles.max(axis=1) < high)
        for face in faces:
            clear &= ~_covered(face, *pixels.shape[1::-1])
        members = _MEMBERS * (clear & self._clear)
        self._colours = self._colours * (members @ tiles + 1) / (members @ self._tiles + 1)
        self._colours = self._colours.clip(1, 1e4)
        self._tiles, self._clear = tiles, clear
        return self._colours, np.asarray(members.any(axis=1))


def _covered(face: Box, width: int, height: int) -> NDArray[np.bool_]:
    """The tiles that may hold some of this person's skin: face, ears, scalp or neck."""
    left, top, right, bottom = face
    across = (np.abs(_X * width - (left + right) / 2) - width / _TILES / 2) / (right - left)
    down = (_Y * height - (top + bottom) / 2) / (bottom - top)
    head = (across.clip(0) / 0.6) ** 2 + (down / 0.85) ** 2 < 1
    return np.asarray(head | ((down > 0) & (across < 0.45)))


def _tile_means(pixels: Pixels) -> Floats:
    height, width = (max(1, side // _TILES) for side in pixels.shape[:2])
    bands = pixels[: height * _TILES, : width * _TILES].reshape(_TILES, height, -1)
    columns = np.stack([cv2.reduce(band, 0, cv2.REDUCE_SUM, dtype=cv2.CV_32F) for band in bands])
    shares = np.full(width, 1 / (height * width), np.float32)
    return np.asarray(shares @ columns.reshape(-1, width, 3), np.float32)
