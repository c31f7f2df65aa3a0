"""The daemon's side of the MQTT contract, and the audit record of each decision."""

import json
import logging
import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from importlib.metadata import version
from typing import get_args

import cv2
import numpy as np

from agent.audit.record import Record, cue_records
from agent.audit.writer import AuditWriter
from agent.clock import WallClock
from agent.daemon.setup import Setup
from agent.events import Prompt, Result, Verdict
from agent.mqtt.home_assistant import discovery, discovery_topic
from agent.mqtt.inbox import Inbox
from agent.mqtt.link import Link
from agent.mqtt.wire import HEALTH_EVERY_S, sign, topic

log = logging.getLogger(__name__)

VERSION = version("livegate")
_VERSIONS = f"livegate {VERSION}, numpy {np.__version__}, OpenCV {cv2.__version__}"
_HEALTH_GAP_S = 0.2
# Requests turned away at once are all answered and counted, but a flood of them must not push
# real checks out of the log or wear out the card.
_REFUSAL_BURST, _REFUSAL_EVERY_S = 20, 60.0


class Uplink:
    def __init__(self, setup: Setup, clock: WallClock) -> None:
        self.inbox = Inbox()
        self._setup, self._clock = setup, clock
        self._counts = Counter(dict.fromkeys((*get_args(Result), "undelivered", "unlogged"), 0))
        self._refusals_paid_s = self._health_s = -math.inf
        self._reported: object = None
        self._announced = 0
        self._audit = self._open_audit()
        self.link = self._open_link()

    def reconfigure(self, setup: Setup) -> None:
        """Reopens only what has changed: a new key or password costs no connection."""
        old, new = self._setup.config, setup.config
        moved = (old.door, old.mqtt) != (new.door, new.mqtt)
        if moved:
            if old.mqtt.home_assistant and (old.door != new.door or not new.mqtt.home_assistant):
                self.link.publish(discovery_topic(old.door), "", retain=True)
            self.link.close()
        self._setup, self._reported = setup, None
        if moved:
            self.link, self._announced = self._open_link(), 0
        self.link.login = setup.login
        if (old.audit, old.state) != (new.audit, new.state):
            self._audit.close()
            self._counts["audit_lost"] += self._audit.lost
            self._audit = self._open_audit()

    def send(self, output: Prompt | Verdict, now_s: float) -> None:
        if isinstance(output, Prompt):
            self.link.publish(topic(self._setup.config.door, "prompt"), output.word)
        else:
            self._decide(output, now_s)

    def faults(self) -> set[str]:
        undated = self._setup.config.check.trigger == "presence" and not self._clock.synchronised()
        return {name for name, on in (("audit", self._audit.failing), ("clock", undated)) if on}

    def health_due(self, state: str, faults: set[str], now_s: float) -> bool:
        changed = self._reported != (state, faults, self.link.connections)
        return now_s - self._health_s >= (_HEALTH_GAP_S if changed else HEALTH_EVERY_S)

    def report(
        self, state: str, faults: set[str], now_s: float, more: Mapping[str, object]
    ) -> None:
        config, connections = self._setup.config, self.link.connections
        if config.mqtt.home_assistant and self._announced != connections:
            self._announced = connections
            payload = discovery(config.door, VERSION)
            self.link.publish(discovery_topic(config.door), payload, retain=True)
        counts = {**self._counts, **self.inbox.dropped}
        counts["audit_lost"] = self._counts["audit_lost"] + self._audit.lost
        health = {"v": 1, "state": state, "faults": sorted(faults), **more, "counts": counts}
        health |= {"version": VERSION, "config": self._setup.hash}
        if self.link.publish(topic(config.door, "health"), json.dumps(health)):
            self._reported = (state, faults, connections)
        self._health_s = now_s

    def close(self) -> None:
        self.link.close()
        self._audit.close()

    def _decide(self, verdict: Verdict, now_s: float) -> None:
        door, synchronised = self._setup.config.door, self._clock.synchronised()
        if verdict.trigger == "presence" and not synchronised:  # a listener has only `ts` to go by
            verdict = replace(verdict, result="error", reason="internal")
        # Dated by its evidence, so that a daemon that was held up cannot make a pass look fresh.
        unix_s = self._clock.now() - max(0.0, now_s - verdict.at_s)
        record = Record(
            id=verdict.id,
            unix_s=unix_s,
            synchronised=synchronised,
            door=door,
            trigger=verdict.trigger,
            mode=verdict.mode,
            result=verdict.result,
            reason=verdict.reason,
            seconds=round(verdict.seconds, 2),
            delivered=False,
            versions=_VERSIONS,
            config=self._setup.hash,
            cues=cue_records(verdict),
        )
        if logged := self._worth_logging(verdict):
            self._audit.add(record)
        sent = self.link.publish(
            topic(door, "decision"),
            sign(self._setup.key, door, verdict, unix_s),
            on_receipt=(lambda: self._audit.confirm(record)) if logged else None,
        )
        self._counts.update({verdict.result: 1, "undelivered": not sent, "unlogged": not logged})
        if logged:
            fate = "" if sent else ", undelivered and dropped"
            log.info("check %s: %s/%s%s", verdict.id, verdict.result, verdict.reason, fate)

    def _worth_logging(self, verdict: Verdict) -> bool:
        if verdict.result != "error" or verdict.roles:
            return True
        paid_s = max(self._refusals_paid_s, verdict.at_s) + _REFUSAL_EVERY_S
        if paid_s > verdict.at_s + _REFUSAL_BURST * _REFUSAL_EVERY_S:
            return False
        self._refusals_paid_s = paid_s
        return True

    def _open_audit(self) -> AuditWriter:
        config = self._setup.config
        return AuditWriter(config.audit_file, config.audit, self._clock)

    def _open_link(self) -> Link:
        door = self._setup.config.door
        return Link(
            self._setup.login,
            f"livegate-{door}",  # fixed, so that the broker shows up a duplicate
            [topic(door, "request")],
            lambda message: self.inbox.offer(message.payload, message.retained),
            status=topic(door, "status"),
        )
