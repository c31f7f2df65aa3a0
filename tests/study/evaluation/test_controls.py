from itertools import islice

import cv2
import numpy as np
import pytest

from agent.cues.pulse.features import load_parameters
from agent.perception.face.observer import FaceObserver
from agent.study.evaluation.controls import pulse_free
from agent.study.pulse_clip import answer, sighting_of
from drivers.video import read_video


def clip(data, frames):
    return islice(read_video(data / "face/live_p44.mp4"), frames)


@pytest.mark.parametrize("kind", ["twin_plain", "twin_shaken", "twin_lamp"])
@pytest.mark.thorough
def test_the_control_of_a_clip_that_passes_does_not(data, models, kind):
    samples = list(map(FaceObserver(models).measure, pulse_free(clip(data, 180), kind, 0, models)))
    finding = answer(sighting_of(samples), load_parameters()).finding
    assert finding.score is not None
    assert finding.outcome != "pass"


def test_a_control_is_as_noisy_as_its_clip(data, models):
    left, top, right, bottom = map(int, FaceObserver(models).measure(next(clip(data, 1))).box)

    def noise(frames):
        faces = np.array([frame.pixels[top:bottom, left:right, 1] for frame in frames], np.float32)
        grain = np.array([face - cv2.blur(face, (5, 5)) for face in faces])
        return np.abs(np.diff(grain, axis=0)).mean()

    ratio = noise(pulse_free(clip(data, 40), "twin_plain", 0, models)) / noise(clip(data, 40))
    assert 0.7 < ratio < 1.4
