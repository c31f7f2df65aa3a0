"""What the SVM weighs: the paper's feature, and how well the patches agree in phase."""

import math
from dataclasses import dataclass

from agent.pulse.buffer import Window
from agent.pulse.cfrppg import correspondence
from agent.pulse.cleaning import clean
from agent.pulse.rhythm import Rhythm, find_rhythm

SHORTEST_S = 2.5  # two beats of a slow heart
FEATURES = ("sharpness", "height", "coherence", "prominence", "harmonic", "agreement")


@dataclass(frozen=True)
class Reading:
    seconds: float
    rhythm: Rhythm
    features: dict[str, float]


def read(window: Window, since_s: float) -> Reading | None:
    """None while the window is too short, or if too little skin is usably lit."""
    cleaned = clean(window) if window.seconds >= SHORTEST_S else None
    if cleaned is None:
        return None
    rhythm, response = find_rhythm(window, cleaned, since_s), correspondence(window)
    values = (
        float(response.sharpness.mean()),
        math.log(max(float(response.height.mean()), 1e-3)),
        math.log1p(rhythm.coherence),
        math.log1p(rhythm.prominence),
        math.log1p(rhythm.harmonic),
        rhythm.agreement,
    )
    return Reading(window.seconds, rhythm, dict(zip(FEATURES, values, strict=True)))
