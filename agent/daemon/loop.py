"""One turn of the daemon: receive, step the core, publish."""

import logging
import math
import secrets
from collections.abc import Callable, Iterable
from functools import partial
from typing import Protocol, runtime_checkable

from agent.challenge import schedule
from agent.daemon.guidance import Guidance
from agent.daemon.setup import Setup
from agent.daemon.uplink import Uplink
from agent.daemon.vitals import FrameRates, temperature_c
from agent.engine.core import Core
from agent.engine.portrait import Portrait
from agent.events import Prompt, Tick, Verdict
from drivers.door import Door, Edge, Fault, Frame

log = logging.getLogger(__name__)

_READ_S = 0.05  # the longest that a request waits to be seen
_FEED_EVERY_S = 1.0
_BROKEN_S = 1.0  # before giving up: time to report the fault, and for a mere hiccup to pass


@runtime_checkable
class _Prompted(Protocol):
    """A simulated door, whose visitor has no display to read."""

    def prompt(self, word: str) -> None: ...


class Loop:
    def __init__(
        self,
        door: Door,
        setup: Setup,
        uplink: Uplink,
        guidance: Guidance,
        notify: Callable[[str], None],
    ) -> None:
        draw = partial(schedule.draw, secrets.SystemRandom())
        self.core = Core(door, setup.config.check, setup.models, draw)
        self.door, self._uplink, self._guidance, self._notify = door, uplink, guidance, notify
        self._portrait = Portrait()
        self._rates = FrameRates(door.rig, door.now())
        self._fed_s = -math.inf
        self._ailing_since_s = math.inf
        self._driver_fault = False

    @property
    def broken(self) -> bool:
        """A part is dead in a way that only a fresh start can mend."""
        return self.door.now() - self._ailing_since_s > _BROKEN_S

    def reopened(self, door: Door, setup: Setup) -> "Loop":
        """The same service, cooldown included, on cameras that have been opened afresh."""
        loop = Loop(door, setup, self._uplink, self._guidance, self._notify)
        loop.core.gate.inherit(self.core.gate)
        return loop

    def reconfigure(self, setup: Setup) -> None:
        self.core.gate.reconfigure(setup.config.check)
        self._uplink.reconfigure(setup)
        self._guidance.reconfigure(setup.config)

    def turn(self) -> None:
        door, gate = self.door, self.core.gate
        for request in self._uplink.receive(door.now(), checking=gate.state == "checking"):
            self._send(self.core.step(request))
        event = door.read(_READ_S) or Tick(door.now())
        self._send(self.core.step(event))
        self._keep_portrait(event)
        if isinstance(event, Frame | Edge):
            self._rates.see(event)
        elif isinstance(event, Fault):
            log.error("%s: %s", event.part, event.detail)
            self._driver_fault = True
        now_s = door.now()
        ailing = self._driver_fault or "camera" in gate.faults
        self._ailing_since_s = min(self._ailing_since_s, now_s) if ailing else math.inf
        self._guidance.update(self.core, event, now_s, online=self._uplink.serving)
        self._report(now_s)
        advancing = self._rates.flowing(now_s) and self._uplink.link.advancing
        if advancing and now_s - self._fed_s >= _FEED_EVERY_S:
            self._fed_s = now_s
            self._notify("WATCHDOG=1")

    def end(self) -> None:
        """Lights off, and an answer for everyone who is still waiting."""
        self.door.lights.cancel()
        self._send(self.core.stop())
        self._uplink.refuse_waiting("internal", self.door.now())

    def _keep_portrait(self, event: Frame | Edge | Fault | Tick) -> None:
        gate = self.core.gate
        if not (self._uplink.sends_portraits and gate.evidence and gate.state == "checking"):
            self._portrait.forget()
        elif isinstance(event, Frame) and event.camera == "rgb":
            self._portrait.see(event, self.core.face, gate.evidence)

    def _send(self, outputs: Iterable[Prompt | Verdict]) -> None:
        for output in outputs:
            if isinstance(output, Prompt):
                self._uplink.prompt(output)
                if isinstance(self.door, _Prompted):
                    self.door.prompt(output.word)
            else:
                evidence = self.core.gate.evidence if output.result == "live" else None
                portrait = self._portrait.jpeg(evidence) if evidence else None
                self._guidance.send(self._uplink.decide(output, self.door.now(), portrait))

    def _report(self, now_s: float) -> None:
        rates, gate, state = self._rates, self.core.gate, self.core.gate.state
        was_measured = rates.measured
        rates.update(now_s)
        faults = gate.faults | gate.degraded | self._uplink.faults() | self._guidance.faults
        if any(fault.startswith("slow:") for fault in gate.degraded):
            faults.add("dropping_frames")
        if rates.measured != was_measured or self._uplink.health_due(state, faults, now_s):
            readings = {
                "fps": rates.fps,
                "dropped_frames": rates.dropped,
                "temperature_c": temperature_c(),
            }
            self._uplink.report(state, faults, now_s, readings)
