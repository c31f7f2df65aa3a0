"""The `pulse` cue: the skin changes colour with a heartbeat, and nothing else explains it."""

from agent.events import Finding
from agent.evidence import Evidence
from agent.pulse.features import FEATURES, Reading, read
from models.pulse import PulseParameters, load


def pulse(evidence: Evidence) -> Finding:
    reading = read(evidence.pulse.window(), evidence.challenge.start_s)
    return judge(reading, load(evidence.settings.pulse_parameters, FEATURES))


def judge(reading: Reading | None, parameters: PulseParameters) -> Finding:
    if reading is None:
        return Finding("unknown", "weak_signal", "too little well-lit skin was seen")
    score, room = parameters.score(reading.features), reading.rhythm.room
    if room is None or abs(room.value) > 0.35:
        return Finding("unknown", "lighting", "the room shares it", score, parameters.limit)
    if score < parameters.limit:
        return Finding("unknown", "weak_signal", "no clear pulse", score, parameters.limit)
    return Finding(
        "pass", "ok", "a pulse", score, parameters.limit, {"bpm": reading.rhythm.hz * 60}
    )
