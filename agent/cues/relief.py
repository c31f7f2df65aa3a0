"""The `relief` cue: the face has a nose.

Move a matt surface's light sideways by a small angle a, and its log brightness changes by a times
its slope. So as the LED pairs alternate, the balance between a patch and its mirror twin measures
the difference in slope between the two. On a face it is larger across the flanks of the nose than
across the cheeks beside them. On a sheet, flat or bent, it grows with the width, so the nose's is a
third of the cheeks'; along a fold it is no more than theirs. Daylight dilutes both alike.
"""

from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from agent.causes import Cause
from agent.challenge.schedule import PAIRS
from agent.cues.evidence import Evidence
from agent.cues.glint.slots import slot_samples
from agent.events import Finding
from agent.perception.eye import shading
from agent.perception.eye.sample import IRIS_MM, EyeSample
from drivers.arrays import Floats


@dataclass(frozen=True)
class Limits:
    min_ratio: float = 1.0  # the nose's slope over the cheeks'
    flat_ratio: float = 0.6
    # of the nose, in slope; a bare face in the LEDs' light alone gives over 1
    min_slope: float = 0.3
    light: tuple[float, float] = (0.002, 0.97)  # a patch outside this is black or burnt out
    sigmas_to_fail: float = 3.0
    min_slots: int = 16
    min_significance: float = 8.0


LIMITS = Limits()


class Slope(NamedTuple):
    value: float
    significance: float  # over its standard error; shading that is blind to the code gives about 1


def relief(evidence: Evidence) -> Finding | None:
    """At each of the code's looks, until it can tell."""
    challenge = evidence.challenge
    ended = bisect_right(challenge.looks_s, evidence.until_s)
    finding = evidence.shared(_at_the_last_look, ended) if ended else None
    waits = finding and finding.outcome == "unknown" and ended < len(challenge.looks)
    return None if waits else finding


def _at_the_last_look(evidence: Evidence) -> Finding:
    challenge = evidence.challenge
    slots = challenge.scored[bisect_right(challenge.looks_s, evidence.until_s) - 1]
    samples = slot_samples(evidence, slots)
    if (measured := slopes(evidence, samples)) is None:
        if sum(sample.shading is not None for sample in samples.values()) < LIMITS.min_slots:
            return Finding(
                "unknown", Cause.EYES_HIDDEN, f"a face was seen in under {LIMITS.min_slots} slots"
            )
        return Finding(
            "unknown", Cause.UNSTEADY_LIGHT, "the nose was burnt out, black or out of the picture"
        )
    (nose, cheeks), limit = measured, LIMITS.min_ratio
    ratio = nose.value / max(cheeks.value, LIMITS.min_slope)
    found = f"relief {ratio:.2f}, needs {limit} or more"
    if nose.significance >= LIMITS.min_significance and ratio >= limit:
        return Finding("pass", None, f"the nose stands out: {found}", ratio, limit)
    if cheeks.significance < LIMITS.min_significance:
        # A rolling shutter's long slots let a relay's glints pass.
        if is_a_late_copy(evidence, slots, 1 / evidence.rig.nir.fps, LIMITS.min_significance):
            why = "the shading follows the LEDs a frame late, on a flat face"
            return Finding("unknown", Cause.COPIED_CODE, why, ratio, limit)
        why = "the face's shading did not clearly follow the LEDs"
        return Finding("unknown", Cause.WEAK_SIGNAL, why, ratio, limit)
    at_most = nose.value + LIMITS.sigmas_to_fail * nose.value / (nose.significance or np.inf)
    if cheeks.value >= LIMITS.min_slope and at_most < LIMITS.flat_ratio * cheeks.value:
        return Finding(
            "fail", Cause.FLAT, f"the face is flat, as a photo is: {found}", ratio, limit
        )
    cause = Cause.FLAT if _looks_flat(nose, cheeks) else Cause.WEAK_SIGNAL
    return Finding("unknown", cause, f"the nose hardly stands out: {found}", ratio, limit)


def is_a_late_copy(
    evidence: Evidence, slots: range, late_s: float, min_significance: float = 0.0
) -> bool:
    """Does a flat face follow the code so late? If the LEDs were late, a nose would show.

    Unless the glints have shown that lag, the shading must, by `min_significance`.
    """
    late = slopes(evidence, slot_samples(evidence, slots, late_s))
    return bool(late and late[1].significance >= min_significance and _looks_flat(*late))


def _looks_flat(nose: Slope, cheeks: Slope) -> bool:
    """Enough to name the cause of a refusal, though not to say `fail`."""
    return nose.value < LIMITS.flat_ratio * max(cheeks.value, LIMITS.min_slope)


def slopes(evidence: Evidence, samples: Mapping[int, EyeSample]) -> tuple[Slope, Slope] | None:
    """The difference in slope across the nose, and across the cheeks beside it."""
    seen = [
        (evidence.challenge.code[slot], sample.shading, sample.eyes[0].iris_px)
        for slot, sample in samples.items()
        if sample.shading is not None and _usable(sample.shading[:-2])
    ]
    if len(seen) < LIMITS.min_slots:
        return None
    symbols, light, irises_px = (np.array(column) for column in zip(*seen, strict=True))
    distance_mm = evidence.rig.nir.focal_px * IRIS_MM / np.median(irises_px)
    angles = np.array(evidence.rig.nir_leds_mm)[np.array(PAIRS)[symbols]].mean(axis=1) / distance_mm
    # From each slot to the next, so that a slowly turning head drops out.
    moves, changes = np.diff(angles, axis=0), np.diff(shading.balance(light), axis=0)
    solver = np.linalg.pinv(moves)
    fitted = solver @ changes
    errors = (changes - moves @ fitted).std(axis=0) * np.linalg.norm(solver[0]) + 1e-9
    patches = np.column_stack([fitted[0], fitted[0] / errors])
    # Medians, since a spot of gloss or a spectacle rim may sit on a patch.
    nose, cheeks = (np.median(part, axis=0) for part in np.split(patches, [len(shading.NOSE)]))
    return Slope(*nose.tolist()), Slope(*cheeks.tolist())


def _usable(light: Floats) -> bool:
    """A spot of gloss may burn out a patch or two; the medians bear that."""
    return int(np.count_nonzero((light < LIMITS.light[0]) | (light > LIMITS.light[1]))) <= 2
