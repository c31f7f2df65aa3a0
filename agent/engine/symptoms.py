"""Which part still works, but badly. The daemon, `aim` and `doctor` all ask here, so they agree.

A symptom is only ever reported. None bears on a verdict, so nobody can shut the door by staging
one, and these limits are not among those that the audit log's hash covers.
"""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from agent.challenge.light_log import LightLog
from agent.cues.infrared_pulse import LIMITS as INFRARED
from agent.engine.diagnosis import CAMERA_NAMES, Reading, fit_steps
from agent.perception.eye.sample import IRIS_MM, Eye
from drivers.arrays import Floats, Reals
from drivers.door import CAMERAS, Camera, Edge, Frame, Pixels
from drivers.rig import NIR_LEDS, Rig

_MIN_RATE, _RATE_OVER_S, _MIN_TIMED_S = 0.85, 5.0, 1.0  # of the configured rate
# Losses, however long, in so many frames. Checks survive twice as many.
_MAX_LOSSES, _LOSSES_IN = 15, 600
_LOCK_S = 2.5  # four rounds of metering on a slow USB camera
_MAX_FLICKER = 0.005  # from frame to frame; a pulse changes the skin by less
_MIN_FRAMES = 15  # to judge flicker, delay or linearity
# Checks begin to fail below the eye camera's figure, in simulation. The colour camera's lies
# between real clips as they are, and the same clips blurred by 1.6 pixels.
MIN_FOCUS = {"nir": 18.0, "rgb": 15.0}
_FOCUS_EVERY_S, _MIN_FOCUS_FRAMES = 0.5, 3
_IN_FOCUS_MM = (330.0, 450.0)  # outside this, a sound eye camera may blur
_MAX_DELAY_S = 0.008  # only `doctor` and `calibrate` time the LEDs more finely
_DELAYS_S = np.arange(-0.05, 0.05, 0.001)
_MIN_DELAY_FIT = 0.8  # the correlation between the light given and the light seen
# By how much two LEDs may miss the sum of each alone: under the first the curve is ours, over the
# second it is not. The Pi's own gives 15-30%, but less for a pale face that stands near.
_NONLINEARITY = (0.04, 0.1)
_MAX_AMBIENT = 0.2  # of two LEDs' light; on top of more, any curve looks straight

REFOCUS = {
    "nir": "Have them look into the eye camera, and turn its lens until the picture is sharp.",
    "rgb": "Clean its lens, peel off any film, and focus it at 35-40 cm.",
}


@dataclass(frozen=True)
class Symptom:
    """One measurement of a part, whether or not it is at fault."""

    name: str
    part: str  # camera:rgb, camera:nir, led, or lamps for the room's
    present: bool
    found: str
    remedy: str

    @property
    def fault(self) -> str:
        """As health names it, such as slow:camera:rgb."""
        return f"{self.name}:{self.part}"


class Cadence:
    """Whether frames come often enough, by their own times, and whether their exposure locks.

    Each question yields nothing until it can be answered.
    """

    def __init__(self, rig: Rig) -> None:
        self._fps = {"rgb": rig.rgb.fps, "nir": rig.nir.fps}
        self._gaps_s = {camera: deque[float](maxlen=_LOSSES_IN) for camera in CAMERAS}
        self._last_s: dict[Camera, float] = {}
        self._lock_by_s = math.inf
        self._locks: bool | None = None

    def pause(self, camera: Camera) -> None:
        """The gap before this camera's next frame is not its fault."""
        self._last_s.pop(camera, None)

    def metering(self, from_s: float | None) -> None:
        """The colour camera has been told to lock its exposure; None if it is released."""
        self._lock_by_s = math.inf if from_s is None else from_s + _LOCK_S

    def see(self, reading: Reading) -> None:
        camera, at_s = reading.camera, reading.at_s
        if camera in self._last_s:
            self._gaps_s[camera].append(at_s - self._last_s[camera])
        self._last_s[camera] = at_s
        if camera == "rgb" and self._lock_by_s < math.inf:
            if reading.locked:
                self._locks, self._lock_by_s = True, at_s + _LOCK_S
            elif at_s > self._lock_by_s:
                self._locks = False

    def rate(self, camera: Camera) -> Iterator[Symptom]:
        wanted = self._fps[camera]
        gaps_s = list(self._gaps_s[camera])[-round(_RATE_OVER_S * wanted) :]
        if (timed_s := sum(gaps_s)) < _MIN_TIMED_S:
            return
        fps = len(gaps_s) / timed_s
        yield Symptom(
            "slow",
            f"camera:{camera}",
            fps < _MIN_RATE * wanted,
            f"The {CAMERA_NAMES[camera]} gives {fps:.0f} of {wanted:g} frames a second",
            f"Stop other work on this machine, check its cooling, or lower cameras.{camera}.fps.",
        )

    def losses(self, camera: Camera) -> Iterator[Symptom]:
        """A run of long gaps counts once, so that one stall or a low rate is not taken for this."""
        long = np.array(self._gaps_s[camera]) > 1.5 / self._fps[camera]
        losses = int(np.count_nonzero(long[1:] & ~long[:-1]))
        if losses > _MAX_LOSSES or len(long) == _LOSSES_IN:
            yield Symptom(
                "dropping",
                f"camera:{camera}",
                losses > _MAX_LOSSES,
                f"The {CAMERA_NAMES[camera]} lost frames {losses} times in {len(long)}; "
                f"the limit is {_MAX_LOSSES} in {_LOSSES_IN}",
                "Reseat or shorten its cable, and stop other work on this machine.",
            )

    def lock(self) -> Iterator[Symptom]:
        if self._locks is not None:
            verb = "locks" if self._locks else "does not lock"
            found = f"The colour camera's exposure {verb} within {_LOCK_S} s"
            remedy = "Use a camera with manual exposure."
            yield Symptom("unlocked", "camera:rgb", not self._locks, found, remedy)


class Inspector:
    """Adds focus and flicker to readings. That costs more, so it is for while someone is lit."""

    def __init__(self, rig: Rig) -> None:
        self._rig = rig
        self._focused_s = dict.fromkeys(CAMERAS, -math.inf)
        self._before: tuple[float, Floats] | None = None

    def read(self, frame: Frame, eyes: Sequence[Eye] = ()) -> Reading:
        """`eyes`: those found in a frame of the eye camera."""
        flicker = self._flicker(frame) if frame.camera == "rgb" and frame.locked else None
        return replace(Reading.of(frame), focus=self._focus(frame, eyes), flicker=flicker)

    def _focus(self, frame: Frame, eyes: Sequence[Eye]) -> float | None:
        if frame.at_s < self._focused_s[frame.camera] + _FOCUS_EVERY_S:
            return None
        near_mm, far_mm = _IN_FOCUS_MM
        if frame.camera == "rgb":
            focus = picture_focus(frame.pixels, self._rig.rgb.focal_px)
        elif eyes and near_mm <= self._rig.nir.focal_px * IRIS_MM / eyes[0].iris_px <= far_mm:
            focus = max(eye_focus(around(eye, frame.pixels)) for eye in eyes)
        else:
            return None
        self._focused_s[frame.camera] = frame.at_s
        return focus

    def _flicker(self, frame: Frame) -> float | None:
        """Under a rolling shutter it comes in bands, which a turned camera shows upright."""
        now = tiles(frame.pixels)
        before, self._before = self._before, (frame.at_s, now)
        if before is None or frame.at_s - before[0] > _FOCUS_EVERY_S:
            return None
        steps = now - before[1]
        return max(float(_middle(np.abs(_middle(lines)))) for lines in (steps, steps.T))


def focus(camera: Camera, readings: Sequence[Reading]) -> Iterator[Symptom]:
    figures = [r.focus for r in readings if r.camera == camera and r.focus is not None]
    if len(figures) >= _MIN_FOCUS_FRAMES:
        figure, limit = float(np.percentile(figures, 75)), MIN_FOCUS[camera]  # blinks lower it
        found = f"The {CAMERA_NAMES[camera]}'s focus figure is {figure:.1f}, and needs {limit:.0f}"
        yield Symptom("blurred", f"camera:{camera}", figure < limit, found, REFOCUS[camera])


def flicker(readings: Sequence[Reading]) -> Iterator[Symptom]:
    steps = [reading.flicker for reading in readings if reading.flicker is not None]
    if len(steps) >= _MIN_FRAMES:
        yield Symptom(
            "flickering",
            "lamps",
            (step := float(np.median(steps))) > _MAX_FLICKER,
            f"The room's light changes by {step:.2%} a frame; the limit is {_MAX_FLICKER:.1%}",
            "Set cameras.rgb.exposure_ms to 20 on 50 Hz mains and to 16.67 on 60 Hz, or fit a "
            "flicker-free lamp.",
        )


def led_delay(readings: Sequence[Reading], edges: Sequence[Edge], rig: Rig) -> Iterator[Symptom]:
    """From any pattern in which pairs of LEDs and darkness take turns."""
    rows = [(r.start_s, r.at_s, r.light) for r in readings if r.camera == "nir"]
    if len(rows) < _MIN_FRAMES or not edges:
        return
    starts_s, ends_s, light = np.array(rows).T
    given, delays_s = light_given(edges), _DELAYS_S[:, None]
    lit_s = np.interp(ends_s - delays_s, *given) - np.interp(starts_s - delays_s, *given)
    with np.errstate(invalid="ignore", divide="ignore"):
        fits = np.nan_to_num(np.corrcoef(light, lit_s)[0, 1:])
    if fits.max() >= _MIN_DELAY_FIT:
        off_s = float(_DELAYS_S[fits.argmax()]) - rig.led_delay_s
        found = f"The LEDs' light comes about {off_s * 1000:+.0f} ms off its expected time"
        remedy = "Run `livegate calibrate`."
        yield Symptom("out_of_step", "led", abs(off_s) > _MAX_DELAY_S, found, remedy)


def linearity(readings: Sequence[Reading], log: LightLog) -> Iterator[Symptom]:
    """Light adds up, so two LEDs read as the sum of each alone if the eye camera's curve is ours.

    Any pattern will do that has darkness, two LEDs alone, and both together.
    """
    only = frozenset(NIR_LEDS)
    frames = [
        (r.light, lit)
        for r in readings
        if r.camera == "nir" and (lit := log.lit_during(r.start_s, r.at_s, only)) is not None
    ]
    dark, _, pairs = by_count = [[x for x, lit in frames if len(lit) == n] for n in range(3)]
    if len(frames) < _MIN_FRAMES or not all(by_count):
        return
    ambient = float(np.median(dark))
    own = float(np.median(pairs)) - ambient
    if ambient >= _MAX_AMBIENT * own:
        return
    if ambient < INFRARED.min_dark_level * own:
        found = "The eye camera clips its dark frames to black, so nobody can pass infrared_pulse"
        remedy = "Use a mono camera at its sensor's full size, with its own black level."
        yield Symptom("nonlinear", "camera:nir", True, found, remedy)
        return
    rows = [[x, len(lit) == 2, *(led in lit for led in NIR_LEDS)] for x, lit in frames]
    surplus, error = fit_steps(rows)[0]
    low, high = _NONLINEARITY
    off, margin = abs(surplus) / own, 2 * error / own
    if off - margin > high or (off < low and off + margin < high):
        yield Symptom(
            "nonlinear",
            "camera:nir",
            off > high,
            f"Two LEDs read {off:.0%} off the sum of each alone; the limit is {high:.0%}",
            "The eye camera's tone curve is not the one expected, its picture is burnt out, or the "
            "LEDs' supply sags. Use a mono camera at its sensor's full size, and check "
            "cameras.nir.gain and the supply.",
        )


def light_given(edges: Sequence[Edge]) -> tuple[Reals, Reals]:
    """Each edge's time, and for how long NIR LEDs had been lit by then."""
    times_s = np.array([(edge.before_s + edge.at_s) / 2 for edge in edges])
    lit = [not edge.lit.isdisjoint(NIR_LEDS) for edge in edges[:-1]]
    return times_s, np.cumsum([0, *(np.diff(times_s) * lit)])


def tiles(pixels: Pixels) -> Floats:
    """A colour picture's log brightness. Medians over these ignore a moving person."""
    green = pixels[::2, ::2, 1].astype(np.float32)
    return np.asarray(np.log1p(cv2.resize(green, (16, 12), interpolation=cv2.INTER_AREA)))


def around(eye: Eye, pixels: Pixels) -> Pixels:
    size = round(2.4 * eye.iris_px), round(1.6 * eye.iris_px)
    x, y = np.clip(eye.centre, 0, np.subtract(pixels.shape[::-1], 1)).tolist()
    return np.asarray(cv2.getRectSubPix(pixels, size, (x, y)), np.uint8)


def eye_focus(crop: Pixels) -> float:
    """Fine detail over coarse, so that brightness and contrast cancel."""
    fine, middle, coarse = (
        cv2.GaussianBlur(crop.astype(np.float32), (0, 0), sigma) for sigma in (1, 2, 8)
    )
    return float(100 * np.std(fine - middle) / max(float(np.std(middle - coarse)), 1.0))


def picture_focus(pixels: Pixels, focal_px: float) -> float:
    """How much of their slope the steepest edges lose to a blur: 10 if they were blurred already.

    It takes the whole colour picture, since real faces differ more than lenses do.
    """
    green, scale = pixels[..., 1].astype(np.float32), min(1.0, Rig.rgb.focal_px / focal_px)
    picture = cv2.resize(green, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    slopes = []
    for sigma in (0.6, 2.0):
        smooth = cv2.GaussianBlur(picture, (0, 0), sigma)
        across = smooth[1:-1:2, 2::2] - smooth[1:-1:2, :-2:2]
        down = smooth[2::2, 1:-1:2] - smooth[:-2:2, 1:-1:2]
        slopes.append(float(np.percentile(across**2 + down**2, 99.9)))
    return 10 * math.sqrt(slopes[0] / max(slopes[1], 1e-6))


def _middle(values: Floats) -> Floats:
    """The median along the last axis, at a tenth of numpy's cost."""
    ordered, count = np.sort(values), values.shape[-1]
    return (ordered[..., count // 2] + ordered[..., (count - 1) // 2]) / 2
