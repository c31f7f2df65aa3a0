"""The `relief` cue: the face has a nose.

Move a matt surface's light sideways by a small angle a, and its log brightness changes by a times
its slope. So as the LED pairs alternate, the balance between a patch and its mirror twin measures
how far the surface turns between the two. On a face the flanks of the nose turn more than the
cheeks beside them. On a sheet, flat or bent, the turn grows with the width, so the nose's is a
third of the cheeks'; along a fold it is no more than theirs. Daylight dilutes both alike.
"""

import numpy as np

from agent.challenge import PAIRS
from agent.events import Finding
from agent.evidence import Evidence
from agent.eye import shading
from agent.eye.sample import IRIS_MM
from agent.eye.slots import slot_samples

LEAST_RATIO = 1.0  # the nose's turn over the cheeks'
FLAT_RATIO = 0.6
_LEAST_TURN = 0.3  # of the nose, in slope; a bare face in the LEDs' light alone gives over 1
_LEAST_SLOTS = 24
_LEAST_SIGNIFICANCE = 8.0  # a turn over its standard error; shading blind to the code gives about 1


def relief(evidence: Evidence) -> Finding | None:
    challenge, rig = evidence.challenge, evidence.rig
    if evidence.until_s < challenge.code_end_s:
        return None
    seen = [
        (challenge.code[slot], sample.shading, sample.eyes[0].iris_px)
        for slot, sample in slot_samples(evidence, challenge.scored).items()
        if sample.shading is not None
    ]
    if len(seen) < _LEAST_SLOTS:
        return Finding("unknown", "no_eye", f"a face in {len(seen)} slots, needs {_LEAST_SLOTS}")
    symbols, light, irises_px = (np.array(column) for column in zip(*seen, strict=True))
    distance_mm = rig.nir.focal_px * IRIS_MM / np.median(irises_px)
    angles = np.array(rig.nir_leds_mm)[np.array(PAIRS)[symbols]].mean(axis=1) / distance_mm
    # From each slot to the next, so that a slowly turning head drops out.
    moves, changes = np.diff(angles, axis=0), np.diff(shading.balance(light), axis=0)
    solver = np.linalg.pinv(moves)
    slopes = solver @ changes
    errors = (changes - moves @ slopes).std(axis=0) * np.linalg.norm(solver[0]) + 1e-9
    # Medians, since a spot of gloss or a spectacle rim may sit on a patch.
    turns, sureness = (
        np.split(row, [len(shading.NOSE)]) for row in (slopes[0], slopes[0] / errors)
    )
    (nose, cheeks), (nose_sure, cheeks_sure) = (
        [float(np.median(part)) for part in parts] for parts in (turns, sureness)
    )
    ratio = nose / max(cheeks, _LEAST_TURN)
    detail = f"the nose turns {ratio:.2f} times as far as the cheeks, needs {LEAST_RATIO}"
    if nose_sure >= _LEAST_SIGNIFICANCE and ratio >= LEAST_RATIO:
        return Finding("pass", "ok", detail, ratio, LEAST_RATIO)
    if max(nose_sure, cheeks_sure) < _LEAST_SIGNIFICANCE:
        detail = "the face's shading did not follow the LEDs"
    elif cheeks >= _LEAST_TURN and cheeks_sure >= _LEAST_SIGNIFICANCE and ratio < FLAT_RATIO:
        return Finding("fail", "flat", detail, ratio, LEAST_RATIO)
    return Finding("unknown", "weak_signal", detail, ratio, LEAST_RATIO)
