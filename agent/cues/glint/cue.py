"""The `glint` cue, against anything that does not watch the LEDs: a print, a screen, a recording.

Each slot lights 2 of 4 LEDs, drawn independently, and each eye casts one vote a slot. Hidden,
mixed and dropped slots are misses. So a blind guess matches a slot one time in six at most. The
code is scored at a few looks that are fixed beforehand, and `blind_pass_bound` is the chance that
either eye reaches the pass mark at any of them, in any challenge of one request.
"""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from agent.causes import Cause
from agent.challenge.schedule import PAIRS, TIMING
from agent.cues.evidence import Evidence
from agent.cues.glint.obstacles import eye_obstacle
from agent.cues.glint.scores import Score, Votes, matches, scores
from agent.cues.relief import is_a_late_copy, slopes
from agent.events import Finding, Outcome
from agent.perception.eye.sample import EyeSample


@dataclass(frozen=True)
class Limits:
    min_legible: float = 0.75  # of the slots, before wrong ones count against a person
    max_share_to_fail: float = 0.4  # right answers among them; guessing gets a sixth
    # In slots. They are never tried for a pass, only to withhold a fail.
    lags: tuple[int, ...] = (-2, -1, 1, 2, 3, 4)
    # of the shading to the code, in standard errors; even a sheet gives more
    min_response: float = 3.0
    min_sightings: int = 5  # of each of three pairs, to show that the glints change at all


LIMITS = Limits()
_SHADED = "something, such as the brim of a cap, kept some LEDs' light from the eyes"


def glint(evidence: Evidence) -> Finding | None:
    if not (so_far := scores(evidence)):
        return None
    score, last = next((s for s in so_far if s.passed), so_far[-1]), evidence.challenge.looks[-1]
    (slots, mark), best = score.look, max(score.matched)
    tally = f"{best} of {slots} slots matched, needs {mark}"
    if score.passed:
        return Finding("pass", None, f"the eyes reflect the LED code: {tally}", best, mark)
    if best + last.slots - slots < last.pass_mark:
        cause, why = _why_not(evidence, score)
        outcome: Outcome = "fail" if cause is Cause.WRONG_CODE else "unknown"
        return Finding(outcome, cause, f"{why}; {tally}", best, mark)
    # Early, so that there is time to take a cap off.
    if score.shaded and best * last.slots < last.pass_mark * slots:
        return Finding("unknown", Cause.CAP, f"{_SHADED}; {tally}", best, mark, spoilt=True)
    return None


def blind_pass_bound() -> float:
    chances, seen, passed = np.ones(1), 0, 0.0  # of each number of matches, not having passed yet
    for slots, mark in TIMING.looks:
        more, guess = slots - seen, 1 / len(PAIRS)
        steps = [math.comb(more, k) * guess**k * (1 - guess) ** (more - k) for k in range(more + 1)]
        chances, seen = np.convolve(chances, steps), slots
        chances, passed = chances[:mark], passed + float(chances[mark:].sum())
    return 2 * TIMING.max_challenges * passed


def _why_not(evidence: Evidence, score: Score) -> tuple[Cause, str]:
    samples, enough = score.samples, LIMITS.min_legible * score.look.slots
    legible = max(map(len, score.votes))
    if lag := _lag(evidence, score.votes, score.look.slots / 2):
        if is_a_late_copy(evidence, score.slots, lag * evidence.challenge.slot_s):
            return Cause.COPIED_CODE, "the glints follow the code out of step, on a flat face"
        return Cause.LED_TIMING, "the glints follow the code out of step"
    if _unlit(evidence, samples, score.votes):
        return Cause.WEAK_SIGNAL, "the light on the face did not change with the LEDs"
    if legible >= enough and max(score.matched) < LIMITS.max_share_to_fail * legible:
        return Cause.WRONG_CODE, "the eyes did not reflect the LED code, as with a photo"
    if len(samples) < enough:
        return Cause.SLOW_CAMERA, f"only {len(samples)} slots held a whole frame of the eye camera"
    if score.shaded:
        return Cause.CAP, _SHADED
    misread = Cause.WEAK_SIGNAL, "too many glints were misread"
    return eye_obstacle([*samples.values()], evidence.rig) or misread


def _lag(evidence: Evidence, eyes: list[Votes], min_legible: float) -> int | None:
    """By how many slots the glints are out of step, if they show the code at all."""
    shares = [
        (matches(evidence, votes, lag) / len(votes), lag)
        for votes in eyes
        for lag in LIMITS.lags
        if len(votes) >= min_legible
    ]
    share, lag = max(shares, default=(0.0, 0))
    return lag if share >= 0.5 else None


def _unlit(evidence: Evidence, samples: Mapping[int, EyeSample], eyes: list[Votes]) -> bool:
    """With dead LEDs a window's reflections may be read. They stand still, as printed ones do."""
    shown = Counter(vote for votes in eyes for vote in votes.values())
    if not shown or sum(count >= LIMITS.min_sightings for count in shown.values()) >= 3:
        return False
    measured = slopes(evidence, samples) or ()
    return all(slope.significance < LIMITS.min_response for slope in measured)
