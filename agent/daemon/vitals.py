"""How the cameras and the board are doing, as seen from the daemon's loop."""

import math
from collections import Counter
from pathlib import Path

from agent.engine.diagnosis import LIMITS as DIAGNOSIS
from drivers.door import CAMERAS, Camera, Edge, Frame
from drivers.rig import Rig

WINDOW_S = 5.0
_FLOWING_S = 1.0  # an idle eye camera still gives four frames a second


class FrameRates:
    """Drops are found from gaps in the frames' own times, wherever on the way they were lost."""

    def __init__(self, rig: Rig, now_s: float) -> None:
        self.fps = dict.fromkeys(CAMERAS, 0.0)
        self.measured = False  # until the first window has passed
        self.dropped = 0
        self._nominal_fps = {"rgb": rig.rgb.fps, "nir": rig.nir.fps}
        self._last_s = dict.fromkeys(CAMERAS, -math.inf)
        self._full_rate_from_s = {"rgb": -math.inf, "nir": math.inf}
        self._window_s = now_s
        self._frames: Counter[Camera] = Counter()

    def see(self, event: Frame | Edge) -> None:
        if isinstance(event, Edge):
            from_s = min(self._full_rate_from_s["nir"], event.at_s + DIAGNOSIS.lit_for_s)
            self._full_rate_from_s["nir"] = from_s if event.lit else math.inf
            return
        camera, last_s = event.camera, self._last_s[event.camera]
        if last_s > self._full_rate_from_s[camera]:
            self.dropped += max(0, round((event.at_s - last_s) * self._nominal_fps[camera]) - 1)
        self._last_s[camera] = event.at_s
        self._frames[camera] += 1

    def update(self, now_s: float) -> None:
        if (elapsed_s := now_s - self._window_s) >= WINDOW_S:
            self.measured = True
            self.fps = {camera: round(self._frames[camera] / elapsed_s, 1) for camera in CAMERAS}
            self._window_s, self._frames = now_s, Counter()

    def flowing(self, now_s: float) -> bool:
        return now_s - min(self._last_s.values()) < _FLOWING_S


def temperature_c(sensor: Path = Path("/sys/class/thermal/thermal_zone0/temp")) -> float | None:
    try:
        return round(int(sensor.read_text()) / 1000, 1)
    except (OSError, ValueError):
        return None
