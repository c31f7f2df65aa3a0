"""The moments at which the daemon would look at the pulse, for footage that is already measured."""

import math
from collections.abc import Iterable, Iterator

from agent.challenge import LOOK_EVERY_S, Challenge
from agent.face.sample import FaceSample, NoFace
from agent.face.track import Track
from agent.pulse.buffer import Window


def looks(
    samples: Iterable[FaceSample | NoFace], challenge: Challenge | None = None
) -> Iterator[tuple[float, Window]]:
    """Each look's time and window. A track that breaks during a challenge ends them."""
    track, due_s = None, challenge.done_s if challenge else -math.inf
    for sample in samples:
        if isinstance(sample, NoFace):
            lit = unbroken = False
        else:
            lit = bool(challenge and challenge.shines_during(sample.start_s, sample.at_s))
            unbroken = bool(track and track.continues(sample, lit=lit))
        if not unbroken:
            if challenge and sample.at_s > challenge.start_s:
                return
            track = None
        if isinstance(sample, FaceSample):
            track = track or Track(sample)
            track.add(sample, lit=lit)
            if sample.at_s >= due_s:
                due_s = sample.at_s + LOOK_EVERY_S
                yield sample.at_s, track.pulse.window()
