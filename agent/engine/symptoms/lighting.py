"""Symptoms in how the eye camera sees our LEDs: their light comes late, or does not add up."""

from collections.abc import Iterator, Sequence

import numpy as np

from agent.causes import Cause
from agent.challenge.light_log import LightLog
from agent.cues.infrared_pulse.cue import LIMITS as INFRARED
from agent.engine.symptoms.dark_leds import fit_steps
from agent.engine.symptoms.glance import Glance
from agent.engine.symptoms.symptom import Symptom
from drivers.arrays import Reals
from drivers.door import Edge
from drivers.rig import NIR_LEDS, Rig

NONLINEAR = "nonlinear:camera:nir"
_MIN_FRAMES = 15
_MAX_DELAY_S = 0.008  # only `doctor` and `calibrate` time the LEDs more finely
_DELAYS_S = np.arange(-0.05, 0.05, 0.001)
_MIN_DELAY_FIT = 0.8  # the correlation between the light given and the light seen
# By how much two LEDs may miss the sum of each alone: under the first the curve is ours, over the
# second it is not. The Pi's own gives 15-30%, but less for a pale face that stands near.
_NONLINEARITY = (0.04, 0.1)
_MAX_AMBIENT = 0.2  # of two LEDs' light; on top of more, any curve looks straight


def led_delay(glances: Sequence[Glance], edges: Sequence[Edge], rig: Rig) -> Iterator[Symptom]:
    """From any pattern in which pairs of LEDs and darkness take turns."""
    rows = [(r.start_s, r.at_s, r.light) for r in glances if r.camera == "nir"]
    if len(rows) < _MIN_FRAMES or not edges:
        return
    starts_s, ends_s, light = np.array(rows).T
    given, delays_s = light_given(edges), _DELAYS_S[:, None]
    lit_s = np.interp(ends_s - delays_s, *given) - np.interp(starts_s - delays_s, *given)
    with np.errstate(invalid="ignore", divide="ignore"):
        fits = np.nan_to_num(np.corrcoef(light, lit_s)[0, 1:])
    if fits.max() >= _MIN_DELAY_FIT:
        off_s = float(_DELAYS_S[fits.argmax()]) - rig.led_delay_s
        found = f"The LEDs' light comes about {off_s * 1000:+.0f} ms off its expected time"
        yield Symptom(Cause.LED_TIMING, "out_of_step:led", abs(off_s) > _MAX_DELAY_S, found)


def linearity(glances: Sequence[Glance], log: LightLog) -> Iterator[Symptom]:
    """Light adds up, so two LEDs read as the sum of each alone if the eye camera's curve is ours.

    Any pattern will do that has darkness, two LEDs alone, and both together.
    """
    only = frozenset(NIR_LEDS)
    frames = [
        (r.light, lit)
        for r in glances
        if r.camera == "nir" and (lit := log.lit_during(r.start_s, r.at_s, only)) is not None
    ]
    dark, _, pairs = by_count = [[x for x, lit in frames if len(lit) == n] for n in range(3)]
    if len(frames) < _MIN_FRAMES or not all(by_count):
        return
    ambient = float(np.median(dark))
    own = float(np.median(pairs)) - ambient
    if ambient >= _MAX_AMBIENT * own:
        return
    if ambient < INFRARED.min_ambient * own:
        found = "The eye camera clips its dark frames to black, so nobody can pass infrared_pulse"
        yield Symptom(Cause.NONLINEAR_CAMERA, NONLINEAR, True, found)
        return
    rows = [[x, len(lit) == 2, *(led in lit for led in NIR_LEDS)] for x, lit in frames]
    surplus, error = fit_steps(rows)[0]
    low, high = _NONLINEARITY
    off, margin = abs(surplus) / own, 2 * error / own
    if off - margin > high or (off < low and off + margin < high):
        found = f"Two LEDs read {off:.0%} off the sum of each alone; the limit is {high:.0%}"
        yield Symptom(Cause.NONLINEAR_CAMERA, NONLINEAR, off > high, found)


def light_given(edges: Sequence[Edge]) -> tuple[Reals, Reals]:
    """Each edge's time, and for how long NIR LEDs had been lit by then."""
    times_s = np.array([(edge.before_s + edge.at_s) / 2 for edge in edges])
    lit = [not edge.lit.isdisjoint(NIR_LEDS) for edge in edges[:-1]]
    return times_s, np.cumsum([0, *(np.diff(times_s) * lit)])
