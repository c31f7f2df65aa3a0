"""Stills of the simulated door, for the guest's cameras to show."""

from pathlib import Path

import cv2

from agent.config.load import load
from drivers.door import Frame
from drivers.sim.door import SimDoor


def still(scene, camera):
    door = SimDoor(scene, 0, load(Path("/etc/livegate/config.yaml")).rig(), distance_mm=375)
    door.meter((100, 60, 220, 180))
    frames = (event for event in iter(lambda: door.read(1), None) if isinstance(event, Frame))
    pixels = next(frame for frame in frames if frame.camera == camera and frame.at_s > 3).pixels
    return cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR if camera == "rgb" else cv2.COLOR_GRAY2BGR)


cv2.imwrite("/opt/guest/empty.jpg", still("nobody", "rgb"))
cv2.imwrite("/opt/guest/face.jpg", still("live", "rgb"))
cv2.imwrite("/opt/guest/eye.jpg", still("nobody", "nir"))
