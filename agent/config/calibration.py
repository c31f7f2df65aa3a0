"""What `livegate calibrate` measured. It is kept apart from the config, which people edit."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from pydantic import Field

from agent.config.hardware import Offset
from agent.config.section import Section
from agent.config.versioned import read_versioned
from drivers.rig import Rig

VERSION = 1

Position = tuple[Offset, Offset]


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


def read_calibration(path: Path) -> Calibration | None:
    """None if this door has not been calibrated."""
    if not os.path.lexists(path):
        return None
    return read_versioned(path, Calibration, VERSION, "livegate calibrate")
