"""Which camera or LED is broken. The daemon, `aim` and `doctor` all ask here, so they agree.

Parts that work, but badly, are left to symptoms/.

An LED can report success and emit nothing, so only a camera can tell. Each LED's share of the
picture's brightness is fitted to the changes from frame to frame. A cap or a hand shades only a
part of the picture, so a shaded LED still has its share.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np

from agent.challenge.light_log import LightLog
from drivers.door import CAMERAS, LINEAR, Camera, Frame
from drivers.rig import Led

CAMERA_NAMES = {"rgb": "colour camera", "nir": "eye camera"}
_SPARSE = 48  # pixels each way stand for a frame
_LOG = np.log(LINEAR + 1e-3)


@dataclass(frozen=True)
class Limits:
    stalled_s: float = 2.0  # without a frame
    black_s: float = 0.5
    # Grey levels, over a whole frame. Even in the dark a working sensor shows more noise.
    max_blank_range: int = 2
    min_frames: int = 8
    sigmas: float = 3.0  # a verdict on an LED must clear its limit by as many standard errors
    min_infrared: float = 0.001  # of full scale; a face at 600 mm returns ten times as much
    min_share_of_brightest: float = 0.2
    min_white: float = 0.02  # natural log, mid-picture; about the least that the flash cue can use
    dark_before_s: float = 0.3  # of frames before a challenge, which show the room's own light
    lit_for_s: float = 0.3  # by then a working eye camera has seen the LEDs, and runs at full rate
    fading_s: float = 0.03  # the LEDs may still shine this long after they are cancelled


LIMITS = Limits()


@dataclass(frozen=True, slots=True)
class Reading:
    """All that the diagnosis keeps of a frame."""

    camera: Camera
    start_s: float
    at_s: float
    light: float  # linear from the eye camera, and its log from the colour camera
    blank: bool = False
    locked: bool = True
    # Only in some frames: see symptoms/picture.py.
    focus: float | None = None
    flicker: float | None = None

    @classmethod
    def of(cls, frame: Frame) -> "Reading":
        pixels, table = frame.pixels, LINEAR
        if frame.camera == "rgb":  # the flash hardly reaches the room
            height, width = pixels.shape[:2]
            pixels, table = pixels[height // 4 : -height // 4, width // 3 : -width // 3, 1], _LOG
        rows, columns = (max(1, side // _SPARSE) for side in pixels.shape)
        sparse = pixels[::rows, ::columns].copy()
        blank = all(np.ptp(part) <= LIMITS.max_blank_range for part in (sparse, frame.pixels))
        light = cv2.mean(cv2.LUT(sparse, table))[0]
        return cls(frame.camera, frame.start_s, frame.at_s, light, blank, frame.locked)


@dataclass(frozen=True)
class Problem:
    part: str  # as in health: camera:rgb, camera:nir, led:nir2, led:white
    kind: Literal["stalled", "black", "dark"]
    message: str  # what was found, and what to do


class CameraWatch:
    """Its clock starts at the first reading or question."""

    def __init__(self) -> None:
        self._frame_s: dict[Camera, float] = {}
        self._blank_since_s: dict[Camera, float] = {}

    def see(self, reading: Reading) -> None:
        self._frame_s[reading.camera] = reading.at_s
        if reading.blank:
            self._blank_since_s.setdefault(reading.camera, reading.at_s)
        else:
            self._blank_since_s.pop(reading.camera, None)

    def problems(self, now_s: float) -> list[Problem]:
        found = []
        for camera in CAMERAS:
            frame_s, part = self._frame_s.setdefault(camera, now_s), f"camera:{camera}"
            if now_s - frame_s > LIMITS.stalled_s:
                says = "gives no frames. Power off and reseat its cable."
                found.append(Problem(part, "stalled", f"The {CAMERA_NAMES[camera]} {says}"))
            elif frame_s - self._blank_since_s.get(camera, frame_s) >= LIMITS.black_s:
                says = "gives blank frames. Uncover its lens, or power off and reseat its cable."
                found.append(Problem(part, "black", f"The {CAMERA_NAMES[camera]} {says}"))
        return found


def working_leds(readings: Iterable[Reading], log: LightLog) -> dict[Led, bool]:
    """Whether each LED gave light. One that these frames cannot decide on is left out.

    Someone must stand at the door. Any pattern will do in which each LED is both on and off, and
    all are off for a frame.
    """
    usable = [reading for reading in readings if not reading.blank]
    infrared = _shares([r for r in usable if r.camera == "nir"], log)
    white = _shares([r for r in usable if r.camera == "rgb"], log)
    brightest = max((share for share, _ in infrared.values()), default=0.0)
    min_infrared = max(LIMITS.min_infrared, LIMITS.min_share_of_brightest * brightest)
    return {
        led: share > limit
        for shares, limit in ((infrared, min_infrared), (white, LIMITS.min_white))
        for led, (share, error) in shares.items()
        if abs(share - limit) > LIMITS.sigmas * error
    }


def dark_led(led: Led) -> Problem:
    camera = CAMERA_NAMES["rgb" if led == "white" else "nir"]
    other = "sunlight on the face" if led == "white" else "a cover on the lens"
    found = f"The {camera} sees no light from the LED {led}."
    remedy = f"Check its wiring, its supply and leds.{led}.gpio, and for {other}."
    return Problem(f"led:{led}", "dark", f"{found} {remedy}")


def _shares(readings: Sequence[Reading], log: LightLog) -> dict[Led, tuple[float, float]]:
    """What each LED that this camera sees adds to its readings, and the standard error of that."""
    if not readings:
        return {}
    used = {led for edge in log.edges for led in edge.lit}
    leds = sorted(used & {"white"} if readings[0].camera == "rgb" else used - {"white", "prompt"})
    only = frozenset(leds)
    rows = [
        [reading.light, *(led in lit for led in leds)]
        for reading in readings
        if (lit := log.lit_during(reading.start_s, reading.at_s, only)) is not None
    ]
    if not leds or len(rows) < LIMITS.min_frames:
        return {}
    return dict(zip(leds, fit_steps(rows), strict=True))


def fit_steps(rows: Sequence[Sequence[float]]) -> list[tuple[float, float]]:
    """Each row is a frame's light, then what was on. What each of those adds, with its error."""
    changes, switches = np.hsplit(np.diff(np.array(rows, float), axis=0), [1])
    # The ridge gives whatever was never seen to switch a vast error.
    inverse = np.linalg.inv(switches.T @ switches + 1e-9 * np.eye(switches.shape[1]))
    shares = inverse @ switches.T @ changes
    errors = ((changes - switches @ shares).std() + 1e-6) * np.sqrt(np.diag(inverse))
    return list(zip(shares.ravel().tolist(), errors.tolist(), strict=True))
