"""The kit, from its config to a verdict."""

from dataclasses import replace
from functools import partial
from random import Random

import numpy as np
import pytest
from typer.testing import CliRunner

from agent.causes import Cause
from agent.challenge.schedule import Terms, draw
from agent.cli.main import app
from agent.config.create import template
from agent.config.load import load
from agent.config.schema import Config
from agent.engine.core import Core
from agent.perception.face.position import eye_heights_mm
from agent.study.simulated import check_scene
from drivers import recording
from drivers.door import Frame, Steering
from drivers.errors import InputError
from drivers.rig import Rig
from drivers.sim.conditions import Conditions
from drivers.sim.door import SimDoor
from tests.kit import KIT, KIT_FILE

RIG = KIT.rig()


def seated(height_mm):
    return Conditions(seated=True, height=height_mm)


def test_init_writes_the_shipped_file_and_leaves_the_defaults_to_the_reference_build(tmp_path):
    assert KIT_FILE.read_text() == template("kit")
    CliRunner().invoke(app, ["init", "--config", str(tmp_path / "c.yaml"), "--build", "kit"])
    assert load(tmp_path / "c.yaml").rig() == RIG
    assert Config(door="a").rig() == Rig()


def test_a_window_must_fit_its_picture(tmp_path):
    (path := tmp_path / "c.yaml").write_text("door: a\ncameras: {nir: {window: [1200, 800]}}\n")
    with pytest.raises(InputError, match="window must fit"):
        load(path)


def test_it_serves_three_times_the_reference_builds_heights():
    assert np.ptp(eye_heights_mm(RIG)) > 3 * np.ptp(eye_heights_mm(Rig()))


def test_its_slots_wait_only_for_the_rows_that_hold_the_face():
    whole = replace(RIG, nir=replace(RIG.nir, window=None))
    slots_s = [Terms(rig, "full", 0, 10).slot_s for rig in (Rig(), RIG, whole)]
    assert slots_s == pytest.approx([0.033, 0.043, 0.049], abs=0.0005)


@pytest.mark.parametrize(("seed", "height_mm"), [(5, -170), (11, 170)])
def test_someone_who_cannot_change_their_height_passes_at_either_end(models, seed, height_mm):
    verdict, _ = check_scene("live", seed, models, rig=RIG, conditions=seated(height_mm))
    assert verdict.result == "live"


@pytest.mark.parametrize(
    ("scene", "causes"),
    [
        ("glass_eye", {Cause.NO_REFLEX}),
        ("print", {Cause.FLAT, Cause.WRONG_CODE}),
        ("relay", {Cause.COPIED_CODE}),
    ],
)
def test_a_fake_is_known_for_what_it_is(models, scene, causes):
    """This visitor's lashes touch the pupil, and rise after the flash."""
    assert check_scene(scene, 2, models, rig=RIG, conditions=seated(0))[0].cause in causes


def test_someone_below_its_view_is_out_of_view(models):
    verdict, _ = check_scene("live", 1, models, rig=RIG, conditions=seated(-330))
    assert (verdict.cause, verdict.reason) == (Cause.OUT_OF_VIEW, "higher")


def test_window_and_focus_follow_the_face_and_then_hold(models):
    door, steerings = SimDoor("live", 2, RIG, conditions=seated(-150), distance_mm=320), []
    door.steer = steerings.append
    core = Core(
        door,
        KIT.check.model_copy(update={"infrared_pulse": "never"}),
        models,
        partial(draw, Random(1)),
    )
    while door.now() < 1.5:
        core.turn()
    ((corner, dioptres),) = [(one.corner, one.dioptres) for one in steerings]
    assert corner[1] + RIG.nir.frame_size[1] == RIG.nir.height
    assert dioptres == pytest.approx(1000 / 320, rel=0.15)


def test_a_recording_keeps_each_frames_window(tmp_path):
    door = SimDoor("nobody", 1, RIG)
    door.steer(Steering((40, 700), 3.0))
    while not (isinstance(frame := door.read(0.1), Frame) and frame.camera == "nir"):
        pass
    recording.save(tmp_path / "r.zip", RIG, [frame], {}, packed=False)
    again = (played := recording.Recording(tmp_path / "r.zip")).read(0)
    played.close()
    assert (played.rig, again.corner, again.at_s) == (RIG, (40, 700), frame.at_s)
    assert np.array_equal(again.pixels, frame.pixels)


def test_adults_heights_are_drawn_unless_one_is_named():
    rough = Conditions.parse(["rough", "adult_height"])
    heights_mm = np.array([rough.drawn(seed).height for seed in range(400)])
    assert heights_mm.std() == pytest.approx(89, rel=0.1)
    assert replace(rough, height=12).drawn(1).height == 12
