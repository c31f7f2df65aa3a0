"""Does a trace of pupil size hold a light reflex?

Fit d(t) = baseline - A (1 - exp(-(t - L) / tau)) for t > L, from half a second before the flash to
a second after it. The latency L is sought over the whole window and only then held against what
nerves allow, so that a pupil which shrinks at some other moment does not pass.
"""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from agent.challenge import BASELINE_S, REFLEX_S
from agent.events import Finding

Series = NDArray[np.float64]

LATENCY_S = (0.18, 0.40)
LEAST_DROP = 0.06  # of the baseline, a second after the flash; a resting pupil seldom moves so far
LEAST_SIGNIFICANCE = 8.0  # the drop over its standard error
LEAST_EXPLAINED = 0.6  # of the trace's variance
_LEAST_SAMPLES = 3  # before the reflex can begin, and again once it must be well under way
_LONGEST_GAP_S = 0.45  # a blink; with a longer one the latency would be a guess

_LATENCIES_S = np.arange(-0.3, 0.85, 0.01)
_TAUS_S = np.array([0.1, 0.15, 0.22, 0.33, 0.5, 0.75, 1.2])


@dataclass(frozen=True, slots=True)
class Fit:
    """Times count from the flash, and sizes are in the trace's own unit."""

    baseline: float
    amplitude: float
    latency_s: float
    tau_s: float
    significance: float
    explained: float

    def curve(self, times_s: Series) -> Series:
        return self.baseline - self.amplitude * _response(times_s, self.latency_s, self.tau_s)

    @property
    def drop(self) -> float:
        return 1 - float(self.curve(np.array([REFLEX_S]))[0]) / self.baseline


def cleaned(times_s: Series, sizes: Series) -> tuple[Series, Series]:
    """Without lost samples, and without the spikes that a moving lid leaves."""
    usable = np.isfinite(sizes) & (sizes > 0)
    times_s, sizes = times_s[usable], sizes[usable]
    if len(sizes) < 2 * _LEAST_SAMPLES:
        return times_s, sizes
    half = int(np.clip(0.1 / max(np.median(np.diff(times_s)), 1e-6), 2, 50))
    around = np.median(sliding_window_view(np.pad(sizes, half, "edge"), 2 * half + 1), axis=1)
    strays = np.abs(sizes / around - 1)
    kept = strays <= max(0.02, 6 * float(np.median(strays)))
    return times_s[kept], sizes[kept]


def fit(times_s: Series, sizes: Series) -> Fit | None:
    """The best reflex through samples timed from the flash. None if too many of them are lost."""
    inside = (times_s >= -BASELINE_S) & (times_s <= REFLEX_S)
    times_s, sizes = cleaned(times_s[inside], sizes[inside])
    early, late = np.sum(times_s < LATENCY_S[0]), np.sum(times_s > LATENCY_S[1] + 0.1)
    if min(early, late) < _LEAST_SAMPLES:
        return None
    gaps = np.diff(times_s) > _LONGEST_GAP_S
    if np.any(gaps & (times_s[:-1] < LATENCY_S[1]) & (times_s[1:] > LATENCY_S[0])):
        return None
    rough = _least_squares(times_s, sizes)
    misses = np.abs(sizes - rough.curve(times_s))
    kept = misses <= max(0.02 * rough.baseline, 5 * float(np.median(misses)))
    return rough if kept.all() else _least_squares(times_s[kept], sizes[kept])


def judge(found: Fit | None) -> Finding:
    """Never `fail`: eye drops, age and bright light all weaken a living reflex."""
    if found is None or found.baseline <= 0:
        return Finding("unknown", "no_eye", "the pupil was hidden for too long around the flash")
    body = {"latency_s": found.latency_s, "drop": found.drop}
    score = min(found.significance, 999.0)
    if found.drop < LEAST_DROP:
        why = f"the pupil shrank by less than {LEAST_DROP:.0%}"
    elif score < LEAST_SIGNIFICANCE or found.explained < LEAST_EXPLAINED:
        why = "the pupil's size was too unsteady to show a reflex"
    elif not LATENCY_S[0] <= found.latency_s <= LATENCY_S[1]:
        why = f"the pupil did not begin to shrink {LATENCY_S[0]}-{LATENCY_S[1]} s after the flash"
    else:
        why = "the pupil shrank in answer to the flash"
        return Finding("pass", "ok", why, score, LEAST_SIGNIFICANCE, body)
    return Finding("unknown", "weak_signal", why, score, LEAST_SIGNIFICANCE, body)


def _response(times_s: Series, latency_s: float | Series, tau_s: float | Series) -> Series:
    return np.asarray(1 - np.exp(-np.maximum(times_s - latency_s, 0) / tau_s))


def _least_squares(times_s: Series, sizes: Series) -> Fit:
    """Baseline and amplitude are linear, so they are solved for every latency and tau at once."""
    shapes = _response(times_s, _LATENCIES_S[:, None, None], _TAUS_S[:, None])
    means = shapes.mean(axis=2)
    power = (shapes**2).sum(axis=2) - len(sizes) * means**2 + 1e-9
    centred = sizes - sizes.mean()
    shared = shapes @ centred
    best = np.unravel_index((shared**2 / power).argmax(), power.shape)
    amplitude = float(-shared[best] / power[best])
    total = float(centred @ centred) + 1e-12 * float(sizes.mean()) ** 2
    explained = min(float(shared[best] ** 2 / power[best]) / total, 1 - 1e-9)
    return Fit(
        baseline=float(sizes.mean() + amplitude * means[best]),
        amplitude=amplitude,
        latency_s=round(float(_LATENCIES_S[best[0]]), 2),
        tau_s=float(_TAUS_S[best[1]]),
        significance=float(np.sqrt(max(len(sizes) - 4, 0) * explained / (1 - explained))),
        explained=explained,
    )
