"""Everything that can keep someone out, and what each party is told about it.

A cue or the gate names a row. The verdict, the cooldown, alerts, health, the display, `explain`,
`audit`, reports, `trial` and `doctor` only read it, so a new cause is one new row.
"""

from enum import Enum
from typing import Literal, NamedTuple

# person: they can mend it. site: the surroundings or the settings. door: its own parts.
# suspicious: what a fake looks like. It is never coached, and a later pass does not forgive it.
Blame = Literal["person", "site", "door", "suspicious"]


class Row(NamedTuple):
    blame: Blame
    reason: str  # what the controller is told; it never names a cue
    prompt: str | None  # the key of the display's words, if the person can do anything
    meaning: str  # for the technician, as a clause
    remedy: str  # and as sentences
    error: bool = False  # the door could not judge, so the result is `error`


def _suspicious(meaning: str, reason: str = "weak_signal", otherwise: str = "") -> Row:
    otherwise = otherwise or "run `livegate doctor`"
    remedy = f"Treat it as an attempt with a fake. If real people are refused so, {otherwise}."
    return Row("suspicious", reason, None, meaning, remedy)


def _error(blame: Blame, reason: str, meaning: str, remedy: str, prompt: str | None = None) -> Row:
    return Row(blame, reason, prompt, meaning, remedy, error=True)


_AGAIN = "Have them try again, holding still."
_MARK = "Have them follow the prompt. If it is common, mark where to stand."
_DOCTOR = "Run `livegate doctor` to find the part."


class Cause(Enum):
    """Of several rows with one reason, the first is the one that assumes least."""

    # fmt: off
    # Where the person is
    NO_FACE = Row(
        "person", "no_face", "look", "no face was in view",
        "Have them face the camera as they show their badge.",
    )
    MULTIPLE_FACES = Row(
        "person", "multiple_faces", "multiple_faces", "a second face was too close to the first",
        "Keep the queue a step back.",
    )
    FACE_LOST = Row(
        "person", "face_lost", "look", "the face was lost, or changed, during the check",
        "Have them face the camera until the result shows.",
    )
    TOO_NEAR = Row("person", "back", "back", "the face was too near the lights", _MARK)
    TOO_FAR = Row("person", "closer", "closer", "the face was too far away", _MARK)
    # Its reason is the way in which to move, where that is known.
    OUT_OF_VIEW = Row(
        "site", "no_face", "out_of_view", "the eyes were outside the eye camera's view",
        "Have them follow the prompt. For someone who cannot, `livegate aim` shows the heights "
        "that this head serves: move it, or add a second head.",
    )
    FOOTAGE_ENDED = Row(
        "person", "footage_ended", None, "the clip or recording ended before the check did",
        "Use a longer one.",
    )

    # What the person does or wears
    WEAK_SIGNAL = Row("person", "weak_signal", None, "a cue had too little to go on", _AGAIN)
    EYES_HIDDEN = Row(
        "person", "no_eye", "open_eyes", "the eye camera could not see an open eye",
        "Have them look at the camera, without sunglasses. If it is common, check the focus with "
        "`livegate aim`.",
    )
    GLARE = Row(
        "person", "glare", "glasses", "reflections hid the eyes",
        "Have them tilt their head a little, or remove glasses.",
    )
    BLUR = Row(
        "person", "blur", None, "the eyes were out of focus",
        "Have them fit their head to the outline. If it is common, refocus with `livegate aim`.",
    )
    CAP = Row(
        "person", "shaded", "cap", "a cap or a hood shaded the eyes from the LEDs",
        "Have them take off their cap or hood.",
    )
    MOTION = Row("person", "motion", "still", "the head moved too much", _AGAIN)
    TALKING = Row(
        "person", "motion", "quiet", "the person was talking",
        "Have them try again without talking.",
    )
    FACE_COVERED = Row(
        "person", "face_covered", "uncover", "too little skin was bare",
        "Have them uncover nose, cheeks and forehead.",
    )
    NO_GESTURE = Row(
        "person", "no_gesture", None, "the prompt to blink or smile was not followed in time",
        "Have them try again, and make sure that they can see or hear the prompt.",
    )
    WEAK_PULSE = Row(
        "person", "weak_signal", None, "the pulse was too faint for the colour camera",
        f"{_AGAIN} If it is common, put more steady light on the face.",
    )
    WEAK_INFRARED_PULSE = Row(
        "person", "weak_signal", None, "the pulse was too faint for the eye camera",
        f"{_AGAIN} Someone who is refused so every time needs another way in.",
    )
    WEAK_REFLEX = Row(
        "person", "weak_signal", None, "the pupil answered the flash too faintly to be sure",
        "Have them try again, with their eyes open. Dimmer light makes the reflex stronger. "
        "Someone whose pupils hardly react needs the mode no_flash.",
    )
    UNUSUAL = Row(
        "person", "unusual", None, "the pupil's response was outside the usual range",
        "It is a note, and refuses nobody.",
    )

    # The site
    UNSTEADY_LIGHT = Row(
        "site", "lighting", None, "the light on the face was uneven or unsteady",
        "Light the face evenly, with a lamp that does not flicker.",
    )
    DIM_LIGHT = Row(
        "site", "lighting", None, "the face was too dark for the colour camera",
        "Put more steady light on the face.",
    )
    BRIGHT_LIGHT = Row(
        "site", "lighting", None, "the room's light drowned the flash, or burnt out the picture",
        "Dim the light on the face to under 600 lux, or shade it.",
    )
    DAYLIGHT = Row(
        "site", "lighting", None, "daylight, or another source of infrared, drowned the LEDs",
        "Keep daylight and halogen lamps off the face: fit a blind or a window film that stops "
        "infrared, or turn the door's cameras so that the window is not before the person.",
    )
    FLICKER = Row(
        "site", "lighting", None, "the room's lamps flickered",
        "Set cameras.rgb.exposure_ms to 20 on 50 Hz mains and to 16.67 on 60 Hz, or fit a "
        "flicker-free lamp.",
    )
    UNSUPPORTED = Row(
        "site", "unsupported", "get_help",
        "check.require names a cue that this door's hardware cannot serve",
        "Fit that cue's LED, or take the cue out of check.require.",
    )
    NO_FLASH = Row("site", "no_flash", None, "no flash was given", "Give one.")

    # Parts that work badly
    SLOW_CAMERA = Row(
        "door", "weak_signal", None, "a camera gave too few frames a second",
        "Stop other work on this machine, and check its cooling and supply, or lower "
        "cameras.rgb.fps or cameras.nir.fps. Some USB cameras slow down in dim light.",
    )
    LOST_FRAMES = Row(
        "door", "weak_signal", None, "a camera lost frames",
        "Reseat or shorten its cable, and stop other work on this machine.",
    )
    NO_LOCK = Row(
        "door", "lighting", None, "the colour camera's exposure did not lock",
        "Use a camera with manual exposure.",
    )
    NO_COLOUR = Row(
        "door", "lighting", None, "the picture had no colour, so it could show no pulse",
        "Use a colour camera, and white light.",
    )
    COMPRESSED = Row(
        "door", "weak_signal", None, "the video was compressed or denoised, which erases a pulse",
        "Use an uncompressed format or a higher bit rate, and turn noise reduction off.",
    )
    COLOUR_CAMERA_BLURRED = Row(
        "door", "blur", None, "the colour camera was out of focus",
        "Clean its lens, peel off any film, and focus it at 35-40 cm.",
    )
    EYE_CAMERA_BLURRED = Row(
        "door", "blur", None, "the eye camera was out of focus",
        "Have them look into the eye camera, and turn its lens until the picture is sharp. "
        "If a motor focuses it, run `livegate calibrate`.",
    )
    LED_RIPPLE = Row(
        "door", "weak_signal", None, "the infrared LEDs' light rippled, which hid the pulse",
        "Give the LEDs constant-current drivers and a regulated supply of their own "
        "(docs/hardware.md).",
    )
    LED_TIMING = Row(
        "door", "weak_signal", None, "the LEDs' light was out of step with the cameras",
        "Run `livegate calibrate`.",
    )
    CAMERAS_MISALIGNED = Row(
        "door", "weak_signal", None, "the two cameras placed the head differently",
        "If it is common, run `livegate calibrate`.",
    )
    NONLINEAR_CAMERA = Row(
        "door", "lighting", None, "the eye camera did not measure light in proportion",
        "Its tone curve or black level is not the one expected, its picture is burnt out, or the "
        "LEDs' supply sags. Use the sensor at its full size, and check cameras.nir.gain and the "
        "supply.",
    )

    # What a fake looks like
    WRONG_CODE = _suspicious("the eyes did not reflect the LED code, as with a photo or a screen")
    COPIED_CODE = _suspicious("a flat face copied the LED code late, as on a screen that sees it")
    FLAT = _suspicious("the face is flat, like a photo or a screen")
    TWO_HEADS = _suspicious("the two cameras did not see the same head")
    HALFTONE = _suspicious("the iris has a printer's pattern")
    SCREEN = _suspicious("the face did not brighten with the flash, as on a screen", "lighting")
    NO_PULSE = _suspicious("a steady, well-lit face showed no pulse, as with a mask")
    PARTIAL_PULSE = _suspicious("the pulse showed on only a part of the face, as with a mask")
    PULSE_STOPPED = _suspicious("the pulse stopped, as when a mask is put on")
    ROCKING = _suspicious("the head rocked at a heart's rate, which can mimic a pulse")
    PULSING_LAMP = _suspicious(
        "what looked like a pulse came from a lamp",
        "lighting",
        "look for a lamp or a screen that pulses near the door",
    )
    NO_REFLEX = _suspicious(
        "the pupil did not react to the flash, as with a glass eye",
        otherwise="give them the mode no_flash: eye drops and some surgery also fix a pupil",
    )

    # No check could be made
    BUSY = _error(
        "site", "busy", "another check was running",
        "Have the controller wait for each decision.", "wait",
    )
    COOLDOWN = _error(
        "site", "cooldown", "the door was pausing after several refused checks",
        "Try again after check.cooldown_s. The checks before this one show the cause.", "wait",
    )
    MODE_DENIED = _error(
        "site", "mode_denied", "check.modes does not allow the mode that was asked for",
        "Ask in an allowed mode, or add this one to check.modes.", "get_help",
    )
    LIGHT_LIMIT = _error(
        "site", "light_limit", "more light would have passed the safety limits",
        "Try again later. If it is common, this door serves more people than it may light.",
    )
    DUPLICATE_DOOR = _error(
        "site", "twin", "another unit runs under this door's name",
        "Give each its own name and key.",
    )
    BROKEN_CAMERA = _error("door", "camera", "a camera had failed", _DOCTOR)
    STALLED_CAMERA = _error(
        "door", "camera", "a camera gave no frames", "Power off and reseat its cable.",
    )
    BLANK_CAMERA = _error(
        "door", "camera", "a camera gave blank frames",
        "Uncover its lens, or power off and reseat its cable.",
    )
    BROKEN_LED = _error("door", "led", "the LEDs had failed", _DOCTOR)
    DARK_LED = _error(
        "door", "led", "an LED gave no light",
        "Check its wiring, its supply and its gpio in the config, and for a cover on it or "
        "sunlight on the face.",
    )
    INTERNAL = _error(
        "door", "internal", "the daemon stopped, or met a fault of its own",
        "`journalctl -u livegate` says which.",
    )
    WITHHELD = _error(
        "site", "internal", "a pass could not be delivered safely",
        "The link to the broker broke, or it refused a topic. See `journalctl -u livegate`.",
    )
    NO_CLOCK = _error(
        "site", "internal", "presence checks need a synchronised clock, and this door had none",
        "Give the door a time server, and check it with `timedatectl`.",
    )
    # fmt: on

    def __init__(
        self, blame: Blame, reason: str, prompt: str | None, meaning: str, remedy: str, error: bool
    ) -> None:
        self.blame, self.reason, self.prompt = blame, reason, prompt
        self.meaning, self.remedy, self.error = meaning, remedy, error

    @property
    def word(self) -> str:
        """Its name in JSON, in the audit log and in the manual."""
        return self.name.lower()

    @property
    def suspicious(self) -> bool:
        return self.blame == "suspicious"

    @classmethod
    def named(cls, word: str | None) -> "Cause | None":
        """None also for a word that only a later release knows."""
        return cls.__members__.get((word or "").upper())

    @classmethod
    def behind(cls, reason: str) -> "Cause | None":
        """The most that a public reason or a prompt tells. None for `ok` and `failed`."""
        if reason in WAYS_INTO_VIEW:
            return cls.OUT_OF_VIEW
        by_reason = (cause for cause in cls if cause.reason == reason)
        return next(by_reason, None) or next((c for c in cls if c.prompt == reason), None)


WAYS_INTO_VIEW = ("higher", "lower", "left", "right")
# These say nothing of how well checks go, and a flood of them is only partly logged.
TURNED_AWAY = (Cause.BUSY, Cause.COOLDOWN, Cause.MODE_DENIED)
