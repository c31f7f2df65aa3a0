"""The two halves of the pulse test, each measured alone on the evidence of a mask's whole check.

A mask must pass both, and too seldom does for a rate to be counted. So the eye camera's half is
also given decoys: waveforms of any rate and phase, as a lamp could supply, under the same stopping
rule. If the halves are independent, the mask's rate is the product of theirs.

A lamp that shines at 850 nm too is seen by both halves, which are then not independent. So some
decoys also add such a lamp's light to the frames, and hand the infrared half its exact waveform.
"""

import math
from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from agent.cues import infrared_pulse
from agent.cues.analysis.matched_filter import MatchedFilter
from agent.cues.analysis.skin_series import SkinSeries
from agent.cues.evidence import Evidence
from agent.cues.pulse.reading import judge
from agent.perception.eye.skin import HAIR
from agent.study.pulse_windows import windows
from drivers.arrays import Reals

DECOYS = 30
_DECOY_HZ = (0.75, 3.0)
# Where each lamp shines, and its r.m.s. over our LEDs' light. Regression takes the hair and the
# clothes off the skin, so a lamp on those pulses against the waveform.
_LAMPS = (
    *((slice(0, HAIR.stop), depth) for depth in np.geomspace(0.0001, 0.005, 12).tolist()),
    *((slice(HAIR.start, None), -depth) for depth in np.geomspace(0.0005, 0.02, 6).tolist()),
)
LAMP_DECOYS = len(_LAMPS)
_Waveform = Callable[[Reals], Reals]


@dataclass(frozen=True)
class Halves:
    colour_passed: bool  # at any evaluation
    colour_score: float  # the best of them
    infrared_passed: bool  # on the colour camera's waveform, whether or not that passed
    infrared_sigmas: float  # at the evaluation with the best colour score
    decoys_passed: int
    lamp_decoys_passed: int


def measure_halves(evidence: Evidence, seed: int) -> Halves | None:
    """None if the check ended before both halves could be evaluated."""
    rng = np.random.default_rng(seed)
    decoys = [_decoy(rng) for _ in range(DECOYS)]
    lamps = [(_decoy(rng), aim) for aim in _LAMPS]
    rows, fooled, fooled_by_lamps = [], set(), set()
    for at_s, window in windows(evidence.faces, evidence.challenge):
        colour = judge(window, evidence.pulse_parameters, evidence.challenge)
        seen = bisect_right(evidence.eyes, at_s, key=lambda sample: sample.at_s)
        dark = [sample for sample in evidence.dark if sample.at_s <= at_s]
        series = infrared_pulse.usable_series(
            replace(evidence, eyes=evidence.eyes[:seen], dark=dark)
        )
        if not (series and colour.signals and colour.peak):
            continue
        matched = MatchedFilter(series)
        own = infrared_pulse.fit_pulse(matched, colour.signals.face, colour.peak.hz)
        rows.append((colour.finding, infrared_pulse.judge(own, series, colour.peak.amplitude)))
        fooled |= {decoy for decoy in decoys if _passes(matched, *decoy)}
        for (waveform, hz), aim in lamps:
            if _passes(MatchedFilter(under_lamp(series, waveform, *aim)), waveform, hz):
                fooled_by_lamps.add(waveform)
    if not rows:
        return None
    best, beside = max(rows, key=lambda row: row[0].score or 0)
    colour_passed, infrared_passed = (
        any(finding.outcome == "pass" for finding in half) for half in zip(*rows, strict=True)
    )
    counts = len(fooled), len(fooled_by_lamps)
    return Halves(colour_passed, best.score or 0, infrared_passed, beside.score or 0, *counts)


def under_lamp(series: SkinSeries, waveform: _Waveform, on: slice, depth: float) -> SkinSeries:
    """With an 850 nm lamp on some patches. Light adds up, in the lit frames and the dark alike."""
    ours = np.zeros(len(series.seen))
    ours[on] = (series.lit.mean(axis=0) - series.dark.mean(axis=0))[on]
    lit, dark = (
        np.outer(2 * abs(depth) + depth * waveform(times_s), ours)
        for times_s in (series.times_s, series.dark_times_s)
    )
    return replace(series, lit=series.lit + lit, dark=series.dark + dark)


def _passes(matched: MatchedFilter, waveform: _Waveform, hz: float) -> bool:
    return infrared_pulse.judge(matched.fit(waveform, hz), matched.series, 0.0).outcome == "pass"


def _decoy(rng: np.random.Generator) -> tuple[_Waveform, float]:
    hz, phase, harmonic = rng.uniform(*_DECOY_HZ), rng.uniform(0, math.tau), rng.uniform(0, 0.4)

    def waveform(times_s: Reals) -> Reals:
        angles = math.tau * hz * times_s + phase
        return np.asarray(
            (np.sin(angles) + harmonic * np.sin(2 * angles)) * math.sqrt(2 / (1 + harmonic**2))
        )

    return waveform, hz
