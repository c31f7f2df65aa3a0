"""Whole checks, from pixels to verdict. `make evaluate-check` measures the rates."""

import pytest

from agent.challenge import draw
from agent.config.check import CheckSettings
from agent.core import Core
from agent.events import Request
from agent.simulated import check_scene
from drivers.door import Frame
from drivers.sim.door import SimDoor


@pytest.mark.parametrize("scene", ["live", "live_glasses", "live_queue"])
def test_people_are_let_in(models, scene):
    assert check_scene(scene, 3, models)[0].result == "live"


@pytest.mark.parametrize(
    ("scene", "cue"),
    [
        ("print", "glint"),
        ("replay", "glint"),
        ("print_eyeholes", "relief"),
        ("relay", "relief"),
        ("screen_eyeholes", "flash"),
        ("glass_eye", "reflex"),
        ("mask", "pulse"),
        ("swap", "pulse"),
    ],
)
def test_each_fake_is_stopped_by_the_cue_made_for_it(models, scene, cue):
    verdict, _ = check_scene(scene, 3, models)
    assert verdict.result in ("not_live", "inconclusive")
    assert verdict.cues[cue].outcome != "pass"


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
