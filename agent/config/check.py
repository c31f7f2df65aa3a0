"""The `check` block: when a check starts and what it demands."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from agent.config.section import Section
from agent.events import Mode

OptionalCue = Literal["purkinje", "red_eye", "spectral", "eye_motion", "gesture"]


def _fail_closed(setting: object) -> object:
    """Configs and recordings of the first release may say `if_clear`, which noise switched off."""
    return "always" if setting == "if_clear" else setting


class CheckSettings(Section):
    trigger: Literal["request", "presence"] = Field(
        "request", description="presence also checks, unasked, whoever stands at the door"
    )
    modes: tuple[Mode, ...] = Field(
        ("full",), min_length=1, description="the modes allowed; presence uses the first"
    )
    require: tuple[OptionalCue, ...] = Field(
        (), description="further cues that must pass; more is stricter"
    )
    attempts: int = Field(
        3, ge=1, le=10, description="refused requests before a cooldown, 1-10; lower is stricter"
    )
    cooldown_s: float = Field(15, ge=1, le=30, description="seconds, 1-30; higher is stricter")
    infrared_pulse: Annotated[
        Literal["always", "relaxed", "never"], BeforeValidator(_fail_closed)
    ] = Field(
        "always",
        description="how surely the eye camera must see the pulse too; always is strictest",
    )
    pulse_parameters: Path | None = Field(
        None, description="a file from `livegate train`, in place of the shipped parameters"
    )
    print_calibration: Path | None = Field(
        None, description="the file that turns the print cue into a veto"
    )
    flag_condition: bool = Field(
        False, description="note an unusual pupil response in the audit log; this is health data"
    )

    @property
    def needs_infrared_pulse(self) -> bool:
        return self.infrared_pulse != "never"
