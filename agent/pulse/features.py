"""What the SVM weighs: the paper's feature, and how well the patches agree in phase."""

import math

from agent.pulse.buffer import Window
from agent.pulse.cfrppg import correspondence
from agent.pulse.rhythm import Rhythm

FEATURES = ("sharpness", "height", "coherence", "prominence", "harmonic", "agreement")


def features(window: Window, rhythm: Rhythm) -> dict[str, float]:
    response = correspondence(window)
    values = (
        float(response.sharpness.mean()),
        math.log(max(float(response.height.mean()), 1e-3)),
        math.log1p(rhythm.coherence),
        math.log1p(rhythm.prominence),
        math.log1p(rhythm.harmonic),
        rhythm.agreement,
    )
    return dict(zip(FEATURES, values, strict=True))
