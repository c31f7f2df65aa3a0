"""Whether the colour picture is bright and steady enough. Only commissioning asks this."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from agent.commissioning.probe import level
from agent.commissioning.result import Result
from agent.engine.symptoms.picture import tiles
from drivers.arrays import Floats
from drivers.door import Frame

_MIN_LEVEL = 25.0
_MAX_DRIFT = 0.03
_MIN_RUNS = 2


@dataclass(frozen=True, eq=False)
class Shot:
    """What is kept of a colour frame."""

    start_s: float
    locked: bool
    level: float
    tiles: Floats

    @classmethod
    def of(cls, frame: Frame) -> "Shot":
        return cls(frame.start_s, frame.locked, level(frame), tiles(frame.pixels))


def brightness(shots: Sequence[Shot]) -> Result:
    grey = max((shot.level for shot in shots), default=_MIN_LEVEL)
    return Result.of(
        "rgb picture",
        grey >= _MIN_LEVEL,
        f"The colour camera's grey level is {grey:.0f}, and needs {_MIN_LEVEL:.0f}",
        "Take the cap off the lens, or light the face better.",
        "camera:rgb",
    )


def drift(runs: Sequence[Sequence[Shot]]) -> Iterator[Result]:
    """From runs of frames whose exposure has had time to lock. Nothing, while there are too few."""
    pictures = [np.array([shot.tiles for shot in run]) for run in runs if len(run) > 1]
    if len(pictures) >= _MIN_RUNS:
        change = float(
            np.ptp([np.median(p - pictures[0][0], axis=(1, 2)).mean() for p in pictures])
        )
        yield Result.of(
            "steady light",
            change <= _MAX_DRIFT,
            f"The locked picture drifts by {change:.1%}; the limit is {_MAX_DRIFT:.0%}",
            "Shade the door from changing light, and turn off any backlight compensation.",
        )
