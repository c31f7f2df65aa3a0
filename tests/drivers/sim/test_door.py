from dataclasses import replace

import numpy as np
import pytest

from drivers.door import Edge, Frame, LightLimitError, Step
from drivers.errors import InputError
from drivers.rig import CameraSpec, Rig
from drivers.sim.door import SimDoor
from drivers.sim.faults import SimFault
from drivers.sim.paced import Paced
from drivers.sim.scenes import SCENES
from tests.drivers.sim.watching import PAIR, events, frames, settled, under

DARK = frozenset()
SMALL = Rig(CameraSpec(160, 120, 30, 155, 0.02, 0.01), CameraSpec(136, 182, 60, 290, 0.004))


def test_a_seed_fixes_every_pixel_with_or_without_the_eye_camera():
    def film(seed, eye_camera):
        door = SimDoor("live", seed, SMALL, eye_camera=eye_camera)
        door.lights.play((Step(0.1, PAIR | {"white"}), Step(0.3, DARK)))
        return np.array([frame.pixels for frame in frames(door, "rgb", 0.5)])

    assert np.array_equal(film(1, True), film(1, False))
    assert not np.array_equal(film(1, False)[0], film(2, False)[0])


@pytest.mark.parametrize("scene", SCENES)
def test_every_scene_shows_its_faces(scene, models):
    door = SimDoor(scene, 3)
    rgb, nir = settled(door), under(door, PAIR)
    assert (rgb.shape, nir.shape) == ((480, 640, 3), (1456, 1088))
    faces = models.detect(rgb)
    large = [face for face in faces if face.width > 0.6 * faces[0].width]
    assert len(large) == {"nobody": 0, "two_faces": 2}.get(scene, 1)
    assert len(models.detect(nir)) == (scene != "nobody")


def test_an_unknown_scene_lists_the_known_ones():
    with pytest.raises(InputError, match=r"'maks'.*mask_lamp"):
        SimDoor("maks", 0)


def test_the_eye_camera_idles_until_a_schedule_plays():
    door = SimDoor("nobody", 0, SMALL)
    assert len(list(frames(door, "nir", 2))) in range(7, 10)
    door.lights.play((Step(2, PAIR), Step(3, DARK)))
    assert len(list(frames(door, "nir", 3))) in range(57, 63)


def test_edges_come_a_little_late_and_a_cancel_ends_them():
    door = SimDoor("nobody", 0, SMALL)
    door.lights.play((*(Step(i / 30, PAIR) for i in range(60)), Step(2, DARK)))
    edges = [event for event in events(door, 0.99) if isinstance(event, Edge)]
    assert len(edges) == 30
    assert all(e.planned_s <= e.before_s < e.at_s <= e.planned_s + 0.008 for e in edges)
    door.lights.cancel()
    assert [event.lit for event in events(door, 3) if isinstance(event, Edge)] == [DARK]


def test_a_second_flash_too_soon_is_refused():
    door = SimDoor("nobody", 0, SMALL)
    under(door, {"white"}, "rgb")
    with pytest.raises(LightLimitError):
        under(door, {"white"}, "rgb")


def test_exposure_locks_half_a_second_after_metering():
    door = SimDoor("live", 0, SMALL)
    assert not any(frame.locked for frame in frames(door, "rgb", 1))
    settled(door)
    assert door.now() == pytest.approx(1.55, abs=0.06)
    door.meter(None)
    assert not next(frames(door, "rgb", 2)).locked


def test_a_rolling_shutter_shows_an_edge_part_way_down_the_frame():
    rig = replace(SMALL, nir=CameraSpec(136, 182, 30, 290, 0.002, 0.03))
    door = SimDoor("live", 0, rig)
    door.lights.play((Step(0, DARK), Step(9, DARK)))
    start_s = next(frames(door, "nir", 1)).start_s + 3 / 30
    door.lights.play((Step(start_s + 0.012, PAIR), Step(start_s + 1, DARK)))
    split = next(f.pixels for f in frames(door, "nir", 1) if f.start_s > start_s - 0.01)
    assert split[125:140, 58:78].mean() > 2.5 * split[30:45, 58:78].mean()


def test_the_next_visitor_comes_on_the_same_clock(models):
    door = SimDoor("nobody", 0, eye_camera=False, start_s=50)
    assert not models.detect(settled(door))
    door.enter("live", 1)
    assert 0.7 <= door.request_at_s - door.now() <= 1
    frame = next(frames(door, "rgb", 52))
    assert frame.at_s > 50.5
    assert models.detect(frame.pixels)


def test_a_camera_stalls_for_as_long_as_it_is_told():
    door = SimDoor("nobody", 0, SMALL, faults=[SimFault("stall", "rgb", start_s=1, end_s=2)])
    seen = {(e.camera, int(e.start_s)) for e in events(door, 3)}
    assert seen == {("rgb", 0), ("rgb", 2), ("nir", 0), ("nir", 1), ("nir", 2)}


def test_dead_leds_report_success_and_emit_nothing():
    def level(*faults):
        door = SimDoor("live", 0, SMALL, faults=faults)
        pixels = under(door, PAIR)
        assert door.lights.lit == PAIR
        return pixels.mean()

    healthy = level()
    assert level(SimFault("dead_led")) < level(SimFault("dead_led", "nir0")) < 0.85 * healthy
    assert level(SimFault("dead_led", "nir3")) == healthy
    assert level(SimFault("led_delay", amount=0.2)) == level(SimFault("dead_led"))
    assert level(SimFault("black", "nir")) == 0


def test_late_frames_stay_in_order():
    door = SimDoor("nobody", 0, SMALL, faults=[SimFault("late")], eye_camera=False)
    ends_s, waits_s = np.array([(f.at_s, door.now() - f.at_s) for f in events(door, 20)]).T
    assert (np.diff(ends_s) > 0).all()
    assert 3 / 30 < waits_s.max() < 4.2 / 30
    assert 0.92 < len(ends_s) / 600 < 0.98


def test_slow_hunting_flickering_and_blurred_cameras():
    def film(*faults):
        door = SimDoor("live", 0, SMALL, faults=faults, eye_camera=False)
        door.meter((0, 0, 1, 1))
        return list(frames(door, "rgb", 2))

    def ripple(shots):
        return np.std([frame.pixels.mean() for frame in shots if frame.locked])

    def detail(shots):
        return np.diff(shots[-1].pixels.astype(float), axis=1).std()

    healthy = film()
    assert len(film(SimFault("slow", amount=0.5))) in range(28, 32)
    assert not any(frame.locked for frame in film(SimFault("no_lock")))
    assert ripple(film(SimFault("flicker"))) > 5 * ripple(healthy)
    assert detail(film(SimFault("defocus", amount=4))) < 0.7 * detail(healthy)


def test_pacing_follows_the_wall_and_forgives_a_long_lag():
    wall = [100.0]

    def sleep(seconds):
        wall[0] += seconds

    door = Paced(SimDoor("nobody", 0, SMALL), lambda: wall[0], sleep)
    list(events(door, 1))
    assert wall[0] == pytest.approx(101)
    sleep(5)
    shots = [event for event in events(door, 2) if isinstance(event, Frame)]
    assert len(shots) > 30
    assert wall[0] == pytest.approx(106.9, abs=0.05)
