"""What is known to be wrong with the door's parts, from its drivers and from its checks."""

from collections import Counter, deque

from agent.engine.check import Check
from agent.engine.diagnosis import LIMITS, CameraWatch, Reading, working_leds
from agent.engine.symptoms import cadence, lighting, picture
from agent.events import Result
from drivers.door import CAMERAS, Fault
from drivers.rig import Rig

_MAX_READINGS = 3000  # a whole check, from fast cameras
_CADENCE_EVERY_S = 1.0
_CHALLENGES_RUNNING = 3  # that must show a symptom which one visitor could have caused


class Health:
    def __init__(self, rig: Rig) -> None:
        self.degraded: set[str] = set()  # such as slow:camera:rgb; none of them stops a check
        self.cadence = cadence.Cadence(rig)
        self._cadence_s = float("-inf")
        self._streaks: Counter[str] = Counter()
        self._cameras = CameraWatch()
        self._readings: deque[Reading] = deque(maxlen=_MAX_READINGS)
        self._dark_from_s = float("-inf")
        self._reported: set[str] = set()
        self._dark_leds: set[str] = set()
        self._blank = self._blank_when_lit = self._blank_in_the_dark = False  # the eye camera

    def see(self, reading: Reading, lit_s: float) -> None:
        """`lit_s`: for how long a challenge has been playing."""
        self._cameras.see(reading)
        self._readings.append(reading)
        if reading.camera == "nir":
            self._blank_in_the_dark |= self._blank and not reading.blank and lit_s > 0
            self._blank = reading.blank
            self._blank_when_lit = reading.blank and (
                self._blank_when_lit or lit_s > LIMITS.lit_for_s
            )
            if lit_s <= LIMITS.lit_for_s:  # it idles, or is still waking
                self.cadence.pause("nir")
        self.cadence.see(reading)
        if reading.at_s >= self._cadence_s + _CADENCE_EVERY_S:
            self._cadence_s = reading.at_s
            self._judge_cadence()

    def note(self, fault: str, *, present: bool, running: int = _CHALLENGES_RUNNING) -> None:
        """A fault is named once it is found so many times running, and cleared once it is not."""
        self._streaks[fault] = self._streaks[fault] + 1 if present else 0
        if self._streaks[fault] >= running:
            self.degraded.add(fault)
        else:
            self.degraded.discard(fault)

    def report(self, fault: Fault) -> None:
        self._reported.add(fault.name)

    def faults(self, now_s: float) -> set[str]:
        """Each kind of part that is broken, `camera` or `led`, and the parts that can be named."""
        parts, suspects = self._reported | self._dark_leds, set()
        for problem in self._cameras.problems(now_s):
            # Some cameras clip a dark picture to black. They get their chance under the LEDs.
            if (problem.part, problem.kind) != ("camera:nir", "black") or self._blank_when_lit:
                parts.add(problem.part)
            elif not self._blank_in_the_dark:
                suspects.add(problem.part)
        return parts | {part.partition(":")[0] for part in parts} | suspects

    def lights_off(self, now_s: float) -> None:
        self._dark_from_s = now_s + LIMITS.fading_s

    def examine(self, check: Check, result: Result) -> bool:
        """Learn about the parts from a challenge that has just ended. True if an LED is dark."""
        evidence = check.evidence
        from_s = max(evidence.challenge.start_s - LIMITS.dark_before_s, self._dark_from_s)
        readings = [reading for reading in self._readings if reading.start_s >= from_s]
        for symptom in (
            *picture.focus("rgb", readings),
            *picture.focus("nir", readings),
            *picture.flicker(readings),
            *lighting.linearity(readings, evidence.log),
            *lighting.led_delay(readings, evidence.log.edges, evidence.rig),
        ):
            self.note(symptom.fault, present=symptom.present)
        working = working_leds(readings, evidence.log)
        if check.passed("reflex") or check.passed("flash"):
            working["white"] = True
        elif not all(map(check.passed, ("glint", "relief", "same_head"))):
            working.pop("white", None)  # a screen or a recording does not brighten either
        if result == "live":
            self._reported.discard("led")
        dark = {f"led:{led}" for led, works in working.items() if not works}
        self._dark_leds = self._dark_leds - {f"led:{led}" for led in working} | dark
        return bool(dark - {"led:axis", "led:blue"})  # no required cue needs those

    def _judge_cadence(self) -> None:
        found = [*self.cadence.lock()]
        for camera in CAMERAS:
            found += (*self.cadence.rate(camera), *self.cadence.losses(camera))
        for symptom in found:
            self.note(symptom.fault, present=symptom.present, running=1)
