"""The `infrared_pulse` cue, against a lamp that fakes the pulse in colour.

Blood pulses at 850 nm too. A lamp either does not reach that band, or shows in the dark slots as
well, and is taken away with them. The cue searches over nothing: it fits the colour camera's own
waveform, in its own phase (a matched filter), so a modest signal is strong evidence.

A picture too noisy to show the pulse is `unknown`, so noise lets nobody in.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from agent.causes import Cause
from agent.cues.daylight import DAYLIGHT, daylight
from agent.cues.evidence import Evidence
from agent.cues.infrared_pulse.matched_filter import InfraredFit, Match, MatchedFilter, Wave
from agent.cues.infrared_pulse.series import SkinSeries, skin_series
from agent.cues.pulse.cue import colour_pulse
from agent.cues.pulse.waveform import Waveform
from agent.cues.rules import Refusal
from agent.events import Finding
from agent.perception.eye.skin import ZONES
from agent.perception.face.head import EYE_SPACING_MM
from drivers.arrays import Reals


@dataclass(frozen=True)
class InfraredLimits:
    """Amplitudes are r.m.s. shares of the light."""

    min_sigmas: float = 3.8  # see docs/figures.md for how often chance gives as much
    relaxed_sigmas: float = 2.55
    challenge_sigmas: float = 2.0  # of the frames since the challenge began, by themselves
    lamp_sigmas: float = 3.2  # of the waveform in the dark frames, beyond what daylight carries
    daylight_doubt: float = 1.0  # of the pulse that daylight should carry
    min_ambient: float = 0.000003  # of our LEDs' light; below it, the dark frames are blank
    min_forehead: float = 0.5  # CFrPPG's response in colour; under it, the forehead is covered
    min_in_zone: float = 0.25  # of the strongest zone
    zone_sigmas: float = 1.0
    # Why there is none
    weak_amplitude: float = 0.00022  # what a waveform matches of the weakest; less is no pulse
    absent_sigmas: float = 1.4
    max_ripple: float = 0.002  # r.m.s. of the LEDs' light; noise alone can look like half of it
    out_of_step: float = 0.2  # no supply ripples so much: some lit frames were dark
    restless_mm: float = 0.7  # r.m.s. of the head's quick movement


LIMITS = InfraredLimits()


def infrared_pulse(evidence: Evidence) -> Finding:
    colour = colour_pulse(evidence)
    if colour.finding.outcome != "pass" or colour.found is None:
        waiting = Finding(
            "unknown", colour.finding.cause, "the colour camera has no pulse to look for"
        )
        sunlit = daylight(evidence, DAYLIGHT.hides_pulse)
        return sunlit.finding() if sunlit else waiting
    if (series := series_of(evidence)) is None:
        return Finding("unknown", Cause.MOTION, "the eye camera did not keep the skin in sight")
    matched, (spectra, peak) = MatchedFilter(series), (colour.found.spectra, colour.found.peak)
    found = matched.fit(wave := Waveform(spectra, peak.hz), peak.hz)
    relaxed, sigmas = evidence.settings.infrared_pulse == "relaxed", found.face.sigmas
    limit = LIMITS.relaxed_sigmas if relaxed else LIMITS.min_sigmas
    refusals = rejections(matched, wave, found, evidence.challenge.start_s)
    refusal = next(refusals, None) if sigmas >= LIMITS.relaxed_sigmas else None
    if refusal:
        faint = refusal.cause is Cause.WEAK_INFRARED_PULSE
        return ((faint and _hindrance(evidence, matched)) or refusal).finding()
    if sigmas < limit:
        weak = _why_not(evidence, matched, found, limit)
        return weak.finding(passes_relaxed=sigmas >= LIMITS.relaxed_sigmas)
    detail = "the eye camera sees the same pulse in the light of our own LEDs"
    return Finding("pass", None, detail, sigmas, limit, {"amplitude": found.face.amplitude})


def series_of(evidence: Evidence) -> SkinSeries | None:
    """A cap or a fringe is quieter than skin, so the fit would lean on it and lose the pulse."""
    darkened, found = bool(evidence.challenge.dark), colour_pulse(evidence).found
    series = skin_series(evidence.skin.rows, evidence.until_s, darkened=darkened)
    covered = found and found.zones["forehead"] < LIMITS.min_forehead
    return series.without(ZONES[2]) if series and covered else series


def rejections(
    matched: MatchedFilter, wave: Wave, found: InfraredFit, challenged_s: float
) -> Iterator[Refusal]:
    """The pulse must go on after `challenged_s`: until then, a mask may not yet have been on."""
    series = matched.series
    if series.ambient < LIMITS.min_ambient:
        why = "the eye camera clips its dark frames to black, which would hide an infrared lamp"
        yield Refusal(
            "blank darks", Cause.NONLINEAR_CAMERA, why, series.ambient, LIMITS.min_ambient
        )
    yield from _lamp(found, series)
    yield from _zones(found, series)
    if (sigmas := matched.since(wave, found.face, challenged_s).sigmas) < LIMITS.challenge_sigmas:
        why = "the eye camera did not see the pulse clearly since the challenge began"
        cause = Cause.WEAK_INFRARED_PULSE
        yield Refusal("in challenge", cause, why, sigmas, LIMITS.challenge_sigmas)


def _zones(found: InfraredFit, series: SkinSeries) -> Iterator[Refusal]:
    amplitudes = [_mean(found, series, zone) for zone in ZONES if series.seen[zone].any()]
    strongest = max(amplitudes, key=lambda zone: zone[0])
    cheeks, *middle = amplitudes
    for amplitude, others in (cheeks, max(middle, key=lambda zone: zone[0])):
        short = LIMITS.min_in_zone * strongest[0] - amplitude
        noise = float(np.sqrt(np.mean((others - LIMITS.min_in_zone * strongest[1]) ** 2)))
        if short > LIMITS.zone_sigmas * noise:
            why = "the eye camera sees the pulse on only a part of the face"
            cause = Cause.PARTIAL_PULSE if short > 3 * noise else Cause.WEAK_INFRARED_PULSE
            yield Refusal("zones", cause, why, amplitude / strongest[0], LIMITS.min_in_zone)
            return


def _mean(found: InfraredFit, series: SkinSeries, zone: slice) -> tuple[float, Reals]:
    seen = series.seen[zone]
    return float(found.patches[zone][seen].mean()), found.patch_noises[zone][seen].mean(axis=0)


def _lamp(found: InfraredFit, series: SkinSeries) -> Iterator[Refusal]:
    """Subtraction takes a lamp away only if the camera is linear. Whether the dark frames show one
    does not depend on that, since a tone curve shrinks their noise as much as their signal.
    """
    amplitude, daylit = abs(found.face.amplitude), min(series.ambient, 1)
    excess = abs(found.dark.amplitude - daylit * amplitude)
    excess -= LIMITS.daylight_doubt * daylit * amplitude
    if (sigmas := Match(excess, found.dark.noise).sigmas) > LIMITS.lamp_sigmas:
        why = "the signal shows with our LEDs off too, as under an infrared lamp"
        yield Refusal("infrared lamp", Cause.PULSING_LAMP, why, sigmas, LIMITS.lamp_sigmas)


def _why_not(
    evidence: Evidence, matched: MatchedFilter, found: InfraredFit, limit: float
) -> Refusal:
    face = found.face
    if lamp := next(_lamp(found, matched.series), None):
        return lamp
    ruled_out = face.amplitude + LIMITS.absent_sigmas * face.noise < LIMITS.weak_amplitude
    if ruled_out and face.sigmas < LIMITS.absent_sigmas:
        why = "the eye camera's picture is steady and lacks the pulse, as under a lamp"
        return Refusal("absent", Cause.PULSING_LAMP, why, face.sigmas, limit)
    why = "the eye camera's picture is too noisy to show the pulse"
    faint = Refusal("faint", Cause.WEAK_INFRARED_PULSE, why, face.sigmas, limit)
    return _hindrance(evidence, matched) or faint


def _hindrance(evidence: Evidence, matched: MatchedFilter) -> Refusal | None:
    """What makes the picture noisy, if that can be told."""
    if matched.ripple > LIMITS.out_of_step:
        why = "the light on the face does not come and go with our LEDs"
        return Refusal("timing", Cause.LED_TIMING, why, matched.ripple, LIMITS.out_of_step)
    if sunlit := daylight(evidence, DAYLIGHT.hides_pulse):
        return sunlit
    if matched.ripple > LIMITS.max_ripple:
        why = f"the LEDs' light ripples by {matched.ripple:.2%}, which hides the pulse"
        return Refusal("ripple", Cause.LED_RIPPLE, why, matched.ripple, LIMITS.max_ripple)
    if (restless_mm := _restless_mm(matched.series)) > LIMITS.restless_mm:
        why = f"the head shakes by {restless_mm:.1f} mm, which hides the pulse"
        return Refusal("restless", Cause.MOTION, why, restless_mm, LIMITS.restless_mm)
    return None


def _restless_mm(series: SkinSeries) -> float:
    """R.m.s. of the head's movement at about a heart's rates."""
    times_s, path = series.times_s, series.poses[:, 4:6].T
    before, after = ([np.interp(times_s + s, times_s, row) for row in path] for s in (-0.3, 0.3))
    return float(np.std(path - np.add(before, after) / 2) * EYE_SPACING_MM / 1.5)
