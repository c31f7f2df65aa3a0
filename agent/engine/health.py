"""What is known to be wrong with the door's parts, from its drivers and from its checks."""

from collections import Counter, deque

from agent.causes import Cause
from agent.challenge.light_log import LightLog
from agent.config.check import CheckSettings
from agent.engine.check import Check
from agent.engine.symptoms import cadence, lighting, picture
from agent.engine.symptoms.dark_leds import LIMITS, working_leds
from agent.engine.symptoms.glance import Glance
from agent.engine.symptoms.symptom import Symptom
from drivers.door import CAMERAS
from drivers.rig import Rig

_MAX_GLANCES = 3000  # a whole check, from fast cameras
_CADENCE_EVERY_S = 1.0
_CHALLENGES_RUNNING = 3  # that must show a symptom which one visitor could have caused
_HARMLESS = {"led:axis", "led:blue"}  # no cue that is always required needs them


class Health:
    def __init__(self, rig: Rig) -> None:
        self.degraded: set[str] = set()  # such as slow:camera:rgb
        self.dark_leds: set[str] = set()
        self.reported: set[str] = set()  # by the drivers
        self.cadence = cadence.Cadence(rig)
        self._cadence_s = float("-inf")
        self._streaks: Counter[str] = Counter()
        self._glances: deque[Glance] = deque(maxlen=_MAX_GLANCES)
        self._pictures: Counter[str] = Counter()  # by camera; a blank is none
        self._blank = self._blank_when_lit = self._blank_in_the_dark = False  # the eye camera

    def see(self, glance: Glance, lit_s: float) -> None:
        """`lit_s`: for how long the LEDs have been playing."""
        self._glances.append(glance)
        self._pictures[glance.camera] += not glance.blank
        if glance.camera == "nir":
            self._blank_in_the_dark |= self._blank and not glance.blank and lit_s > 0
            self._blank = glance.blank
            self._blank_when_lit = glance.blank and (
                self._blank_when_lit or lit_s > LIMITS.lit_for_s
            )
            if lit_s <= LIMITS.lit_for_s:  # it idles, or is still waking
                self.cadence.pause("nir")
        self.cadence.see(glance)
        if glance.at_s >= self._cadence_s + _CADENCE_EVERY_S:
            self._cadence_s, found = glance.at_s, [*self.cadence.lock()]
            for camera in CAMERAS:
                found += (*self.cadence.rate(camera), *self.cadence.losses(camera))
            self.note(found, running=1)

    def faults(self, now_s: float) -> set[str]:
        """Each kind of part that is broken, `camera` or `led`, and the parts that can be named."""
        parts, suspects = self.reported | self.dark_leds, set()
        for broken in filter(None, (self.cadence.broken(camera, now_s) for camera in CAMERAS)):
            # Some cameras clip a dark picture to black. They get their chance under the LEDs.
            clipped = (broken.part, broken.cause) == ("camera:nir", Cause.BLANK_CAMERA)
            if not clipped or self._blank_when_lit:
                parts.add(broken.part)
            elif not self._blank_in_the_dark:
                suspects.add(broken.part)
        return parts | {part.partition(":")[0] for part in parts} | suspects

    def can_pass_anyone(self, now_s: float, settings: CheckSettings) -> bool:
        """Not before both cameras have given pictures, so that a restart hides no fault."""
        if lighting.NONLINEAR in self.degraded and settings.needs_infrared_pulse:
            return False
        spared = _HARMLESS | ({"led"} - self.reported)
        spared |= {"led:white"} if "no_flash" in settings.modes else set()
        return all(self._pictures[one] > 1 for one in CAMERAS) and self.faults(now_s) <= spared

    def examine(self, check: Check, log: LightLog, *, passed: bool) -> Cause | None:
        """Learn about the parts from a challenge that has ended. Gives a fault that voids it."""
        evidence = check.evidence
        from_s = evidence.challenge.start_s - LIMITS.before_s
        glances = [glance for glance in self._glances if glance.start_s >= from_s]
        found = [
            *picture.focus("rgb", glances),
            *picture.focus("nir", glances),
            *picture.flicker(glances),
            *lighting.linearity(glances, log),
            *lighting.led_delay(glances, log.edges, evidence.rig),
        ]
        self.note(found)
        working = working_leds(glances, log)
        if check.passed("reflex") or check.passed("flash"):
            working["white"] = True
        elif not all(map(check.passed, ("glint", "relief", "same_head"))):
            working.pop("white", None)  # a screen or a recording does not brighten either
        if passed:
            self.reported.discard("led")
        dark = {f"led:{led}" for led, works in working.items() if not works}
        self.dark_leds = self.dark_leds - {f"led:{led}" for led in working} | dark
        if dark - _HARMLESS:
            return Cause.DARK_LED
        # A wrong curve hides an 850 nm lamp in the dark frames, so it would pass for a pulse.
        shown = self.degraded | {symptom.fault for symptom in found if symptom.present}
        if lighting.NONLINEAR in shown and evidence.settings.needs_infrared_pulse:
            return Cause.NONLINEAR_CAMERA
        return None

    def note(self, symptoms: list[Symptom], running: int = _CHALLENGES_RUNNING) -> None:
        """A fault is named once it is found so many times running, and cleared once it is not."""
        for fault, present in ((symptom.fault, symptom.present) for symptom in symptoms):
            self._streaks[fault] = self._streaks[fault] + 1 if present else 0
            if self._streaks[fault] >= running:
                self.degraded.add(fault)
            else:
                self.degraded.discard(fault)
