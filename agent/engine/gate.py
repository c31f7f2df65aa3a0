"""The state machine of a door: measurements and requests in, prompts and verdicts out.

It reads no clock and sees no pixels, so a daemon, a recording and the simulator all run it alike.
"""

import math
import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from agent.causes import Cause
from agent.challenge.schedule import TIMING, Challenge, Terms
from agent.config.check import CheckSettings
from agent.cues.catalogue import CUES, Cue
from agent.cues.evidence import Evidence
from agent.cues.pulse.features import load_parameters
from agent.engine.admission import Admission
from agent.engine.attempt import Attempt, Rules
from agent.engine.check import Check
from agent.engine.health import Health
from agent.engine.lights import Lighting
from agent.engine.symptoms.glance import Glance
from agent.engine.track import Track
from agent.engine.verdict import Decision
from agent.engine.visitor import Visitor, held_up_by
from agent.events import Mode, Prompt, Request, Sight, Tick, Verdict
from agent.perception.eye.sample import DarkSample, EyeSample
from agent.perception.face.position import MOVES, too_near
from agent.perception.face.sample import FaceSample, NoFace
from drivers.door import Box, Door, Edge, Fault, LightLimitError

Event = Glance | FaceSample | NoFace | EyeSample | DarkSample | Edge | Fault | Request | Tick
Output = Prompt | Verdict


@dataclass(frozen=True)
class Limits:
    steady_s: float = 0.5  # before presence starts a check
    flash_before_s: float = 3.0  # the deadline, or a request is refused at once
    remind_s: float = 2.5  # someone who has not moved far enough is told again


LIMITS = Limits()
_BROKEN = {"camera": Cause.BROKEN_CAMERA, "led": Cause.BROKEN_LED}


class Gate:
    def __init__(
        self,
        door: Door,
        settings: CheckSettings,
        draw: Callable[[Terms], Challenge],
        cues: Sequence[Cue] = CUES,
    ) -> None:
        self._door = door
        self._rules = Rules(settings, load_parameters(settings.pulse_parameters), cues)
        self.lighting = Lighting(door, draw)
        self._admission, self.health = Admission(), Health(door.rig)
        self._visitor = Visitor(door.rig, self._meter)
        self._attempt: Attempt | None = None
        self._now_s = self._prompted_s = -math.inf
        self._prompted: str | None = None
        self._outputs: list[Output] = []
        self.evidence: Evidence | None = None  # of the current or last check, until its face leaves
        # The sight of the door's other head, while that one leads. This one then stays dark.
        self.yields_to: Sight | None = None

    @property
    def state(self) -> str:
        if self._attempt:
            return "checking"
        if not self.can_pass_anyone:
            return "faulty"
        if self.cooldown_left_s:
            return "cooldown"
        return "tracking" if self._visitor.track else "idle"

    @property
    def advice(self) -> str | None:
        """The prompt word of this moment, also for someone who has not asked yet."""
        if self._attempt:
            return self._attempt.prompt(self._now_s)
        silent = self.yields_to or self._admission.served(self._now_s)
        return None if silent else self._visitor.advice

    @property
    def sight(self) -> Sight:
        return "checking" if self._attempt else self._visitor.sight

    @property
    def reads_eyes(self) -> bool:
        return bool(self._check and self._check.reads_eyes)

    @property
    def track(self) -> Track | None:
        return self._visitor.track

    @property
    def progress(self) -> float:
        """How much of the challenge's time has passed, from 0 to 1. It tells nothing of a score."""
        if (check := self._check) is None:
            return 0.0
        start_s = check.evidence.challenge.start_s
        return min(1.0, max(0.0, (self._now_s - start_s) / (check.deadline_s - start_s)))

    @property
    def faults(self) -> set[str]:
        """What is broken. With `camera` among them, every request is refused."""
        started = math.isfinite(self._now_s)
        return self.health.faults(self._now_s) if started else set()

    @property
    def can_pass_anyone(self) -> bool:
        """If not, requests are still served where they can show that the part is mended."""
        now_s = self._now_s
        return math.isfinite(now_s) and self.health.can_pass_anyone(now_s, self._rules.settings)

    @property
    def cooldown_left_s(self) -> float:
        left_s = self._admission.cooldown_until_s - self._now_s
        return left_s if left_s > 0 else 0.0

    @property
    def _check(self) -> Check | None:
        return self._attempt.check if self._attempt else None

    def reconfigure(self, settings: CheckSettings) -> None:
        """A challenge under way keeps the settings that it began with."""
        parameters = load_parameters(settings.pulse_parameters)
        self._rules = replace(self._rules, settings=settings, pulse_parameters=parameters)

    def inherit(self, old: "Gate") -> None:
        """Keep the refusals and the cooldown of the gate that this one replaces."""
        self._admission.inherit(old._admission, min(0.0, self._door.now() - old._now_s))

    def abort(self) -> list[Output]:
        """Lights off, evidence dropped, exposure released; whoever asked gets `error`."""
        self._finish(Decision.of(Cause.INTERNAL))
        self._visitor.lose(NoFace(self._now_s, "no_face"))
        self.lighting.off()
        outputs, self._outputs = self._outputs, []
        return outputs

    def step(self, event: Event) -> list[Output]:
        """Each frame comes as a Glance, and then as its sample or, if it has none, as a Tick."""
        if isinstance(event, Glance):
            self.health.see(event, max(0.0, event.at_s - self.lighting.since_s))
            return []
        self._now_s = max(self._now_s, event.at_s)
        try:
            self._route(event)
            self._advance()
        except LightLimitError:
            self._finish(Decision.of(Cause.LIGHT_LIMIT))
        if not self._check:
            self.lighting.lead_in(self._now_s, wanted=self._expects_a_check())
        outputs, self._outputs = self._outputs, []
        return outputs

    def _route(self, event: Event) -> None:
        match event:
            case FaceSample() | NoFace():
                self._on_face(event)
            case Edge():
                self.lighting.log.add(event)
            case EyeSample() | DarkSample() if self.track and event.skin:
                self.track.skin.add(event.start_s, event.at_s, event.skin, self.lighting.log)
            case Fault():
                self.health.reported.add(event.name)
                self._finish(Decision.of(_BROKEN[event.part]))
            case Request():
                self._on_request(event)
        if self._check and isinstance(event, EyeSample | Edge):
            self._check.add(event)

    def _expects_a_check(self) -> bool:
        """Infrared from first sight gives its pulse as long a window as the colour camera's."""
        if not (self._rules.settings.needs_infrared_pulse and self._visitor.in_reach):
            return False
        idle = self._admission.served(self._now_s) or self.cooldown_left_s or self.yields_to
        broken = self.health.reported or "camera" in self.faults
        return not broken and bool(self._attempt or not idle)

    def _on_face(self, sample: FaceSample | NoFace) -> None:
        if isinstance(sample, FaceSample):
            distance_mm = sample.head.distance_mm(self._door.rig.rgb.focal_px)
            self._admission.saw_someone(sample.at_s, distance_mm)
        elif sample.reason == "multiple_faces":
            self._admission.saw_someone(sample.at_s)
        if isinstance(sample, NoFace):
            self._interrupt(sample.reason if sample.reason == "multiple_faces" else "face_lost")
            self._visitor.lose(sample)
            self.evidence = None
        elif not self._visitor.see(sample, self.lighting.on(sample), challenged=bool(self._check)):
            self._interrupt("face_lost")
        elif too_near(sample.head, self._door.rig):
            self._interrupt("back")

    def _meter(self, face: Box | None) -> None:
        self._door.meter(face)
        self.health.cadence.metering(self._now_s if face else None)

    def _on_request(self, request: Request) -> None:
        if refusal := self._refusal(request.mode, request.at_s + TIMING.deadline_s):
            self._outputs.append(Verdict.unserved(request, refusal, self._now_s))
            return
        unasked, attempt = self._attempt, self._begin(request, "request")
        if unasked:
            attempt.take_over(unasked, self._now_s)

    def _begin(self, request: Request, trigger: Literal["request", "presence"]) -> Attempt:
        self._attempt = Attempt(
            request, trigger, self._door, self.lighting, self._visitor, self.health
        )
        return self._attempt

    def _refusal(self, mode: Mode, deadline_s: float) -> Cause | None:
        attempt = self._attempt
        if mode not in self._rules.settings.modes:
            return Cause.MODE_DENIED
        if (attempt and attempt.trigger == "request") or self.yields_to == "checking":
            return Cause.BUSY
        if "camera" in self.faults:
            return Cause.BROKEN_CAMERA
        if self.cooldown_left_s:
            return Cause.COOLDOWN
        needs_flash = mode == "full" and not (attempt and attempt.request.mode == "full")
        latest_flash_s = deadline_s - LIMITS.flash_before_s
        if needs_flash and self._door.lights.next_flash_s() > latest_flash_s:
            return Cause.LIGHT_LIMIT
        return None

    def _advance(self) -> None:
        camera_broken = "camera" in self.faults
        if self._attempt is None and not self.yields_to:
            self._offer()
        if (attempt := self._attempt) is None:
            return
        decision: Decision | None = Decision.of(Cause.BROKEN_CAMERA)
        if not camera_broken:
            decision = attempt.advance(self._now_s, self._rules)
        if attempt.check:
            self.evidence = attempt.check.evidence
        if decision:
            self._finish(decision)
        else:
            self._prompt(self.advice)

    def _offer(self) -> None:
        """With `trigger: presence`, a steady face in position asks for itself."""
        now_s, settings = self._now_s, self._rules.settings
        if settings.trigger != "presence" or not self._admission.may_start_unasked(now_s):
            return
        track = self._visitor.ready(now_s)
        if track is None or now_s < track.since_s + LIMITS.steady_s:
            self._prompt(self.advice)
        elif not self._refusal(settings.modes[0], now_s + TIMING.deadline_s):
            self._begin(Request(now_s, secrets.token_hex(16), settings.modes[0]), "presence")

    def _interrupt(self, reason: str) -> None:
        if self._attempt and (ended := self._attempt.interrupt(held_up_by(reason), self._now_s)):
            self._finish(ended)

    def _prompt(self, word: str | None) -> None:
        overdue = word in MOVES and self._now_s >= self._prompted_s + LIMITS.remind_s
        if word and (word != self._prompted or overdue):
            self._outputs.append(Prompt(word))
            self._prompted_s = self._now_s
        self._prompted = word

    def _finish(self, decision: Decision) -> None:
        attempt, self._attempt, self._prompted = self._attempt, None, None
        if attempt is None:
            return
        self._outputs.append(verdict := attempt.verdict(decision, self._now_s))
        self._admission.record(verdict, self._rules.settings)
        if decision.result != "inconclusive":  # whoever tries again keeps their infrared pulse
            self.lighting.off()
