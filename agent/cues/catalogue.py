"""The list of cues. Adding one takes its own module, a line here and its test."""

from collections.abc import Callable
from dataclasses import dataclass

from agent.config.check import CheckSettings
from agent.cues import (
    condition,
    flash,
    gesture,
    halftone,
    purkinje,
    red_eye,
    relief,
    same_head,
    spectral,
)
from agent.cues.evidence import Evidence
from agent.cues.eye_motion import cue as eye_motion
from agent.cues.glint import cue as glint
from agent.cues.infrared_pulse import cue as infrared_pulse
from agent.cues.pulse.cue import pulse
from agent.cues.reflex import cue as reflex
from agent.events import Finding, Mode, Role


@dataclass(frozen=True)
class Cue:
    name: str
    judge: Callable[[Evidence], Finding | None]
    role: Role | Callable[[CheckSettings], Role | None] | None  # None is off, unless required
    needs_flash: bool = False
    once: bool = True  # its first answer stands; otherwise it is asked again up to the verdict

    def role_in(self, mode: Mode, settings: CheckSettings) -> Role | None:
        if self.name in settings.require:
            return "required"
        if self.needs_flash and mode == "no_flash":
            return None
        return self.role(settings) if callable(self.role) else self.role


# When several are wanting, the first gives the reason.
CUES = (
    Cue("glint", glint.glint, "required"),
    Cue("reflex", reflex.reflex, "required", needs_flash=True),
    Cue("relief", relief.relief, "required"),
    Cue("same_head", same_head.same_head, "required", once=False),
    Cue("flash", flash.flash, "required", needs_flash=True),
    Cue("pulse", pulse, "required", once=False),
    Cue(
        "infrared_pulse",
        infrared_pulse.infrared_pulse,
        lambda s: "required" if s.needs_infrared_pulse else None,
        once=False,
    ),
    Cue("print", halftone.halftone, lambda s: "veto" if s.print_calibration else "supporting"),
    Cue("purkinje", purkinje.purkinje, "supporting"),
    Cue("red_eye", red_eye.red_eye, "supporting"),
    Cue("spectral", spectral.spectral, "supporting"),
    Cue("eye_motion", eye_motion.eye_motion, "supporting"),
    Cue(
        "condition",
        condition.condition,
        lambda s: "supporting" if s.flag_condition else None,
        needs_flash=True,
    ),
    Cue("gesture", gesture.gesture, None),
)
