"""What was measured of a part, and what to do if it is at fault."""

from dataclasses import dataclass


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
