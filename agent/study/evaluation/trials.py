"""One case put to the pulse cue and its rivals, or to the whole check."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from agent.cues.pulse.buffer import Window
from agent.events import Mode, Verdict
from agent.study.evaluation import surrogates
from agent.study.evaluation.baselines import pulse_features
from agent.study.evaluation.cache import fingerprint, remembered
from agent.study.evaluation.cases import PAINTED, Case
from agent.study.evaluation.footage import Footage, Truth, frames_of, measurer
from agent.study.evaluation.halves import Halves, measure_halves
from agent.study.evaluation.painting import Painter
from agent.study.evaluation.texture import colour_lbp, multi_scale_lbp
from agent.study.pulse_clip import answer
from agent.study.recordings import rerun
from agent.study.simulated import check_scene, tracked_clip
from drivers.arrays import Reals
from drivers.sim.door import SimDoor
from drivers.sim.scenes import SCENES
from models.face import FaceModels
from models.pulse import PulseParameters

_EVERYTHING = (
    *(
        f"agent/{stage}/**/*.py"
        for stage in ("challenge", "config", "cues", "engine", "perception")
    ),
    *("agent/events.py", "agent/study/*.py", "agent/study/evaluation/*.py"),
    *("drivers/*.py", "drivers/sim/*.py", "models/*.*"),
)
LOWEST_MARGIN = -10.0


@dataclass(frozen=True, eq=False)
class PulseTrial:
    case: Case
    outcome: str
    reason: str
    seconds: float
    bpm: float | None
    true_bpm: float | None  # over the same window, where it was simulated or painted
    margin: float  # the best score of any evaluation over the limit; below 0 if none passed
    truth: Truth | None
    rivals: dict[str, Reals]  # each other method's feature; empty if no face was followed
    passes: list[tuple[float, float]]  # of a painted clip: each new best score, and its bpm's error
    surrogates: list[float]  # the best score of each of its surrogates, or of its partner

    def rate_within(self, tolerance_bpm: float) -> bool:
        return bool(self.bpm and self.true_bpm and abs(self.bpm - self.true_bpm) <= tolerance_bpm)


@dataclass(frozen=True)
class CheckTrial:
    case: Case
    verdict: Verdict
    tone: float | None = None  # of a simulated person's skin
    conditions: tuple[str, ...] = ()  # those that the seed drew
    halves: Halves | None = None  # of a simulated mask


def pulse_trial(
    folder: Path, parameters: PulseParameters, surrogate_count: int, series: int
) -> Callable[[Case], PulseTrial]:
    """Each live clip also gets this many surrogates, and each painted one a pulse-free partner."""
    return partial(_pulse_trial, measurer(folder), parameters, surrogate_count, series)


def check_trial(folder: Path, mode: Mode) -> Callable[[Case], CheckTrial]:
    return partial(remembered(folder, fingerprint(*_EVERYTHING), _check_trial), mode)


def surrogate_seeds(case: Case, series: int, count: int) -> list[tuple[int, ...]]:
    return [
        (series, zlib.crc32(case.name.encode()), case.seed, n + case.seed) for n in range(count)
    ]


def _check_trial(mode: Mode, case: Case) -> CheckTrial:
    models = FaceModels()
    if case.path and case.is_recording:
        return CheckTrial(case, rerun(case.path, models, None if mode == "full" else mode)[0])
    if case.path:
        clip = tracked_clip(case.path, models, lambda _: frames_of(case, models))
        return CheckTrial(case, check_scene("live", case.seed, models, mode, clip)[0])
    verdict, evidence = check_scene(
        case.kind, case.seed, models, mode, conditions=case.conditions, faults=case.faults
    )
    truth = SimDoor(case.kind, case.seed, conditions=case.conditions).truth
    masked = SCENES[case.kind].surface == "mask"
    halves = measure_halves(evidence, case.seed) if evidence and masked else None
    return CheckTrial(case, verdict, truth.tone, truth.conditions.names, halves)


def _pulse_trial(
    measure: Callable[[Case], Footage],
    parameters: PulseParameters,
    surrogate_count: int,
    series: int,
    case: Case,
) -> PulseTrial:
    footage = measure(case)
    found = answer(footage.samples, parameters, footage.challenge)
    judged = footage.judged_windows()
    painted, true_bpm = case.kind == PAINTED, footage.truth.bpm if footage.truth else None
    if painted and found.reading and found.reading.signals:
        true_bpm = Painter(case.seed).bpm(*found.reading.signals.face.window.times_s[[0, -1]])
    # A clip that is never judged would flatter the rate of false passes.
    count = (1 if painted else surrogate_count * case.is_live_clip) * bool(judged)
    seeds = surrogate_seeds(case, series, count)
    return PulseTrial(
        case=case,
        outcome=found.finding.outcome,
        reason=found.finding.reason,
        seconds=found.seconds,
        bpm=found.bpm,
        true_bpm=true_bpm,
        margin=max(found.margin, LOWEST_MARGIN),
        truth=footage.truth,
        rivals=_rivals(footage, judged),
        passes=_painted_passes(case, judged, parameters) if painted else [],
        surrogates=surrogates.best_scores(judged, parameters, None, seeds),
    )


def _painted_passes(
    case: Case, judged: list[Window], parameters: PulseParameters
) -> list[tuple[float, float]]:
    painter, found = Painter(case.seed), surrogates.passes(judged, parameters, None)
    return [(score, bpm - painter.bpm(*window.times_s[[0, -1]])) for score, bpm, window in found]


def _rivals(footage: Footage, judged: list[Window]) -> dict[str, Reals]:
    """They get the longest window, as in the paper, and know nothing of our stopping rule."""
    if not (judged and footage.portraits):
        return {}
    return {
        "multi-scale LBP": np.mean([multi_scale_lbp(face) for face in footage.portraits], axis=0),
        "colour LBP": np.mean([colour_lbp(face) for face in footage.portraits], axis=0),
        **pulse_features(max(judged, key=lambda window: window.seconds)),
    }
