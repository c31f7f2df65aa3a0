"""The list of cues. Adding one takes its own module, a line here and its test."""

from collections.abc import Callable
from dataclasses import dataclass

from agent.config.check import CheckSettings
from agent.events import Finding, Mode, Role
from agent.evidence import Evidence
from agent.eye.condition import condition
from agent.eye.eye_motion import eye_motion
from agent.eye.glint import glint
from agent.eye.halftone import halftone
from agent.eye.purkinje import purkinje
from agent.eye.red_eye import red_eye
from agent.eye.reflex import reflex
from agent.eye.relief import relief
from agent.eye.same_head import same_head
from agent.eye.spectral import spectral
from agent.face.flash import flash
from agent.face.gesture import gesture
from agent.pulse.cue import pulse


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
    Cue("glint", glint, "required"),
    Cue("reflex", reflex, "required", needs_flash=True),
    Cue("relief", relief, "required"),
    Cue("same_head", same_head, "required", once=False),
    Cue("flash", flash, "required", needs_flash=True),
    Cue("pulse", pulse, "required", once=False),
    Cue("print", halftone, lambda s: "veto" if s.print_calibration else "supporting"),
    Cue("purkinje", purkinje, "supporting"),
    Cue("red_eye", red_eye, "supporting"),
    Cue("spectral", spectral, "supporting"),
    Cue("eye_motion", eye_motion, "supporting"),
    Cue(
        "condition",
        condition,
        lambda s: "supporting" if s.flag_condition else None,
        needs_flash=True,
    ),
    Cue("gesture", gesture, None),
)
