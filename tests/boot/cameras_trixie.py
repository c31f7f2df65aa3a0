"""The real picamera2 on libcamera's virtual cameras, given a frame rate and a DMA heap."""

import queue
import sys
import threading
import time
from contextlib import suppress

from picamera2.dma_heap import DmaHeap
from virtual_picamera2 import OrdinaryMemory, WithExposure

PERIOD_S = 1 / 15


class HeapMemory(OrdinaryMemory):
    def new_memory(self, size):
        heap = DmaHeap()
        memory = heap.alloc("frame", size).get()
        heap.close()
        return memory

    def acquire(self, buffers):
        """`Paced` sets the rate."""


sys.modules["picamera2.picamera2"].DmaAllocator = HeapMemory


class Paced:
    """A virtual camera fills each request at once, so it is handed one a frame period."""

    def __init__(self, camera):
        self._camera, self._waiting = camera, queue.SimpleQueue()
        self._stopped = threading.Event()
        self._feeder = threading.Thread(target=self._feed, daemon=True)
        self.queue_request = self._waiting.put

    def __getattr__(self, name):
        return getattr(self._camera, name)

    def start(self, controls):
        self._camera.start(controls)
        self._feeder.start()

    def stop(self):
        self._stopped.set()
        self._feeder.join()
        self._camera.stop()

    def _feed(self):
        while not self._stopped.wait(-time.monotonic() % PERIOD_S):
            with suppress(queue.Empty):
                self._camera.queue_request(self._waiting.get_nowait())


class Picamera2(WithExposure):
    """Its metadata repeats the exposure that was asked for, so that it can lock."""

    def __init__(self, number):
        self._exposure = {}
        super().__init__(number)
        self.camera = Paced(self.camera)

    def set_controls(self, controls):
        self._exposure |= {k: v for k in ("ExposureTime", "AnalogueGain") if (v := controls.get(k))}
        super().set_controls(controls)

    def capture_request(self, **options):
        request = super().capture_request(**options)
        request.get_metadata().update(self._exposure)
        return request
