"""Whole checks, from pixels to verdict. `make evaluate-check` measures the rates."""

from dataclasses import replace
from functools import partial
from random import Random

import cv2
import numpy as np
import pytest

from agent.causes import Cause
from agent.challenge.schedule import draw
from agent.config.check import CheckSettings
from agent.engine.core import Core
from agent.events import Request
from agent.study.evaluation.cases import Case
from agent.study.evaluation.trials import clip_of
from agent.study.offline import run_check
from agent.study.simulated import check_scene, tracked_clip
from drivers.door import GAMMA, Frame
from drivers.rig import Rig
from drivers.sim.conditions import PLAIN, Conditions
from drivers.sim.door import SimDoor
from drivers.sim.faults import SimFault
from drivers.sim.visit import Visit


@pytest.mark.parametrize(
    ("scene", "words", "seeds", "least"),
    [
        ("live", [], 10, 8),
        ("live", ["rough"], 6, 4),
        ("live_glasses", [], 2, 1),
        ("live_queue", [], 2, 1),
    ],
)
def test_people_get_in_over_consecutive_seeds(models, scene, words, seeds, least):
    conditions = Conditions.parse(words)
    verdicts = [check_scene(scene, seed, models, conditions=conditions)[0] for seed in range(seeds)]
    assert sum(verdict.result == "live" for verdict in verdicts) >= least
    assert "not_live" not in {verdict.result for verdict in verdicts}


def test_a_pulse_free_control_in_both_cameras_stays_out(models, data):
    path = data / "face/live_p43.mp4"
    clip = clip_of(Case("", "twin_plain", "", 0, path), path, models, nir_from_clip=True)
    verdict, _ = check_scene("live", 0, models, face=clip)
    assert verdict.cause is Cause.NO_PULSE


@pytest.mark.parametrize(
    ("scene", "cue", "cause"),
    [
        ("print", "glint", Cause.WRONG_CODE),
        ("replay", "glint", Cause.WRONG_CODE),
        ("print_eyeholes", "relief", Cause.FLAT),
        ("relay", "glint", Cause.COPIED_CODE),
        ("screen_eyeholes", "same_head", Cause.TWO_HEADS),
        ("glass_eye", "reflex", Cause.NO_REFLEX),
        ("mask", "pulse", Cause.NO_PULSE),
        ("swap", "pulse", Cause.NO_PULSE),
    ],
)
def test_each_fake_is_stopped_by_the_cue_made_for_it(models, scene, cue, cause):
    verdict, _ = check_scene(scene, 3, models)
    assert verdict.cause.suspicious
    assert verdict.cues[cue].cause is cause


def test_noise_that_the_whole_face_shares_does_not_fill_in_a_partial_mask(models):
    colour_alone = CheckSettings(infrared_pulse="never")
    verdict, _ = check_scene("mask_partial", 49110202, models, settings=colour_alone)
    assert verdict.cause is Cause.PARTIAL_PULSE


def test_a_mask_put_on_before_the_badge_does_not_pass_on_its_wearers_earlier_pulse(models):
    verdict, _ = check_scene("swap", 61130005, models)
    assert verdict.cues["infrared_pulse"].outcome == "unknown"


def test_late_leds_are_the_doors_fault_and_no_relay(models):
    verdict, _ = check_scene("live", 3, models, faults=[SimFault("led_delay")])
    assert verdict.cause is Cause.LED_TIMING


def test_a_spotlight_that_fools_the_colour_camera_does_not_fool_the_eye_camera(models):
    colour_alone = CheckSettings(infrared_pulse="never")
    assert check_scene("mask_spotlight", 3100020, models, settings=colour_alone)[0].result == "live"
    assert check_scene("mask_spotlight", 3100020, models)[0].result == "inconclusive"


def test_a_wrong_tone_curve_that_hides_a_masks_850_nm_lamp_lets_nobody_in(models):
    door = {"conditions": Conditions(lamp_850=True), "faults": [SimFault("stock_curve")]}
    verdict, _ = check_scene("mask_spotlight", 48100004, models, **door)
    assert verdict.cues["infrared_pulse"].outcome == "pass"
    assert (verdict.result, verdict.cause) == ("inconclusive", Cause.NONLINEAR_CAMERA)


class Rippled(SimDoor):
    """Its eye camera's light varies by 0.5% from frame to frame, whatever the source."""

    def read(self, timeout_s):
        event = super().read(timeout_s)
        if not (isinstance(event, Frame) and event.camera == "nir"):
            return event
        rng = np.random.default_rng(round(event.at_s * 1e4))
        gain = (1 + 0.005 * rng.normal()) ** (1 / GAMMA)
        dither = np.resize(rng.random(4099, np.float32) - 0.5, event.pixels.shape)
        return replace(event, pixels=cv2.convertScaleAbs(event.pixels * np.float32(gain) + dither))


@pytest.mark.thorough
def test_ripple_from_outside_the_simulator_does_not_switch_the_eye_camera_off(models):
    door, challenges = Rippled("mask_spotlight", 3100020), partial(draw, Random(3100020))
    request = Request(door.request_at_s, "0" * 32, "full")
    verdict, _ = run_check(door, request, CheckSettings(), models, challenges)
    assert verdict.result == "inconclusive"
    assert verdict.cues["infrared_pulse"].outcome == "unknown"


@pytest.mark.parametrize("seed", [0, 3])
def test_a_camera_too_slow_for_a_pulse_is_named_as_the_cause(models, seed):
    verdict, _ = check_scene("live", seed, models, conditions=Conditions(rgb_fps=5))
    assert (verdict.result, verdict.cause) == ("inconclusive", Cause.SLOW_CAMERA)
    assert "frames a second" in verdict.cues["pulse"].detail


@pytest.mark.thorough
def test_a_clip_gives_its_own_pulse_to_the_eye_cameras_head(models, data):
    clip = tracked_clip(data / "face/live_p43.mp4", models)
    footage = Visit("live", 3, Rig(), 0.0, clip, PLAIN).footage
    times_s, volumes = np.array([(at_s, footage.volume(at_s)) for at_s, _ in footage.frames]).T
    bpm = np.arange(45, 180)
    spectrum = np.abs(np.exp(2j * np.pi * np.outer(bpm / 60, times_s)) @ volumes)
    assert bpm[spectrum.argmax()] == pytest.approx(60, abs=3)  # by its finger sensor


@pytest.mark.parametrize(
    ("scene", "reason"), [("nobody", "no_face"), ("two_faces", "multiple_faces")]
)
def test_no_check_starts_without_exactly_one_face(models, scene, reason):
    verdict, evidence = check_scene(scene, 3, models)
    assert (verdict.result, verdict.reason, evidence) == ("inconclusive", reason, None)


def test_a_frame_that_cannot_be_measured_ends_in_error(models):
    door = SimDoor("live", 3)
    core = Core(door, CheckSettings(), models, draw)
    core.step(Request(0, "a", "full"))
    (verdict,) = core.step(Frame("rgb", None, 0.1, 0.01))
    assert (verdict.result, verdict.reason) == ("error", "internal")
