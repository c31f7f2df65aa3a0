"""Which frame speaks for each slot of the code."""

from bisect import bisect_left

from agent.challenge.schedule import PAIRS
from agent.cues.evidence import Evidence
from agent.perception.eye.sample import EyeSample
from drivers.rig import NIR_LEDS


def slot_samples(evidence: Evidence, slots: range, late_s: float = 0.0) -> dict[int, EyeSample]:
    """The first frame wholly exposed under each slot's LEDs. A slot that has none is left out.

    Only times choose it, never what it shows. It is the first so that a display which copies the
    LEDs has the least time to catch up. `late_s` is for naming a cause, and never for a pass.
    """
    challenge, samples = evidence.challenge, evidence.eyes
    chosen: dict[int, EyeSample] = {}
    for edge, from_s, until_s in evidence.log.steady():
        slot = round((edge.planned_s - challenge.start_s) / challenge.slot_s)
        if slot not in slots or slot in chosen or slot >= len(challenge.code):
            continue
        as_planned = all(NIR_LEDS[led] in edge.lit for led in PAIRS[challenge.code[slot]])
        first = bisect_left(samples, from_s + late_s, key=lambda sample: sample.start_s)
        if as_planned and first < len(samples) and samples[first].at_s <= until_s + late_s:
            chosen[slot] = samples[first]
    return chosen
