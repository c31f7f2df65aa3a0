"""Our driver under the real picamera2 and libcamera. virtual-cameras.sh runs this in its chroot."""

import mmap
import os
import subprocess
import sys
import time
from contextlib import closing, nullcontext

import libcamera
import picamera2
import pytest
from picamera2.allocators import Allocator

from drivers.errors import InputError
from drivers.pi.camera import CameraError, CameraSetup
from drivers.pi.csi import CsiCamera, list_cameras, load_library
from drivers.rig import Rig

RGB = CameraSetup("rgb", "colour", Rig().rgb)
NIR = CameraSetup("nir", "door-eye", Rig().nir, rotation=90)


class OrdinaryMemory(Allocator):
    """Buffers for a machine with no DMA heap."""

    def __init__(self):
        self.sync = lambda _, buffer, write: nullcontext(mmap.mmap(buffer.planes[0].fd, 0))
        self.pools = {}

    def allocate(self, streams, use_case):
        for stream in streams:
            luma = stream.stride * stream.size.height
            chroma = [luma // 2] if str(stream.pixel_format) == "NV12" else [luma // 4] * 2
            count = stream.buffer_count
            self.pools[stream.stream] = [self.new_buffer([luma, *chroma]) for _ in range(count)]

    @staticmethod
    def new_buffer(lengths):
        planes = [libcamera.FrameBuffer.Plane() for _ in lengths]
        with os.fdopen(os.memfd_create("frame"), "wb") as memory:
            memory.truncate(sum(lengths))
            for i, plane in enumerate(planes):
                plane.fd, plane.offset, plane.length = memory.fileno(), sum(lengths[:i]), lengths[i]
        return libcamera.FrameBuffer(planes)

    def buffers(self, stream):
        return self.pools[stream]

    def acquire(self, buffers):
        time.sleep(0.01)  # a virtual camera would otherwise run flat out


sys.modules["picamera2.picamera2"].DmaAllocator = OrdinaryMemory


class Virtual(picamera2.Picamera2):
    """The least that lets picamera2 open a virtual camera."""

    def _get_raw_modes(self):
        return [{"format": "NV12", "size": (640, 480)}]

    def start_(self):
        with self.lock:  # requests complete at once, and would be lost before `started` is set
            super().start_()


class WithExposure(Virtual):
    """Virtual cameras have no exposure. Only that is pretended here: tests/drivers/pi covers it."""

    opened = None

    @property
    def camera_controls(self):
        pretended = {"ExposureTime": (1, 66666, 0), "AnalogueGain": (1.0, 16.0, 1.0)}
        return {"FrameDurationLimits": (16666, 33333, 0)} | pretended | super().camera_controls

    def set_controls(self, controls):
        super().set_controls({k: v for k, v in controls.items() if k in self.camera_ctrl_info})

    def capture_request(self, **options):
        WithExposure.opened = self
        request = super().capture_request(**options)
        metadata = {"ExposureTime": 4000, "AnalogueGain": 1.0} | request.get_metadata()
        request.get_metadata = lambda: metadata
        return request


def test_the_library_loads_and_lists_both_cameras():
    assert sorted(list_cameras(load_library())) == ["colour at door-colour", "eye at door-eye"]


def test_a_camera_that_cannot_lock_its_exposure_is_refused():
    with pytest.raises(InputError, match="cannot lock its exposure"):
        CsiCamera(Virtual, RGB)


def test_both_cameras_stream_upright_frames_on_the_monotonic_clock():
    with closing(CsiCamera(WithExposure, RGB)) as rgb, closing(CsiCamera(WithExposure, NIR)) as nir:
        frames = [(camera.capture(), time.monotonic()) for camera in (rgb, nir) * 20]
    assert {frame.pixels.shape for frame, _ in frames} == {(480, 640, 3), (1456, 1088)}
    assert all(0 < now_s - frame.start_s < 2 for frame, now_s in frames)
    assert all(frame.pixels.std() > 10 for frame, _ in frames)
    for own in (frames[::2], frames[1::2]):
        starts = [frame.start_s for frame, _ in own]
        assert starts == sorted(set(starts))


def test_a_starved_camera_times_out_and_loses_no_buffer():
    with closing(CsiCamera(WithExposure, RGB)) as camera:
        camera.capture()
        held = [WithExposure.opened.capture_request(wait=5.0) for _ in range(4)]
        with pytest.raises(CameraError, match="no frame for 1 s"):
            camera.capture()
        held.pop().release()
        assert [camera.capture().camera for _ in range(5)] == ["rgb"] * 5  # on that one buffer
        for request in held:
            request.release()


def test_a_size_that_the_camera_lacks_is_refused():
    with pytest.raises(InputError, match="when asked for"):
        CsiCamera(WithExposure, CameraSetup("nir", "colour", Rig().nir))


def test_a_held_camera_says_what_to_stop_and_opens_again_once_closed():
    with closing(CsiCamera(WithExposure, RGB)), pytest.raises(InputError, match="systemctl stop"):
        CsiCamera(WithExposure, RGB)
    with closing(CsiCamera(WithExposure, RGB)) as camera:
        assert camera.capture().camera == "rgb"


def test_the_process_ends_by_itself_after_closing():
    program = (
        "from virtual_cameras import *; c = CsiCamera(WithExposure, RGB); c.capture(); c.close()"
    )
    assert subprocess.run([sys.executable, "-c", program], timeout=60).returncode == 0
