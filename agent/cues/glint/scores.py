"""How well each eye has shown the code, at each look that has passed."""

from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from agent.challenge.schedule import Look
from agent.cues.evidence import Evidence
from agent.cues.glint import obstacles
from agent.cues.glint.decode import decode
from agent.cues.glint.slots import slot_samples
from agent.perception.eye.sample import EyeSample

Votes = Mapping[int, int]  # the index into PAIRS that was decoded in each slot


@dataclass(frozen=True)
class Score:
    look: Look
    at_s: float
    slots: range
    samples: Mapping[int, EyeSample]  # by slot
    votes: list[Votes]  # of each eye
    matched: list[int]
    code: tuple[int, ...]

    @property
    def passed(self) -> bool:
        return max(self.matched) >= self.look.pass_mark

    @cached_property
    def shaded(self) -> bool:
        return obstacles.shaded(self.samples, self.code)


def scores(evidence: Evidence) -> list[Score]:
    """Up to the first that passed."""
    return evidence.shared(_scores, bisect_right(evidence.challenge.looks_s, evidence.until_s))


def read_samples(evidence: Evidence) -> Mapping[int, EyeSample] | None:
    """By slot, for a supporting cue. None until every stimulus has been given.

    Where the config requires such cues, they get the whole code, however soon it passed.
    """
    challenge, whole = evidence.challenge, bool(evidence.settings.require)
    if evidence.until_s < max(challenge.done_s, challenge.looks_s[-1] if whole else 0):
        return None
    return slot_samples(evidence, challenge.scored[-1]) if whole else scores(evidence)[-1].samples


def votes(evidence: Evidence, samples: Mapping[int, EyeSample], side: int) -> Votes:
    """What one eye showed in each slot where it could be read."""
    return decode({slot: s.eyes[side] for slot, s in samples.items() if s.eyes}, evidence.rig)


def matches(evidence: Evidence, decoded: Votes, lag: int = 0) -> int:
    code = evidence.challenge.code
    return sum(0 <= slot - lag < len(code) and code[slot - lag] == v for slot, v in decoded.items())


def _scores(evidence: Evidence) -> list[Score]:
    challenge, found = evidence.challenge, list[Score]()
    for look, slots, at_s in zip(challenge.looks, challenge.scored, challenge.looks_s, strict=True):
        if at_s > evidence.until_s or (found and found[-1].passed):
            break
        samples = slot_samples(evidence, slots)
        eyes = [votes(evidence, samples, side) for side in (0, 1)]
        matched = [matches(evidence, eye) for eye in eyes]
        found.append(Score(look, at_s, slots, samples, eyes, matched, challenge.code))
    return found
