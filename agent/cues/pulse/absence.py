"""Why no pulse was found: there is none, or something hides it. Nothing here lets anyone in."""

import numpy as np

from agent.causes import Cause
from agent.cues.pulse.changes import SKIN_CELLS
from agent.cues.pulse.limits import LIMITS
from agent.cues.pulse.peak import Peak, power_of
from agent.cues.pulse.rejection import pulsing_room, restlessness
from agent.cues.pulse.spectra import EXPLAINED, FACE, HEART, HZ, PATCHES, SHADING, TINT, Spectra
from agent.cues.pulse.zones import IN_ZONE, ZONES
from agent.events import Finding

_FAST = HZ >= 4  # above every heart rate
_SLOW = (HZ > 0.6) & ~_FAST


def why_none(spectra: Spectra, peak: Peak, score: float, limit: float) -> Finding:
    lamp = pulsing_room(spectra)
    most = _strongest_possible(spectra, peak)
    if spectra.span_s < LIMITS.absent_after_s or most >= LIMITS.weak_pulse:
        if hidden := lamp or restlessness(spectra):
            return hidden.finding()
        why = "no pulse stands clear of the noise"
        return Finding("unknown", Cause.WEAK_PULSE, why, score, limit)
    if (whiteness := _whiteness(spectra)) < LIMITS.codec_whiteness:
        why = "the picture has too little quick noise to be a sensor's own"
        return Finding("unknown", Cause.COMPRESSED, why, whiteness, LIMITS.codec_whiteness)
    if most < LIMITS.weakest_pulse and whiteness >= LIMITS.min_whiteness and _is_in_colour(spectra):
        why = "the picture is clean enough to show the weakest pulse, and has none"
        return Finding("fail", Cause.NO_PULSE, why, score, limit)
    if lamp:
        return lamp.finding()
    if zone := _pulsing_zone(spectra):
        why = f"only a part of the face shows a pulse, most of all the zone {zone}"
        return Finding("unknown", Cause.PARTIAL_PULSE, why, score, limit)
    why = "the picture is clean enough to show a weak pulse, and has none"
    return Finding("unknown", Cause.NO_PULSE, why, score, limit)


def _strongest_possible(spectra: Spectra, peak: Peak) -> float:
    """Regression may have taken a pulse out with a nod, so the face is judged as it was seen."""
    as_seen = spectra.amplitude(spectra.of[FACE] + spectra.of[EXPLAINED])
    noise = spectra.amplitude(np.sqrt(peak.own_noise))
    most = np.minimum(as_seen, 2 * spectra.amplitude(spectra.of[FACE])) + noise
    return float(most[HEART].max())


def _pulsing_zone(spectra: Spectra) -> str | None:
    """A little bare skin is lost in the whole face's signal, but not in its own zone's."""
    power = power_of(IN_ZONE @ spectra.of[PATCHES])
    noise = np.median(power[:, _SLOW], axis=1) / np.log(2) + 1e-18
    snrs = power[:, HEART].max(axis=1) / noise
    return list(ZONES)[snrs.argmax()] if snrs.max() > LIMITS.zone_snr else None


def _whiteness(spectra: Spectra) -> float:
    """Of the cells' own colour noise. A sensor's is new in each frame, so it changes no more over
    two frames than over one, which gives 1. A codec carries it on from frame to frame.
    """
    recent = [block.changes.colours[..., SKIN_CELLS] for block in spectra.blocks[-8:]]
    red, green, blue = np.concatenate(recent, axis=1)
    changes = green - (red + blue) / 2
    changes -= changes.mean(axis=1, keepdims=True)
    over_one, over_two = abs(changes).mean(axis=0), abs(changes[1:] + changes[:-1]).mean(axis=0)
    return float(np.median(over_one / (over_two + 1e-9)) ** 2)


def _is_in_colour(spectra: Spectra) -> bool:
    """A tinted grey picture hides a pulse, and leaves too little noise to show that."""
    shading, tint = np.sqrt(power_of(spectra.of[[SHADING, TINT]][:, _FAST]).sum(axis=1))
    return bool(tint > LIMITS.min_colour_noise * shading)
