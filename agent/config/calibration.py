"""What `livegate calibrate` measured. It is kept apart from the config, which people edit."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, Field, ValidationError

from agent.config.hardware import Offset
from agent.config.section import Section
from drivers.errors import InputError
from drivers.rig import Rig

VERSION = 1
_LARGEST_BYTES = 16_384
_AGAIN = "Run `livegate calibrate` again, or delete the file."

Position = tuple[Offset, Offset]


class _Versioned(BaseModel):
    version: int


class Calibration(Section):
    version: int = VERSION
    hardware: str  # a hash of the config's `cameras` and `leds` blocks when this was measured
    led_delay_s: float = Field(ge=-0.05, le=0.05)
    edge_guard_s: float = Field(ge=0.0005, le=0.02)
    nir_leds_mm: Annotated[tuple[Position, ...], Field(min_length=4, max_length=4)]
    rgb_lens_mm: Position
    rgb_focal_px: float = Field(ge=100, le=20000)

    def applied_to(self, rig: Rig) -> Rig:
        return replace(
            rig,
            rgb=replace(rig.rgb, focal_px=self.rgb_focal_px),
            nir_leds_mm=self.nir_leds_mm,
            rgb_lens_mm=self.rgb_lens_mm,
            led_delay_s=self.led_delay_s,
            edge_guard_s=self.edge_guard_s,
        )

    def save(self, path: Path) -> None:
        partial = path.with_name(f"{path.name}.partial")
        try:
            partial.write_text(self.model_dump_json(indent=2) + "\n")
            partial.chmod(0o644)  # root writes it and the service reads it
            partial.replace(path)
        except OSError as error:
            raise InputError(f"{path}: cannot be written: {error.strerror}") from error


def read_calibration(path: Path) -> Calibration | None:
    """None if this door has not been calibrated."""
    try:
        with path.open("rb") as file:
            content = file.read(_LARGEST_BYTES)
        version = _Versioned.model_validate_json(content).version
        if version > VERSION:
            raise InputError(
                f"{path}: format version {version} is newer than this livegate reads "
                f"({VERSION}). Upgrade livegate, or delete the file."
            )
        return Calibration.model_validate_json(content)
    except FileNotFoundError:
        return None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except ValidationError as error:
        raise InputError(f"{path}: damaged, or not a calibration. {_AGAIN}") from error
