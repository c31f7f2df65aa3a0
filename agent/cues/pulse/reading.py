"""One look at the colour camera's pulse, from the ring's spectra to a finding.

A linear SVM says whether the skin has a spectral peak. rejection.py asks what else it could be.
"""

from dataclasses import dataclass

import numpy as np

from agent.causes import Cause
from agent.cues.pulse.absence import why_none
from agent.cues.pulse.cfrppg import Correspondence
from agent.cues.pulse.changes import SKIN_CELLS
from agent.cues.pulse.features import features
from agent.cues.pulse.limits import LIMITS
from agent.cues.pulse.peak import find_peak
from agent.cues.pulse.rejection import rejections
from agent.cues.pulse.spectra import Spectra
from agent.cues.rules import Refusal
from agent.events import Finding
from models.pulse import PulseParameters


@dataclass(frozen=True, eq=False)
class PulseReading:
    finding: Finding
    found: Correspondence | None = None  # None if the window could not be scored
    score: float | None = None  # the SVM's
    refusals: tuple[Refusal, ...] = ()  # of a score that reached the limit

    @property
    def zones(self) -> dict[str, float] | None:
        """CFrPPG's response in each. None without a pulse, whose map would be of noise."""
        pulsing = self.refusals or self.finding.outcome == "pass"
        if not (self.found and pulsing):
            return None
        return {zone: round(response, 2) for zone, response in self.found.zones.items()}


def judge(
    spectra: Spectra | None, parameters: PulseParameters, challenged_s: float | None = None
) -> PulseReading:
    if spectra is None:
        why = f"a pulse needs {LIMITS.min_window_s} s of skin, and less was seen"
        return PulseReading(Finding("unknown", Cause.WEAK_PULSE, why))
    if unjudged := obstacle(spectra):
        return PulseReading(unjudged)
    found = Correspondence(spectra, peak := find_peak(spectra), parameters.min_spread)
    score, limit = parameters.score(features(spectra, peak)), parameters.limit
    if score < limit:
        return PulseReading(why_none(spectra, peak, score, limit), found, score)
    if refusals := tuple(rejections(found, challenged_s)):
        return PulseReading(refusals[0].finding(), found, score, refusals)
    detail = "the whole face shows a pulse that light and movement do not explain"
    passed = Finding("pass", None, detail, score, limit, {"bpm": 60 * peak.hz})
    return PulseReading(passed, found, score)


def too_slow(fps: float) -> Finding | None:
    if fps >= LIMITS.min_fps:
        return None
    detail = f"the picture has {fps:.1f} frames a second, and a pulse needs {LIMITS.min_fps:.0f}"
    return Finding("unknown", Cause.SLOW_CAMERA, detail, fps, LIMITS.min_fps)


def obstacle(spectra: Spectra) -> Finding | None:
    """Why this window cannot be scored, if it cannot."""
    recent = [block.changes for block in spectra.blocks[-4:]]
    usable = max(float(changes.usable[:, SKIN_CELLS].mean()) for changes in recent)
    if usable < LIMITS.min_usable_skin:
        dark = np.median(recent[-1].levels[:, 1]) < 128
        cause = Cause.DIM_LIGHT if dark else Cause.BRIGHT_LIGHT
        why = f"most of the skin is too {'dark' if dark else 'bright'}"
        return Finding("unknown", cause, why, usable, LIMITS.min_usable_skin)
    if np.ptp(recent[-1].levels, axis=1).max() < LIMITS.min_saturation:
        return Finding(
            "unknown", Cause.NO_COLOUR, "the picture has no colour, so it shows no pulse"
        )
    return too_slow(spectra.fps)
