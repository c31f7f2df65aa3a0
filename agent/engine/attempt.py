"""One request's life: wait for a face in position, and challenge it, again if that is in vain.

A new challenge keeps the pulse, if the track has not broken. Every other cue must pass anew.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from agent.causes import Cause
from agent.challenge.light_log import LightLog
from agent.challenge.schedule import TIMING, Terms
from agent.config.check import CheckSettings
from agent.cues.catalogue import Cue
from agent.cues.evidence import Evidence
from agent.engine.check import Check
from agent.engine.health import Health
from agent.engine.lights import Lighting
from agent.engine.track import Track
from agent.engine.verdict import Decision, likeliest
from agent.engine.visitor import Visitor
from agent.events import Request, Verdict
from agent.perception.face.tracker import LIMITS as TRACKING
from drivers.door import Door
from models.pulse import PulseParameters


@dataclass(frozen=True)
class Limits:
    lights_silent_s: float = 1.0  # without an edge, while a schedule plays
    spare_s: float = 0.7  # a challenge is given up for another only with so much more than it needs
    remedy_s: float = 2.5  # to read a prompt and follow it, between two challenges
    sharpest_mm: tuple[float, float] = (330.0, 410.0)  # a small pupil may be lost outside this


LIMITS = Limits()
_FAINT = (Cause.MOTION, Cause.WEAK_PULSE, Cause.WEAK_INFRARED_PULSE)
_HABITS = (Cause.CAP, Cause.TALKING)  # they explain a faint pulse: no cue sees what they cost


@dataclass(frozen=True)
class Rules:
    """How a challenge is judged."""

    settings: CheckSettings
    pulse_parameters: PulseParameters
    cues: Sequence[Cue]


class Attempt:
    def __init__(
        self,
        request: Request,
        trigger: Literal["request", "presence"],
        door: Door,
        lighting: Lighting,
        visitor: Visitor,
        health: Health,
    ) -> None:
        self.request, self.trigger = request, trigger
        self._door, self._lighting, self._visitor, self._health = door, lighting, visitor, health
        self._since_s = min(visitor.first_sight_s, request.at_s)
        self.deadline_s = request.at_s + TIMING.deadline_s
        self._may_repeat = trigger == "request"  # presence has retries of its own
        self._given_up: Decision | None = None  # how the last challenge ended
        self._remedy: str | None = None  # and the prompt that may mend that
        self._not_before_s, self._waited_s = -math.inf, request.at_s
        self._held_up_s: dict[Decision, float] = defaultdict(float)
        self._checks: list[Check] = []
        self._coded = False
        self.check: Check | None = None  # while a challenge plays

    def take_over(self, unasked: "Attempt", now_s: float) -> None:
        """A badge adopts the challenge that presence began. If that runs out, it gets its own."""
        check, modes = unasked.check, (unasked.request.mode, self.request.mode)
        if check is None or modes == ("no_flash", "full"):  # that takes a new challenge
            return
        self.check, self._checks = check, [check]
        if modes[0] != modes[1]:
            check.drop_flash(now_s)
            rest = [step for step in check.evidence.challenge.schedule() if step.at_s > now_s]
            self._door.lights.play(tuple(replace(s, lit=s.lit - {"white", "blue"}) for s in rest))

    def prompt(self, now_s: float) -> str:
        gesture = self.check and self.check.evidence.challenge.gesture
        if gesture and 0 <= now_s - gesture[1] < TIMING.gesture_s:
            return gesture[0]
        if self._remedy and now_s < self._not_before_s:
            return self._remedy
        restless = self.check and any(f.cause is Cause.MOTION for f in self.check.findings.values())
        return self._visitor.advice or ("still" if restless else "look")

    def advance(self, now_s: float, rules: Rules) -> Decision | None:
        """None until the attempt is over. Raises LightLimitError."""
        if self._visitor.too_slow:
            return Decision.of(Cause.SLOW_CAMERA)
        if self.check and (decision := self._review(self.check, now_s, rules)):
            return decision
        return None if self.check else self._wait(now_s, rules)

    def interrupt(self, why: Decision, now_s: float) -> Decision | None:
        """The track has broken, or the face is too near. That costs the challenge, if one plays."""
        if self.check is None:
            return None
        self.check, self._given_up, self._waited_s = None, why, now_s
        self._lighting.off()
        more = self.trigger == "request" and len(self._checks) < TIMING.max_challenges
        return None if more else why

    def verdict(self, decision: Decision, now_s: float) -> Verdict:
        request, checks = self.request, self._checks
        *earlier, cues = [check.findings for check in checks] or [{}]
        roles = checks[-1].roles if checks else {}
        if decision.cause is Cause.SLOW_CAMERA and (slow := self._visitor.too_slow):
            cues, roles = cues | {"pulse": slow}, roles or {"pulse": "required"}
        elif decision.result == "inconclusive":  # walking away hides no sign of a fake
            found = [pair for findings in (*earlier, cues) for pair in findings.items()]
            causes = (f.cause for name, f in found if f.cause and roles.get(name) == "required")
            decision = Decision.of(cause) if (cause := likeliest(causes)).suspicious else decision
        told = self._remedy, self._visitor.advice
        if decision.cause in _FAINT:
            decision = next((Decision.of(c) for c in _HABITS if c.prompt in told), decision)
        lenient = [check.let_in_by for check in checks if check.let_in_by and decision.cause]
        return Verdict(
            request.id,
            request.mode,
            decision.result,
            decision.reason,
            at_s=now_s,
            seconds=now_s - self._since_s,
            trigger=self.trigger,
            cues=cues,
            roles=roles,
            check_s=now_s - request.at_s,
            cause=decision.cause,
            earlier=tuple(earlier),
            let_in_by="relaxed" if "relaxed" in lenient else next(iter(lenient), None),
        )

    def _terms(self, from_s: float, settings: CheckSettings) -> Terms:
        door, start_s = self._door, self._lighting.start_s(from_s)
        flash_s, gesture = door.lights.next_flash_s(), "gesture" in settings.require
        return Terms(door.rig, self.request.mode, start_s, self.deadline_s, flash_s, gesture)

    def _wait(self, now_s: float, rules: Rules) -> Decision | None:
        track, obstacle = self._visitor.track, self._visitor.obstacle(now_s)
        waited_s, self._waited_s = now_s - self._waited_s, now_s
        if obstacle:
            self._held_up_s[obstacle] += waited_s
        terms = self._terms(now_s, rules.settings)
        flash_s = terms.earliest_flash_s if terms.mode == "full" else -math.inf
        early = now_s < self._not_before_s or now_s + TIMING.flash_after_s < flash_s
        if terms.start_s + terms.shortest_s < self.deadline_s and (
            obstacle or early or not track or self._begin(track, terms, rules)
        ):
            return None
        # No challenge fits any more. Whatever took up the time is the cause.
        longest = max(self._held_up_s, key=self._held_up_s.__getitem__, default=None)
        instead = longest and longest.cause is not Cause.NO_FACE and self._held_up_s[longest]
        if self._given_up and (instead or 0) <= LIMITS.remedy_s:
            return self._given_up
        return longest or Decision.of(Cause.WEAK_SIGNAL)

    def _begin(self, track: Track, terms: Terms, rules: Rules) -> bool:
        """False if the challenge that was drawn would not end in time."""
        challenge, rig = self._lighting.draw(terms), terms.rig
        if challenge.done_s > self.deadline_s - 2 * challenge.slot_s:
            return False
        self._lighting.play(challenge)
        evidence = Evidence(
            rig,
            rules.settings,
            challenge,
            LightLog(rig),
            faces=track.faces,
            eyes=(),
            pulse=track.pulse,
            skin=track.skin,
            pulse_parameters=rules.pulse_parameters,
        )
        self.check = Check(rules.cues, evidence, self.request.mode, self.deadline_s)
        self._checks.append(self.check)
        self._coded = True
        return True

    def _review(self, check: Check, now_s: float, rules: Rules) -> Decision | None:
        evidence, final = check.evidence, now_s >= check.deadline_s
        edge_s = evidence.log.edges[-1].at_s if evidence.log.edges else evidence.challenge.start_s
        if now_s - edge_s > LIMITS.lights_silent_s:
            self._health.reported.add("led")
            return Decision.of(Cause.BROKEN_LED)
        # Evidence that has stopped arriving, or a verdict that comes late, opens no door.
        if (
            now_s - evidence.until_s > 2 * TRACKING.max_gap_s
            or now_s > check.deadline_s + TRACKING.max_gap_s
        ):
            return Decision.of(Cause.STALLED_CAMERA) if final else None
        if self._coded and not check.reads_eyes:  # more of the code would only be noise
            self._coded = False
            self._lighting.steady(now_s)
        repeat = check.spoilt and self._repeat_fits(now_s, rules.settings)
        if (decision := check.review(now_s, final=final, give_up=repeat)) is None:
            return None
        self.check = None
        # Even after a pass, or covering an LED would make refusals cost nothing.
        fault = self._health.examine(check, self._lighting.log, passed=decision.result == "live")
        if fault and (fault.error or decision.result != "not_live"):
            return Decision.of(fault)
        remedy = self._remedy_for(check, decision.cause)
        pause_s = LIMITS.remedy_s if remedy else 0.0
        if decision.result != "inconclusive" or not self._repeat_fits(
            now_s + pause_s, rules.settings
        ):
            return decision
        self._may_repeat, self._given_up, self._remedy = False, decision, remedy
        self._not_before_s, self._waited_s = now_s + pause_s, now_s
        self._held_up_s.clear()
        return None

    def _remedy_for(self, check: Check, cause: Cause | None) -> str | None:
        if cause is Cause.CAP:
            return cause.prompt
        if cause not in (Cause.EYES_HIDDEN, Cause.BLUR) or check.passed("glint"):
            return None
        distance_mm = check.evidence.faces[-1].head.distance_mm(self._door.rig.rgb.focal_px)
        near_mm, far_mm = LIMITS.sharpest_mm
        return "back" if distance_mm < near_mm else "closer" if distance_mm > far_mm else None

    def _repeat_fits(self, from_s: float, settings: CheckSettings) -> bool:
        """A blink or a jolt seldom spoils two challenges."""
        allowed = settings.attempts > 1 and len(self._checks) < TIMING.max_challenges
        terms = self._terms(from_s, settings)
        fits = terms.start_s + terms.shortest_s + LIMITS.spare_s <= self.deadline_s
        return self._may_repeat and allowed and fits
