"""Pupillograms with the reflex fitted to them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from agent.challenge.schedule import TIMING
from agent.cues.analysis.constriction import LIMITS, cleaned, fit
from agent.cues.analysis.measures import Measures
from agent.events import Finding
from agent.study.report.charts import AMBER, BLUE, GREEN, RED, legend, panels, picture
from agent.study.report.findings import finding_section
from agent.web.page import Picture, Section, Summary, write_page
from drivers.arrays import Reals

_SHOWN_S = (-1.0, 3.0)


def write_reflex_report(path: Path, sections: Sequence[Section]) -> None:
    passed = sum(section.outcome == "pass" for section in sections)
    sentence = f"Traces with a light reflex: {passed} of {len(sections)}."
    if passed == len(sections):
        summary = Summary("pass", sentence)
    else:
        note = "Unknown is no evidence of a fake: blinks, eye drops and bright light hide a reflex."
        summary = Summary("unknown", sentence, [note])
    write_page(path, "Pupil reflexes", sections, summary=summary)


def trace_section(
    name: str, unit: str, finding: Finding, measures: Measures | None, charts: Sequence[Picture]
) -> Section:
    if measures:
        unit = unit or "units"
        named = {
            f"baseline, {unit}": measures.baseline,
            "latency, s": measures.latency_s,
            f"amplitude, {unit}": measures.amplitude,
            "constriction, s": measures.constriction_s,
            f"mean speed, {unit}/s": measures.mean_speed,
            f"peak speed, {unit}/s": measures.peak_speed,
            f"recovery speed, {unit}/s": measures.recovery_speed,
            "75% recovery, s": measures.recovery_s,
        }
        finding = replace(finding, body={k: v for k, v in named.items() if v is not None})
    return finding_section(name, finding, charts)


def pupillograms(
    traces: Mapping[str, tuple[Reals, Reals]], unit: str, flash_s: float | None = None
) -> Picture:
    """A panel for each named trace of times since the flash, which lasted `flash_s`, and sizes."""
    axes = panels(len(traces))
    for panel, (name, (times_s, sizes)) in zip(axes, traces.items(), strict=True):
        shown = (times_s >= _SHOWN_S[0]) & (times_s <= _SHOWN_S[1])
        panel.plot(*cleaned(times_s[shown], sizes[shown]), ".", color=BLUE, markersize=3)
        panel.axvspan(0, flash_s or 0.02, color=AMBER, alpha=0.3, linewidth=0, label="flash")
        panel.axvspan(
            *LIMITS.latency_s, ymax=0.05, color=GREEN, linewidth=0, label="latency allowed"
        )
        if found := fit(times_s, sizes):
            fitted_s = np.linspace(-TIMING.baseline_s, TIMING.reflex_s, 151)
            label = f"fit, latency {found.latency_s:.2f} s"
            panel.plot(fitted_s, found.curve(fitted_s), color=RED, label=label)
        panel.set(xlabel=f"seconds since the flash{name and ', '}{name}", ylabel=f"pupil, {unit}")
        legend(panel)
    return picture(axes[0], "A living pupil begins to shrink within the green span.")
