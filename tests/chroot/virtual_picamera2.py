"""What picamera2 needs to run on libcamera's virtual cameras."""

import mmap
import os
import sys
import time
from contextlib import nullcontext

import libcamera
import picamera2
from picamera2.allocators import Allocator


class OrdinaryMemory(Allocator):
    """Buffers for a machine with no DMA heap."""

    def __init__(self):
        self.sync = lambda _, buffer, write: nullcontext(
            mmap.mmap(buffer.planes[0].fd, sum(plane.length for plane in buffer.planes))
        )
        self.pools = {}

    def allocate(self, streams, use_case):
        for stream in streams:
            luma = stream.stride * stream.size.height
            chroma = [luma // 2] if str(stream.pixel_format) == "NV12" else [luma // 4] * 2
            count = stream.buffer_count
            self.pools[stream.stream] = [self.new_buffer([luma, *chroma]) for _ in range(count)]

    def new_buffer(self, lengths):
        planes = [libcamera.FrameBuffer.Plane() for _ in lengths]
        with os.fdopen(self.new_memory(sum(lengths)), "wb") as memory:
            for i, plane in enumerate(planes):
                plane.fd, plane.offset, plane.length = memory.fileno(), sum(lengths[:i]), lengths[i]
        return libcamera.FrameBuffer(planes)

    def new_memory(self, size):
        memory = os.memfd_create("frame")
        os.ftruncate(memory, size)
        return memory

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
