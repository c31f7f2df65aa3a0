"""What the pulse cue needs of one presentation, measured once: simulated, a clip or a twin."""

import math
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import cast

import cv2
import numpy as np

from agent.challenge.schedule import TIMING, Challenge, Terms, draw
from agent.cues.pulse.buffer import Window
from agent.cues.pulse.reading import obstacle
from agent.engine.attempt import LIMITS as ATTEMPT
from agent.engine.visitor import Visitor
from agent.perception.face.observer import FaceObserver
from agent.perception.face.sample import FaceSample, NoFace
from agent.study.evaluation import twins
from agent.study.evaluation.cache import fingerprint, remembered
from agent.study.evaluation.cases import PAINTED, Case
from agent.study.evaluation.painting import Painter
from agent.study.pulse_clip import one_check
from agent.study.pulse_windows import windows
from agent.study.recordings import read_notes
from drivers.door import Frame, Pixels
from drivers.recording import Recording
from drivers.sim.door import SimDoor
from drivers.video import read_video
from models.face import FaceModels

PORTRAIT_PX = 64  # the texture baselines' face size
PORTRAITS = 5
_SOURCES = (
    *(f"agent/study/evaluation/{name}.py" for name in ("footage", "painting", "twins")),
    *("agent/perception/face/*.py", "drivers/video.py", "models/face.py"),
)
_SIMULATOR = ("agent/challenge/*.py", "agent/engine/visitor.py", "drivers/sim/*.py")


@dataclass(frozen=True)
class Truth:
    """What the simulator drew. Only for sorting and marking the results."""

    tone: float  # 0 is the palest skin and 1 the darkest
    dim: bool
    bpm: float


@dataclass(frozen=True, eq=False)
class Footage:
    samples: list[FaceSample | NoFace]
    portraits: list[Pixels]  # the face once a second, for the texture baselines
    challenge: Challenge | None = None
    truth: Truth | None = None

    def judged_windows(self) -> list[Window]:
        """Those that the daemon would give the pulse cue, and the cue would score."""
        return [w for _, w in windows(self.samples, self.challenge) if obstacle(w) is None]


class _Camera:
    def __init__(self, models: FaceModels) -> None:
        self._observer = FaceObserver(models)
        self.samples: list[FaceSample | NoFace] = []
        self.portraits: list[Pixels] = []
        self._portrait_s = -math.inf

    def take(self, frame: Frame) -> FaceSample | NoFace:
        sample = self._observer.measure(frame)
        self.samples.append(sample)
        due = len(self.portraits) < PORTRAITS and frame.at_s >= self._portrait_s + 1
        if due and isinstance(sample, FaceSample) and sample.locked:
            left, top, right, bottom = (max(0, round(edge)) for edge in sample.box)
            face = frame.pixels[top : bottom + 1, left : right + 1]
            size = PORTRAIT_PX, PORTRAIT_PX
            self.portraits.append(np.asarray(cv2.resize(face, size, interpolation=cv2.INTER_AREA)))
            self._portrait_s = frame.at_s
        return sample


def measurer(folder: Path) -> Callable[[Case], Footage]:
    """A change to the simulator does not make the clips be measured again."""
    of_files = remembered(folder, fingerprint(*_SOURCES), measure)
    of_scenes = remembered(folder, fingerprint(*_SOURCES, *_SIMULATOR), measure)
    return lambda case: of_files(case) if case.path else of_scenes(case)


def measure(case: Case) -> Footage:
    models = FaceModels()
    if case.path is None:
        door = SimDoor(
            case.kind, case.seed, eye_camera=False, faults=case.faults, conditions=case.conditions
        )
        return _of_door(door, case.seed, models)
    camera = _Camera(models)
    if case.is_recording:
        first, second, *_ = *read_notes(case.path).challenges, None, None
        for frame in _recorded_frames(case.path):
            if second and frame.at_s >= second.start_s:
                break
            camera.take(frame)
        return Footage(camera.samples, camera.portraits, first)
    return Footage(list(one_check(map(camera.take, frames_of(case, models)))), camera.portraits)


def frames_of(case: Case, models: FaceModels) -> Iterator[Frame]:
    """Of a clip, as it is, painted or made into a twin."""
    frames = read_video(cast(Path, case.path))
    if case.kind in twins.KINDS:
        return twins.twin(frames, case.kind, case.seed, models)
    return Painter(case.seed).paint(frames, models) if case.kind == PAINTED else frames


def _recorded_frames(path: Path) -> Iterator[Frame]:
    with closing(Recording(path)) as door, suppress(EOFError):
        while True:
            if isinstance(event := door.read(0.1), Frame) and event.camera == "rgb":
                yield event


def _of_door(door: SimDoor, seed: int, models: FaceModels) -> Footage:
    """The RGB side of a full check, flash included, run to its deadline."""
    camera, visitor, challenge = _Camera(models), Visitor(door.rig, door.meter), None
    deadline_s, prompted = door.request_at_s + TIMING.deadline_s, ""
    while door.now() < deadline_s:
        frame = door.read(0.1)
        if not isinstance(frame, Frame) or frame.camera != "rgb":
            continue
        sample = camera.take(frame)
        if not isinstance(sample, FaceSample):
            continue
        lit = bool(challenge and challenge.shines_during(sample.start_s, sample.at_s))
        visitor.see(sample, lit=lit, challenged=bool(challenge))
        if visitor.advice and visitor.advice != prompted and sample.at_s >= door.request_at_s:
            door.prompt(prompted := visitor.advice)
        if not challenge and visitor.ready(sample.at_s) and sample.at_s >= door.request_at_s:
            terms = Terms(
                door.rig, "full", door.now() + ATTEMPT.start_after_s, deadline_s + 0.5, -math.inf
            )
            challenge = draw(Random(seed), terms)
            door.lights.play(challenge.schedule())
    truth = Truth(door.truth.tone, door.truth.dim, door.truth.bpm(door.request_at_s, deadline_s))
    return Footage(camera.samples, camera.portraits, challenge, truth)
