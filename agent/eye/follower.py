"""One eye of a face, measured from frame to frame."""

import math

from agent.eye import pupil as finder
from agent.eye import spots
from agent.eye.outline import Outline
from agent.eye.sample import Eye, Pupil
from drivers.door import Frame, Pixels
from drivers.rig import Point

_PUPIL_OF_IRIS = (0.15, 0.75)  # 1.8 to 9 mm
_GAZE = (0.9, 0.6)  # how far a pupil strays from the eye's centre, across and down, in irises
_SEARCH_EVERY_S = 0.15  # a search costs as much as following for ten frames
_DOUBTFUL_SUPPORT = 0.55  # a followed outline with less may have slid onto a lash or a rim


class EyeFollower:
    def __init__(self, tones: bool, grain: bool) -> None:
        self._tones, self._grain = tones, grain
        self._last: Pupil | None = None
        self._searched_s = -math.inf

    def measure(self, frame: Frame, centre: Point, iris_px: float) -> Eye:
        image = frame.pixels
        outline = self._outline(frame, centre, iris_px)
        pupil = outline.pupil if outline else None
        self._last = pupil or self._last
        # A pupil that glare, the on-axis or the blue LED hides is still where it was.
        place = self._last or Pupil(*centre, 0.3 * iris_px)
        glints, glare = spots.glints(image, place, iris_px)
        faint = spots.faint(image, pupil, glints, iris_px) if pupil and glints else ()
        return Eye(centre, iris_px, pupil, glints, glare, None, faint)

    def _outline(self, frame: Frame, centre: Point, iris_px: float) -> Outline | None:
        outline = finder.follow(frame.pixels, self._last) if self._last else None
        if outline and not _fits(outline.pupil, centre, iris_px):
            outline = None
        doubtful = outline is None or outline.support < _DOUBTFUL_SUPPORT
        if doubtful and frame.at_s - self._searched_s >= _SEARCH_EVERY_S:
            self._searched_s = frame.at_s
            return _search(frame.pixels, centre, iris_px) or outline
        return outline


def _fits(pupil: Pupil, centre: Point, iris_px: float) -> bool:
    return (
        _PUPIL_OF_IRIS[0] * 0.8 <= pupil.diameter / iris_px <= _PUPIL_OF_IRIS[1]
        and abs(pupil.x - centre[0]) <= _GAZE[0] * iris_px
        and abs(pupil.y - centre[1]) <= _GAZE[1] * iris_px
    )


def _search(image: Pixels, centre: Point, iris_px: float) -> Outline | None:
    (x, y), across, down = centre, _GAZE[0] * iris_px, _GAZE[1] * iris_px
    sizes_px = _PUPIL_OF_IRIS[0] * iris_px, _PUPIL_OF_IRIS[1] * iris_px
    outline = finder.find(image, (x - across, y - down, x + across, y + down), sizes_px)
    return outline if outline and _fits(outline.pupil, centre, iris_px) else None
