"""Seeded faults against the daemon as a process, with a real broker and both kinds of controller.

Each round, someone may come to the door and badge, and one fault strikes. Rendering is dear, so
most visitors leave at once, and only those of every fourth round stay for their verdict.
"""

import re
import sqlite3
import time
from collections import Counter
from contextlib import ExitStack, closing, suppress
from random import Random

import pytest

from agent.mqtt.link import Link
from agent.mqtt.verify import Asker, Listener
from agent.mqtt.wire import parse_request
from tests.brokers import KEY, eventually, needs_mosquitto, stallable
from tests.daemon.process import Process
from tests.daemon.sites import DOOR

FAULTS = ("broker", "link", "camera", "led", "clock", "disk", "kill")
FAKES = ("print", "replay", "mask", "glass_eye")
RESTART_S = 2  # as in the systemd unit
DARK_WITHIN_S = 5  # sooner than a schedule left playing would end by itself


class Soak(ExitStack):
    def __init__(self, site, seed):
        super().__init__()
        self.site, self.rng = site, Random(seed)
        self.visits = {}  # id: scene, time of asking, asker
        self.opened = []  # rule, id, seconds since asking, Unix time
        self._logs = []  # of the daemons that have ended
        self.recoveries_s = []
        self._listener = Listener(KEY, DOOR, time.time())
        self._lasting = []  # orders that outlive a restart
        port, self._flowing = self.enter_context(stallable(site.broker.port))
        site.edit(mqtt={"port": port}, check={"attempts": 10, "cooldown_s": 1})
        topics = [f"livegate/{DOOR}/decision"]
        self._link = self.enter_context(closing(Link(site.broker.login(), "c", topics, self._hear)))
        self.door = Process(site, "reference")
        self.callback(lambda: self.door.__exit__())
        eventually(self._serving)

    def round(self, fault, scene, stays):
        rng = self.rng
        id = scene and self._badge(scene)
        if id:
            self._pause(rng.uniform(0.1, 4) if stays else rng.uniform(0, 0.2))
        mend = getattr(self, f"_break_{fault}")(length_s := self._length_s(fault, stays))
        ended_s = time.monotonic() + length_s
        if not stays:
            self._order("enter", "nobody", 0)
        self._pause(length_s)
        mend()
        eventually(self._serving)
        self.recoveries_s.append((time.monotonic() - ended_s, fault))
        eventually(lambda: self._serving() and self.site.health()["state"] != "checking")
        self._order("enter", "nobody", 0)
        eventually(lambda: self._serving() and self.site.health()["state"] == "idle")
        eventually(lambda: not self.door.lit(), timeout_s=DARK_WITHIN_S)

    def decided_s(self, id):
        """By the daemon's log, whose clock no fault steps."""
        log = b"".join(self._logs + self.door.log).decode()
        return float(re.search(rf"([\d.]+) check {id}: live", log)[1])

    def _length_s(self, fault, stays):
        if fault == "kill":
            return 0
        if fault == "link" and stays:  # long enough to hold a pass back until it is stale
            return self.rng.uniform(2, 14)
        return self.rng.uniform(0.2, 4 if fault == "camera" else 1.5)

    def _badge(self, scene):
        self._order("enter", scene, self.rng.randrange(1000))
        eventually(lambda: self.site.health()["state"] == "tracking")
        asker, now_s = Asker(KEY, DOOR), time.monotonic()
        request = asker.ask("full", now_s)
        id = parse_request(request)[0]
        self.visits[id] = scene, now_s, asker
        self.site.send(f"livegate/{DOOR}/request", request)
        eventually(lambda: self.door.lit() or id in {one.id for one in self.site.decisions()})
        return id

    def _hear(self, message):
        now_s, unix_s = time.monotonic(), time.time()
        for id, (_, asked_s, asker) in list(self.visits.items()):
            if id.encode() not in message.payload:
                continue
            for _ in range(2):  # as if someone replayed each one
                if (answer := asker.answer(message.payload, now_s)) and answer.result == "live":
                    self.opened.append(("asker", id, now_s - asked_s, unix_s))
                if self._listener.accepts(message.payload, unix_s):
                    self.opened.append(("listener", id, now_s - asked_s, unix_s))

    def _serving(self):
        """A fresh request is answered, and the cameras are well."""
        self._pause(0)
        if not (self.site.link.online and self._link.online):
            return False
        id = self.site.request("no_flash")
        with suppress(AssertionError):
            eventually(lambda: id.encode() in b"".join(self.site.on("decision")[-9:]), 0.3)
            self._pause(0.25)  # health trails a change by up to 0.2 s
            return "camera" not in self.site.health()["faults"] and self.door.child.poll() is None
        return False

    def _pause(self, length_s):
        """Wait, restarting the daemon as systemd would."""
        until_s = time.monotonic() + length_s
        while True:
            if (status := self.door.child.poll()) is not None:
                assert status in (1, -9), self.door.log
                assert b"Traceback" not in b"".join(self.door.log), self.door.log
                time.sleep(RESTART_S)
                assert not self.door.lit()
                self._logs += self.door.log
                self.door.__exit__()
                self.door = Process(self.site, "reference", self._lasting)
            if time.monotonic() >= until_s:
                return
            time.sleep(0.02)

    def _order(self, *words):
        with suppress(BrokenPipeError):
            self.door.order(*words)

    def _break_part(self, kind, part, length_s):
        self._lasting = [(kind, part, time.monotonic() + length_s)]
        self._order(*self._lasting[0])
        return lambda: None  # it ends by itself

    def _break_camera(self, length_s):
        return self._break_part("stall", self.rng.choice(["rgb", "nir"]), length_s)

    def _break_led(self, length_s):
        return self._break_part("dead_led", self.rng.choice([None, "nir1", "white"]), length_s)

    def _break_broker(self, _):
        self.site.broker.kill()
        eventually(lambda: not (self.site.link.online or self._link.online))
        return self.site.broker.start

    def _break_link(self, _):
        self._flowing.clear()
        return self._flowing.set

    def _break_clock(self, _):
        step_s = self.rng.choice([-time.time(), -3600, -5, 5, 3600])
        self._order("step", step_s)
        return lambda: self._order("step", -step_s)

    def _break_disk(self, _):
        self.door.fill_disk(True)
        return lambda: self.door.fill_disk(False)

    def _break_kill(self, _):
        self.door.child.kill()
        return lambda: None


def soak(site, rounds, seed):
    with Soak(site, seed) as run:
        for number, (fault, scene, stays) in enumerate(rounds):
            run.round(fault, scene, stays)
            back_s, openings = run.recoveries_s[-1][0], len(run.opened)
            print(number, fault, scene, f"back in {back_s:.1f} s, {openings} openings", flush=True)
        run.door.child.terminate()
        assert run.door.child.wait(60) == 0
        assert not run.door.lit()

    answers = Counter(one.id for one in site.decisions())
    passed = {one.id for one in site.decisions() if one.result == "live"}
    assert max(answers.values()) == 1
    assert all(run.visits[id][0] == "live" for id in passed)
    assert len({opening[:2] for opening in run.opened}) == len(run.opened)
    for rule, id, since_asking_s, unix_s in run.opened:
        age_s = unix_s - run.decided_s(id)
        print(rule, f"opened {since_asking_s:.1f} s after asking, {age_s:.2f} s after the verdict")
        assert since_asking_s < 12 if rule == "asker" else age_s <= 3
    with closing(sqlite3.connect(site.folder / "state/audit.sqlite")) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    assert site.records()
    return run


@needs_mosquitto
@pytest.mark.thorough
def test_each_fault_once(site):
    rounds = [(fault, "live" if fault in ("camera", "kill") else None, False) for fault in FAULTS]
    run = soak(site, [*rounds, ("disk", "live", True)], seed=1)
    assert len(run.recoveries_s) == len(FAULTS) + 1


@needs_mosquitto
@pytest.mark.long
@pytest.mark.timeout(3600)
def test_200_random_faults(site):
    rng, rounds = Random(2), []
    for number in range(200):
        fault, stays = rng.choice(FAULTS), number % 4 == 0
        scene = "live" if rng.random() < 0.65 else rng.choice(FAKES)
        comes = stays or fault in ("kill", "led") or rng.random() < 0.4
        rounds.append((fault, scene if comes else None, stays))
    run = soak(site, rounds, seed=2)

    endings = {one.id: one.result for one in site.decisions()}
    opened = Counter(rule for rule, *_ in run.opened)
    print("\nfaults", Counter(fault for fault, _, _ in rounds))
    print(Counter((scene == "live", endings.get(id)) for id, (scene, _, _) in run.visits.items()))
    print("opened", opened, "slowest recoveries", sorted(run.recoveries_s)[-3:])
    assert opened["asker"] >= 5
    assert max(run.recoveries_s)[0] <= 10
