"""Why one check ended as it did, in plain words."""

from agent.audit.record import CueRecord, Record

_REASONS = {
    "no_face": "no face was in view",
    "multiple_faces": "a second face was too close to the first",
    "face_lost": "the face was lost, or changed, during the check",
    "no_eye": "the eye camera could not see an open eye",
    "glare": "reflections hid the eyes",
    "motion": "the head moved too much",
    "lighting": "the light was too dim or unsteady",
    "weak_signal": "the signal was too weak to judge in time",
    "face_covered": "too little skin was bare",
    "no_gesture": "the prompt to blink or smile was not followed in time",
    "unsupported": "check.require names a cue that this door's hardware cannot serve",
    "back": "the face was too near the lights",
    "closer": "the face was too far away",
    "higher": "the eyes were below the eye camera's view",
    "lower": "the eyes were above the eye camera's view",
    "left": "the eyes were beside the eye camera's view",
    "right": "the eyes were beside the eye camera's view",
    "busy": "another check was running",
    "cooldown": "the door was pausing after several refused checks",
    "light_limit": "another flash would have passed the light limits",
    "mode_denied": "check.modes does not allow the mode that was asked for",
    "camera": "a camera had failed; run `livegate doctor`",
    "led": "the LEDs had failed; run `livegate doctor`",
    "internal": "the daemon stopped, or met a fault of its own; see its log",
}


def why(record: Record) -> str:
    """One sentence in plain words."""
    if record.result == "live":
        return "Live: every required cue passed, and none vetoed."
    deciding = [cue for cue in record.cues if cue.role != "supporting"]
    if record.result == "not_live":
        failed = [cue for cue in deciding if cue.outcome == "fail"]
        return f"Not live: {'; '.join(_said(cue, 'failed') for cue in failed)}."
    cause = _REASONS.get(record.reason, record.reason.replace("_", " "))
    if record.result == "error":
        if record.trigger == "presence" and not record.synchronised:
            cause = "presence checks need a synchronised clock, and this door had none"
        return f"Error: {cause}."
    unsure = [cue for cue in deciding if cue.role == "required" and cue.outcome != "pass"]
    return f"Inconclusive: {'; '.join([cause, *(_said(c, 'did not pass') for c in unsure)])}."


def _said(cue: CueRecord, verb: str) -> str:
    return f"{cue.name} {verb} ({cue.detail or cue.reason})"
