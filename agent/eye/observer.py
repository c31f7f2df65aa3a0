"""Frames of the eye camera in, measurements out. It never knows which LEDs are lit."""

import math

import numpy as np
from numpy.typing import NDArray

from agent.config.check import CheckSettings
from agent.eye import shading
from agent.eye.follower import EyeFollower
from agent.eye.sample import IRIS_MM, EyeSample
from agent.face.head import EYE_SPACING_MM, Head, Landmarks
from drivers.door import Frame, Pixels
from drivers.rig import Rig
from models.face import Crop, FaceModels

_LOOK_EVERY_S = 0.095  # the face mesh costs more than all else in a frame; pupils are followed
_FORGET_AFTER_S = 0.35  # longer than the blue LED's turn, in which the face may be too dark


class EyeObserver:
    def __init__(self, rig: Rig, models: FaceModels, settings: CheckSettings) -> None:
        self._models = models
        self._tones = bool(rig.optional_leds & {"axis", "blue"})
        self._grain = settings.print_calibration is not None
        self.reset()

    def reset(self) -> None:
        """Forget the face."""
        self._crop: Crop | None = None
        self._head: Head | None = None
        self._patches: NDArray[np.float32] | None = None
        self._looked_s = self._seen_s = -math.inf
        self._eyes = [EyeFollower(self._tones, self._grain) for _ in range(2)]

    def measure(self, frame: Frame) -> EyeSample:
        level = float(frame.pixels[::32, ::32].mean())
        fresh = self._look(frame) if frame.at_s - self._looked_s >= _LOOK_EVERY_S else None
        if self._head is None or self._patches is None:
            return EyeSample(frame.start_s, frame.at_s, level)
        iris_px = self._head.spacing_px * IRIS_MM / EYE_SPACING_MM
        eyes = tuple(
            eye.measure(frame, centre, iris_px)
            for eye, centre in zip(self._eyes, self._head.eyes, strict=True)
        )
        light = shading.read(frame.pixels, self._patches)
        return EyeSample(frame.start_s, frame.at_s, level, eyes, light, fresh)

    def _look(self, frame: Frame) -> Head | None:
        landmarks = self._landmarks(frame.pixels)
        if landmarks is None and frame.at_s - self._seen_s > _FORGET_AFTER_S:
            self.reset()
        self._looked_s = frame.at_s
        if landmarks is None:
            return None
        self._seen_s = frame.at_s
        self._crop = Crop.following(landmarks)
        self._head = Head.of(landmarks)
        self._patches = shading.place(landmarks, self._head.spacing_px)
        return self._head

    def _landmarks(self, image: Pixels) -> Landmarks | None:
        if self._crop:
            return self._models.landmarks(image, self._crop)
        faces = self._models.detect(image)
        rough = self._models.landmarks(image, faces[0].crop) if faces else None
        return None if rough is None else self._models.landmarks(image, Crop.following(rough))
