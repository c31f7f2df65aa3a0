"""The pulse cue's evidence: the skin's colour over time, and its spectrum beside the room's."""

import numpy as np

from agent.cues.analysis.matched_filter import MatchedFilter
from agent.cues.analysis.skin_series import skin_series
from agent.cues.evidence import Evidence
from agent.cues.infrared_pulse import fit_pulse
from agent.cues.pulse.buffer import HEART, HZ
from agent.cues.pulse.reading import PulseReading
from agent.cues.pulse.regression import smoothed
from agent.study.pulse_clip import PulseAnswer
from agent.study.report.charts import AMBER, BLUE, GREY, RED, legend, panels, picture
from agent.study.report.findings import finding_section
from agent.web.page import Picture, Section

_SMOOTHING_S = 0.2  # keeps three quarters of a beat at 140 bpm


def pulse_section(heading: str, answer: PulseAnswer) -> Section:
    """Of the window from which the printed rate came."""
    if answer.reading is None:
        return finding_section(heading, answer.finding, [])
    return finding_section(heading, answer.reading.finding, pulse_charts(answer.reading))


def pulse_charts(reading: PulseReading) -> list[Picture]:
    if reading.signals is None:
        return []
    face, room = reading.signals.face, reading.signals.room
    trace, spectrum = panels(2, 2.9)
    times_s, change = face.window.times_s - face.window.times_s[0], 100 * face.trace()
    smooth = smoothed(change, _SMOOTHING_S * face.window.fps)
    change[~face.window.steady] = np.nan
    trace.plot(times_s, change, ".", color=GREY, markersize=3, label="frames")
    trace.plot(times_s, smooth, color=RED, label="smoothed")
    trace.set(xlabel="seconds", ylabel="change of skin colour, %")
    legend(trace)

    curves = [
        (face.spectrum(reading.signals.as_seen), GREY, "face as seen"),
        (room.spectrum(), BLUE, "room"),
        (face.spectrum(), RED, "face, less nuisances"),
    ]
    for values, colour, label in curves:
        amplitudes = 100 * face.amplitude(values)
        spectrum.plot(60 * HZ[HEART], amplitudes[HEART], color=colour, label=label)
    if bpm := reading.finding.body.get("bpm"):
        spectrum.axvline(bpm, color=AMBER, zorder=0, label=f"{bpm:.0f} bpm")
    spectrum.set(xlabel="beats a minute", ylabel="amplitude, %", ylim=(0, None))
    legend(spectrum)
    caption = (
        "Regression takes out what head motion and the room's light explain. A pulse is one peak "
        "that the room does not share."
    )
    return [picture(trace, caption)]


def infrared_charts(evidence: Evidence) -> list[Picture]:
    colour, series = evidence.colour_pulse(), skin_series(evidence)
    if not (series and colour.signals and colour.peak):
        return []
    found = fit_pulse(MatchedFilter(series), colour.signals.face, colour.peak.hz)
    (panel,) = panels(height_in=2.4)
    times_s = series.times_s - evidence.challenge.start_s
    panel.plot(times_s, 100 * found.cleaned, ".", color=GREY, markersize=3, label="frames")
    panel.plot(
        times_s, 100 * found.face.amplitude * found.waveform, color=RED, label="colour's pulse"
    )
    panel.set(xlabel="seconds since the challenge began", ylabel="change of light at 850 nm, %")
    legend(panel)
    caption = (
        "The light of our own LEDs on the skin, less what movement explains. It must follow the "
        "pulse that the colour camera found."
    )
    return [picture(panel, caption)]
