"""The colour and the infrared pulse test, each measured alone at every look of a whole check.

A mask must pass both, and too seldom does for a rate to be counted. So the infrared test is also
given null trials: waveforms of any rate and phase, as a lamp could supply, under the same stopping
rule. If the two tests are independent, the mask's rate is the product of theirs.

A lamp that shines at 850 nm too is seen by both, which are then not independent. So some null
trials also add such a lamp's light to the frames, and hand the infrared test its exact waveform.
"""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from agent.cues.evidence import Evidence
from agent.cues.infrared_pulse.cue import LIMITS, rejections, series_of
from agent.cues.infrared_pulse.matched_filter import MatchedFilter, Wave
from agent.cues.infrared_pulse.series import SkinSeries
from agent.cues.pulse.cue import colour_pulse
from agent.cues.pulse.waveform import Waveform
from agent.perception.eye.skin import BLACK, HAIR
from agent.study.evaluation.ablation import Refusals, colour_refusals
from drivers.arrays import Reals

NULL_TRIALS = 60
_HZ = (0.75, 3.0)
# Where a lamp shines, and the range of its r.m.s. over our LEDs' light. Regression takes the hair
# and the clothes off the skin, so a lamp on those pulses against the waveform.
_LAMPS = (
    (slice(0, HAIR.stop), (0.0001, 0.005)),
    (slice(HAIR.start, BLACK.start), (-0.0005, -0.02)),
)


@dataclass
class Infrared:
    """The infrared test of one waveform, over a check's looks."""

    refusals: Refusals = field(default_factory=set)
    sigmas: float = -math.inf  # the most at any look that no rule refused

    def look(self, matched: MatchedFilter, wave: Wave, hz: float, challenged_s: float) -> float:
        found = matched.fit(wave, hz)
        if (sigmas := found.face.sigmas) >= LIMITS.relaxed_sigmas:
            rules = frozenset(one.rule for one in rejections(matched, wave, found, challenged_s))
            self.sigmas = self.sigmas if rules else max(self.sigmas, sigmas)
            self.refusals |= {rules} if sigmas >= LIMITS.min_sigmas else set()
        return sigmas

    def passed(self, limit: float = LIMITS.min_sigmas) -> bool:
        return self.sigmas >= limit


@dataclass
class PulseTests:
    colour: Refusals = field(default_factory=set)
    infrared: Infrared = field(default_factory=Infrared)  # on the colour camera's own waveform
    scores: tuple[float, float] | None = None  # of both, at the look with the best colour score
    null_trials: list[Infrared] = field(default_factory=list)
    lamp_trials: list[Infrared] = field(default_factory=list)


class Onlooker:
    """Fills `tests` as a check goes on. Null trials are only for a face that has no pulse."""

    def __init__(self, seed: int, *, pulse_free: bool) -> None:
        rng = np.random.default_rng(seed)
        self._nulls = [_any_waveform(rng) for _ in range(NULL_TRIALS * pulse_free)]
        self._lamps = [
            (*_any_waveform(rng), on, low * (high / low) ** rng.random())
            for on, (low, high) in _LAMPS * pulse_free
        ]
        self.tests = PulseTests(
            null_trials=[Infrared() for _ in self._nulls],
            lamp_trials=[Infrared() for _ in self._lamps],
        )

    def __call__(self, evidence: Evidence) -> None:
        colour, tests = colour_pulse(evidence), self.tests
        tests.colour |= colour_refusals([colour])
        wanted = self._nulls or colour.zones
        if not (colour.found and wanted and (series := series_of(evidence))):
            return
        matched, hz = MatchedFilter(series), colour.found.peak.hz
        since_s = evidence.challenge.start_s
        sigmas = tests.infrared.look(matched, Waveform(colour.found.spectra, hz), hz, since_s)
        tests.scores = max(tests.scores or (-math.inf, 0), (colour.score or 0, sigmas))
        for trial, waveform in zip(tests.null_trials, self._nulls, strict=True):
            trial.look(matched, *waveform, since_s)
        for trial, (wave, hz, on, depth) in zip(tests.lamp_trials, self._lamps, strict=True):
            trial.look(MatchedFilter(under_lamp(series, wave, on, depth)), wave, hz, since_s)


def under_lamp(series: SkinSeries, wave: Wave, on: slice, depth: float) -> SkinSeries:
    """With an 850 nm lamp on some patches. Light adds up, in the lit frames and the dark alike."""
    ours = np.zeros(len(series.seen))
    ours[on] = (series.lit.mean(axis=0) - series.dark.mean(axis=0))[on]
    lit, dark = (
        np.outer(2 * abs(depth) + depth * wave(times_s), ours)
        for times_s in (series.times_s, series.dark_times_s)
    )
    return replace(series, lit=series.lit + lit, dark=series.dark + dark)


def _any_waveform(rng: np.random.Generator) -> tuple[Wave, float]:
    hz, phase, harmonic = rng.uniform(*_HZ), rng.uniform(0, math.tau), rng.uniform(0, 0.4)

    def wave(times_s: Reals) -> Reals:
        angles = math.tau * hz * times_s + phase
        return np.asarray(
            (np.sin(angles) + harmonic * np.sin(2 * angles)) * math.sqrt(2 / (1 + harmonic**2))
        )

    return wave, hz
