"""The eye camera and the LEDs round it, as one seed's door happens to have them."""

from collections.abc import Mapping
from dataclasses import dataclass

from drivers.rig import NIR_LEDS, Led, Point, Rig
from drivers.sim.body import Pose
from drivers.sim.chance import Rng
from drivers.sim.optics import View
from drivers.sim.room import USUAL_MM, Room

VISIBLE: frozenset[Led] = frozenset({"blue", "white"})


@dataclass(frozen=True)
class LightHead:
    view: View
    gamma: float
    gain: float  # the level of white under one LED at the usual distance; 1 is full scale
    noise_levels: int
    read_noise: float  # of full scale, before gamma; it shows in the dark of a pupil
    daylight: float  # over one LED's light
    places_mm: Mapping[Led, Point]
    power: Mapping[Led, float]  # as this camera sees each LED

    @classmethod
    def draw(cls, rng: Rng, rig: Rig, room: Room) -> "LightHead":
        gamma, gain = rng.uniform(1.8, 2.3), rng.uniform(0.26, 0.42)
        noise_levels, read_noise = int(rng.integers(1, 4)), rng.uniform(0.0005, 0.0015)
        places_mm = dict(zip(NIR_LEDS, rig.nir_leds_mm, strict=True))
        places_mm |= {"axis": (7.0, 0.0), "blue": (0.0, 45.0), "white": (0.0, -60.0)}
        power = {led: rng.uniform(0.92, 1.08) for led in NIR_LEDS}
        power |= {"axis": 0.6, "blue": 1.2, "prompt": 0.0}
        power["white"] = 0.3 * ("blue" in rig.optional_leds)  # otherwise a band-pass blocks it
        view, daylight = View.of(rig.nir), 2 * room.daylight
        return cls(view, gamma, gain, noise_levels, read_noise, daylight, places_mm, power)

    def gain_at(self, pose: Pose) -> float:
        return self.gain * (USUAL_MM / pose.distance_mm) ** 2
