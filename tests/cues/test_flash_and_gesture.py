from dataclasses import replace

import numpy as np
import pytest

from agent.challenge.light_log import LightLog
from agent.challenge.schedule import Challenge
from agent.config.check import CheckSettings
from agent.cues.evidence import Evidence
from agent.cues.flash import flash
from agent.cues.gesture import gesture
from agent.perception.eye.sample import EyeSample
from agent.perception.face.regions import BACKGROUND
from drivers.door import Edge
from drivers.rig import Rig
from tests.faces import face, seconds


def evidence(faces, **planned):
    challenge, log = Challenge(0.0, 0.033, (0,) * 180, 9, **planned), LightLog(Rig())
    for step in challenge.schedule():
        log.add(Edge(step.at_s, step.at_s, step.lit, step.at_s))
    return Evidence(Rig(), CheckSettings(), challenge, log, faces, [EyeSample(6, 6, 90)])


def flashed(brightness, fps=30):
    """The cue's first answer, as the frames come in."""
    rng, rig = np.random.default_rng(0), Rig(rgb=replace(Rig().rgb, fps=fps))
    faces = [face(t, change=brightness(t) + rng.normal(0, 0.001)) for t in seconds(5, fps)]
    whole = replace(evidence(faces, flash=(1.98, 2.475)), rig=rig)
    return next(filter(None, (flash(replace(whole, faces=faces[:n])) for n in range(len(faces)))))


@pytest.mark.parametrize("fps", [30, 15, 10])
def test_skin_that_follows_the_flash_on_and_off_passes(fps):
    assert flashed(lambda t: 0.03 * (1.99 < t < 2.48), fps).outcome == "pass"


def test_a_jolt_at_one_edge_is_not_held_against_the_other():
    def brightness(t):
        return 0.02 * (t > 1.99) - (0.2 + 0.01 * np.sin(70 * t)) * (t > 2.48)

    assert flashed(brightness).outcome == "pass"


@pytest.mark.parametrize(
    "brightness",
    [
        lambda t: 0.0,
        lambda t: 0.03 * (t > 1.99),
        lambda t: 0.03 * (2.3 < t < 2.8),
        lambda t: 0.1 * np.sin(np.pi * (t - 1.7)),
        lambda t: 0.1 * (1.99 < t < 2.48) * (np.arange(BACKGROUND.stop) < 6)[:, None],
    ],
    ids=["screen", "never off", "another flash", "slow swell", "gloss on a screen"],
)
def test_anything_else_does_not(brightness):
    assert flashed(brightness).outcome == "unknown"


def gestured(asked, blinks=(), smiles=()):
    def during(times_s, at_s):
        return any(0 <= at_s - start_s < 0.2 for start_s in times_s)

    faces = [
        face(t, lids=0.2 if during(blinks, t) else 0.33, smile=0.92 if during(smiles, t) else 0.8)
        for t in seconds(5)
    ]
    return gesture(evidence(faces, gesture=(asked, 3.0))).outcome


def test_the_gesture_asked_for_must_follow_the_prompt():
    assert gestured("blink", blinks=[3.5]) == gestured("smile", smiles=[3.5]) == "pass"
    assert gestured("blink", smiles=[3.5]) == gestured("smile", blinks=[3.5]) == "unknown"
    assert gestured("blink", blinks=[2.0]) == "unknown"


def test_a_recording_that_blinks_all_the_time_does_not_pass():
    assert gestured("blink", blinks=np.arange(0, 5, 0.6)) == "unknown"
