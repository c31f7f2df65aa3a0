"""Whole checks at a simulated door whose cameras or LEDs misbehave."""

from functools import partial
from random import Random

import pytest

from agent.challenge.schedule import draw
from agent.config.check import CheckSettings
from agent.events import Request
from agent.study.offline import run_check
from drivers.rig import NIR_LEDS
from drivers.sim.door import SimDoor
from drivers.sim.faults import SimFault


def check(models, scene, *faults, seed=1):
    door = SimDoor(scene, seed, faults=faults)
    request = Request(door.request_at_s, "0" * 32, "full")
    verdict, _ = run_check(door, request, CheckSettings(), models, partial(draw, Random(seed)))
    door.read(0.01)
    assert verdict.at_s - request.at_s <= 10.1
    # Someone who may try again keeps the infrared lead-in.
    assert door.lights.lit <= (set(NIR_LEDS) if verdict.result == "inconclusive" else set())
    return verdict


def test_nir_leds_that_report_success_and_emit_nothing_are_an_error(models):
    dead = [SimFault("dead_led", f"nir{i}") for i in range(4)]
    verdict = check(models, "live", *dead)
    assert (verdict.result, verdict.reason) == ("error", "led")


@pytest.mark.parametrize("led", ["nir1", "white"])
def test_one_dead_led_is_an_error(models, led):
    verdict = check(models, "live", SimFault("dead_led", led))
    assert (verdict.result, verdict.reason) == ("error", "led")


@pytest.mark.parametrize("camera", [None, "nir"])
def test_black_frames_are_an_error_of_the_camera(models, camera):
    verdict = check(models, "live", SimFault("black", camera))
    assert (verdict.result, verdict.reason) == ("error", "camera")


@pytest.mark.parametrize("camera", ["rgb", "nir"])
def test_a_camera_that_blocks_in_mid_check_is_an_error(models, camera):
    stall_s = SimDoor("live", 1).request_at_s + 1
    verdict = check(models, "live", SimFault("stall", camera, start_s=stall_s))
    assert (verdict.result, verdict.reason) == ("error", "camera")


def test_a_live_eye_passes_with_late_dropped_and_straddling_frames(models):
    cues = check(models, "live", SimFault("late")).cues
    assert cues["glint"].outcome == cues["reflex"].outcome == "pass"


def test_glasses_pass_or_are_asked_about(models):
    verdict = check(models, "live_glasses")
    assert verdict.cues["glint"].outcome == "pass" or verdict.reason == "glare"
    assert verdict.result != "not_live"


@pytest.mark.thorough
def test_a_person_out_of_focus_is_inconclusive(models):
    assert check(models, "live", SimFault("defocus")).result == "inconclusive"
