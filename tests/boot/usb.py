"""The USB driver on the kernel's V4L2, with `vivid` as the camera."""

import json
import re
import time
from contextlib import closing
from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
from guest import ASK, CONFIG, edit, eventually, journal, lit, plug_cameras, run, unit

from drivers.errors import InputError
from drivers.pi.camera import CameraError, CameraSetup
from drivers.pi.usb import BY_ID, UsbCamera, read_webcam
from drivers.rig import CameraSpec

DEVICE = "/dev/video0"
LINK = BY_ID / "usb-vivid-video-index0"
SETUP = CameraSetup("rgb", "vivid", CameraSpec(640, 360, 15.0, 400.0, 0.02))


def v4l2(*options):
    return run("v4l2-ctl", "--device", DEVICE, *options)


def controls():
    said = v4l2("--get-ctrl", "auto_exposure,white_balance_automatic,exposure_time_absolute")
    values = {name: int(value) for name, value in re.findall(r"(\w+): (\d+)", said)}
    return (
        values["auto_exposure"],
        values["white_balance_automatic"],
        values["exposure_time_absolute"],
    )


@pytest.fixture(scope="module", autouse=True)
def vivid():
    run("systemctl", "stop", "livegate")
    plug_cameras()
    BY_ID.mkdir(parents=True, exist_ok=True)
    LINK.symlink_to(DEVICE)  # udev names only real USB devices


def test_it_gets_the_format_asked_for_with_red_as_red():
    v4l2("--set-ctrl", "test_pattern=7,osd_text_mode=2")  # all red
    with closing(UsbCamera(DEVICE, SETUP)) as camera:
        granted, pixels = v4l2("--get-fmt-video", "--get-parm"), camera.capture().pixels
    v4l2("--set-ctrl", "test_pattern=0")
    assert all(part in granted for part in ("640/360", "YUYV", "15.000"))
    assert (camera.size, pixels.shape) == ((640, 360), (360, 640, 3))
    assert pixels.mean(axis=(0, 1)) == pytest.approx([255, 0, 0], abs=25)


def test_frames_carry_the_kernels_time_even_if_read_late():
    with closing(UsbCamera(DEVICE, SETUP)) as camera:
        starts_s = [camera.capture().start_s for _ in range(20)]
        assert 0 < time.monotonic() - starts_s[-1] < 0.3
        time.sleep(1)
        assert camera.capture().start_s - starts_s[-1] < 0.2
    assert np.diff(starts_s) == pytest.approx(1 / 15, abs=0.01)


def test_a_held_camera_says_what_to_stop_and_opens_again_once_closed():
    with closing(UsbCamera(DEVICE, SETUP)), pytest.raises(InputError, match="systemctl stop"):
        UsbCamera(DEVICE, SETUP)
    with closing(read_webcam("0")) as frames:
        assert len(list(islice(frames, 5))) == 5


def test_a_camera_that_stops_delivering_times_out():
    with closing(UsbCamera(DEVICE, SETUP)) as camera:
        v4l2("--set-ctrl", "percentage_of_dropped_buffers=100")
        since_s = time.monotonic()
        with pytest.raises(CameraError):
            list(islice(iter(camera.capture, None), 10))
    v4l2("--set-ctrl", "percentage_of_dropped_buffers=0")
    assert time.monotonic() - since_s < 4


def test_a_camera_with_no_exposure_control_is_refused():
    with pytest.raises(InputError, match="cannot lock"):
        UsbCamera.for_door(DEVICE, SETUP)


def test_exposure_and_white_balance_lock_and_are_left_automatic():
    run("modprobe", "exposure")
    with closing(UsbCamera.for_door(DEVICE, SETUP)) as camera:
        camera.meter((100, 100, 300, 300))
        frame = next(frame for frame in islice(iter(camera.capture, None), 60) if frame.locked)
        assert controls() == (1, 0, round(frame.exposure_s * 10_000))
    assert controls()[:2] == (3, 1)


@pytest.mark.parametrize(("change", "said"), [({"width": 600}, "gives"), ({"fps": 240}, "only")])
def test_a_size_or_rate_that_the_camera_lacks_is_refused(change, said):
    with pytest.raises(InputError, match=said):
        UsbCamera.for_door(DEVICE, replace(SETUP, spec=replace(SETUP.spec, **change))).close()


def test_analyze_pulse_ends_with_no_face():
    answer = json.loads(run("livegate", "analyze", "pulse", "--json", DEVICE))
    assert (answer["outcome"], answer["reason"]) == ("unknown", "no_face")


def test_doctor_ends_dark_and_names_what_a_still_picture_cannot_show():
    edit(
        "match: empty, width: 320, height: 240", "port: usb, match: vivid, width: 640, height: 360"
    )
    said = run("livegate", "doctor", "--json", "--config", CONFIG, status=1)
    status = {row["check"]: row["status"] for row in map(json.loads, said.splitlines())}
    working = ("models", "hardware", "rgb frame rate", "exposure lock", "key", "broker")
    assert {status[check] for check in working} == {"ok"}, said
    assert (status["led nir0"], lit()) == ("fail", set())


def test_the_service_runs_on_it_after_doctor_and_says_so_once_it_is_unplugged():
    run("systemctl", "start", "livegate")
    assert json.loads(run(*ASK, status=1))["reason"] == "no_face"
    assert "lights.json" not in journal()  # which doctor wrote, as root
    LINK.unlink()
    v4l2("--set-ctrl", "disconnect=1")
    eventually(lambda: "0 USB cameras match" in journal(), within_s=20)
    assert "exiting for a restart" in journal()
    assert (unit("ActiveState"), lit()) == ("activating", set())
