"""How bright an eye's tissues are."""

import cv2
import numpy as np

from agent.evidence import Evidence
from agent.eye.sample import Pupil, Tones
from agent.eye.shading import LIGHT
from agent.eye.spots import square
from drivers.door import Pixels
from drivers.rig import Led

_NEAR_S = 0.3  # frames this near an LED's turn are what it is compared with
_TURN = np.exp(2j * np.pi * np.arange(16) / 16)
_SIDES = np.where(np.arange(16) % 2, 1, -1)
_SPREAD = np.linspace(-1, 1, 16)


def tones(image: Pixels, pupil: Pupil, iris_px: float) -> Tones:
    """Medians over small places round the pupil, all at or below its height, clear of the lid."""
    mid_iris_px = (pupil.diameter + iris_px) / 4
    places = complex(pupil.x, pupil.y) + np.array(
        [
            _TURN * pupil.diameter * 0.25,
            _SIDES * mid_iris_px * np.exp(0.3j * _SIDES * (1 + _SPREAD)),
            (_SIDES * 0.62 + 0.05j * _SPREAD) * iris_px,
            (0.3 * _SPREAD + 1.2j) * iris_px,
        ]
    )
    across, down = places.real.astype(np.float32), places.imag.astype(np.float32)
    levels = cv2.remap(image, across, down, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    cornea = square(image, pupil, 0.25 * iris_px)[0].max(initial=0)
    return Tones(*LIGHT[[*np.sort(levels, axis=1)[:, 7], cornea]].clip(1e-4).tolist())


def tones_under(evidence: Evidence, led: Led) -> list[tuple[Tones, Tones]]:
    """Each open eye's median tones with an LED on, and just before and after."""
    span = evidence.log.span(led)
    near = [s for s in evidence.eyes if span and span[0] - _NEAR_S < s.at_s < span[1] + _NEAR_S]
    lit = [evidence.log.lit_during(s.start_s, s.at_s, frozenset({led})) for s in near]
    found = []
    for side in (0, 1):
        eyes = [(s.eyes[side], state) for s, state in zip(near, lit, strict=True) if s.eyes]
        on = [eye.tones for eye, state in eyes if eye.tones and state]
        off = [eye.tones for eye, state in eyes if eye.tones and eye.pupil and state == frozenset()]
        # The LED itself may hide the pupil, so the frames round it must show that the eye was open.
        if on and len(off) > 0.75 * (len(eyes) - len(on)):
            found.append((Tones(*np.median(on, 0).tolist()), Tones(*np.median(off, 0).tolist())))
    return found
