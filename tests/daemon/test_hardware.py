"""From a config to a real door, on fake cameras and LED files."""

import subprocess
import sys
from collections import Counter
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from agent.config.schema import Config
from agent.daemon.hardware import open_door
from drivers.door import Edge, Fault, Frame, Step
from drivers.errors import InputError
from drivers.pi.events import EventQueue
from tests.brokers import eventually
from tests.drivers.pi.fakes import FakeLeds, FakeLibrary, reference_sensors


class Site:
    def __init__(self, folder):
        self.rgb, self.nir = reference_sensors(paced=True)
        self.leds = FakeLeds(folder / "leds")
        self.config = Config(door="lab-1", state=folder)

    def open(self):
        return open_door(self.config, lambda: FakeLibrary(self.nir, self.rgb), self.leds.root)


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path)


def shine(door):
    door.lights.play((Step(door.now(), frozenset({"nir0"})), Step(door.now() + 10, frozenset())))


def next_of(door, kind):
    return eventually(lambda: isinstance(event := door.read(0.1), kind) and event)


def test_the_eye_camera_idles_until_a_schedule_plays(site, monkeypatch):
    def frames_until(camera, count):
        seen = Counter()
        while seen[camera] < count:
            frame = door.read(30)
            assert isinstance(frame, Frame)
            seen[frame.camera] += 1
        return seen

    for name in ("_IDLE_S", "FRAME_DEADLINE_S", "FIRST_FRAME_DEADLINE_S"):
        monkeypatch.setattr(f"drivers.pi.door.{name}", 600)
    with closing(site.open()) as door:
        assert frames_until("rgb", 15)["nir"] <= 1
        shine(door)
        assert next_of(door, Edge).lit == {"nir0"}
        frames_until("nir", 15)  # an idle camera would let a read run out
    assert not site.leds.lit
    eventually(lambda: not (site.rgb.open or site.nir.open))


@pytest.mark.parametrize("how", ["blocks", "times out"])
def test_a_camera_that_stops_is_a_fault_with_the_leds_off_and_the_door_still_closes(site, how):
    with closing(site.open()) as door:
        shine(door)
        next_of(door, Edge)
        eventually(lambda: site.nir.captures > 1)
        if how == "blocks":
            site.nir.running.clear()
        site.nir.times_out = how == "times out"
        fault = next_of(door, Fault)
        assert (fault.part, fault.camera) == ("camera", "nir")
        assert not next_of(door, Edge).lit
        assert not site.leds.lit
    site.nir.running.set()


def test_a_camera_that_fails_to_close_does_not_keep_the_other_open(site):
    def broken():
        raise OSError("Invalid argument")

    site.rgb.close = broken
    site.open().close()
    eventually(lambda: not site.nir.open)


def test_a_tool_run_beside_the_service_says_what_to_stop_and_leaves_its_leds_alone(site):
    with closing(site.open()) as door:
        shine(door)
        next_of(door, Edge)
        with pytest.raises(InputError, match=r"resource busy.*sudo systemctl stop livegate"):
            site.open()
        assert site.leds.lit == {"nir0"}


def test_every_missing_part_is_named_and_nothing_stays_open(site, tmp_path):
    with pytest.raises(InputError, match=r"no nir camera.*\nno LED"):
        open_door(site.config, lambda: FakeLibrary(site.rgb), tmp_path / "none")
    assert not site.rgb.open


def test_real_cameras_refuse_a_simulated_doors_name():
    with pytest.raises(InputError, match="sim-"):
        open_door(Config(door="sim-1"))


def test_under_overload_the_oldest_frames_are_dropped_and_counted_but_no_edge():
    queue, pixels = EventQueue(), np.zeros((1, 1), np.uint8)
    for i in range(100):
        queue.put(Frame("nir", pixels, i, 0))
        queue.put(Edge(i, i + 0.5, frozenset(), i))
    events = list(iter(lambda: queue.get(0), None))
    assert [e.at_s for e in events if isinstance(e, Frame)] == list(range(queue.dropped, 100))
    assert 80 < queue.dropped < 100
    assert len(events) == 200 - queue.dropped
    assert events == sorted(events, key=lambda event: event.at_s)


def test_a_lost_edge_is_a_fault():
    queue = EventQueue()
    for i in range(3000):
        queue.put(Edge(i, i, frozenset(), i))
    assert queue.get(0).part == "led"


@pytest.mark.skipif(any(Path("/dev").glob("media*")), reason="this machine may have cameras")
def test_with_no_camera_run_says_what_is_missing_and_exits_2(tmp_path):
    (tmp_path / "config.yaml").write_text("door: lab-1")
    command = [Path(sys.executable).with_name("livegate"), "run", "--config", "config.yaml"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=60)
    assert done.returncode == 2
    assert all(part in done.stderr for part in ("camera", "LED", "door.key"))
    assert "Traceback" not in done.stderr
