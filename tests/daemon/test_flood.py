import json
import select
import statistics
import time
from collections import Counter
from functools import partial
from itertools import pairwise
from random import Random

import pytest

from drivers.light_limits import FLASH_GAP_S
from drivers.rig import Rig
from drivers.sim.paced import Paced
from tests.brokers import eventually, needs_mosquitto
from tests.daemon.process import Process
from tests.daemon.sites import DOOR, running

REQUEST = f"livegate/{DOOR}/request"
RNG = Random(1)


def valid():
    return json.dumps({"v": 1, "id": RNG.randbytes(16).hex(), "mode": "full"})


def junk():
    return RNG.randbytes(RNG.randrange(400))


def flood(site, seconds, payload, meanwhile=lambda: None):
    """1,000 a second."""
    began_s, sent = time.monotonic(), []
    for hundredth in range(round(100 * seconds)):
        time.sleep(max(0, began_s + hundredth / 100 - time.monotonic()))
        for _ in range(10):
            sent.append(payload())
            assert site.link.publish(REQUEST, sent[-1])
        meanwhile()
    return sent


@needs_mosquitto
def test_in_a_flood_each_valid_request_gets_one_decision_and_the_log_stays_small(site):
    with running(site, "live") as daemon:
        flood(site, 0.5, junk)
        ids = [json.loads(payload)["id"] for payload in flood(site, 1, valid)]
        eventually(lambda: daemon.door.lights.lit)  # so frames got through
        site.knock()
    eventually(lambda: site.on("status")[-1] == b"offline")
    answers = Counter(one.id for one in site.decisions())
    assert {answers[id] for id in ids} == {1}
    assert len(site.records()) < 25


@needs_mosquitto
@pytest.mark.long
@pytest.mark.parametrize("payload", [junk, valid])
def test_a_long_flood_stalls_no_frame_grows_no_memory_and_keeps_the_light_limits(site, payload):
    site.edit(check={"attempts": 10, "cooldown_s": 1})
    onsets_s, was_lit, fed_s = [], [False], []
    with Process(site, first_orders=[("enter", "live", 1)]) as door:

        def watch():
            lit = door.switched("white")[-1:] == ["1"]
            onsets_s.extend([time.monotonic()] * (lit and not was_lit[0]))
            was_lit[0] = lit
            if select.select([door.notices], [], [], 0)[0] and b"WATCHDOG" in door.notices.recv(99):
                fed_s.append(time.monotonic())

        site.health()
        flood(site, 20, payload, watch)  # until the memory of recent ids is full
        before_mb = door.resident_mb()
        flood(site, 45, payload, watch)
        grown_mb = door.resident_mb() - before_mb
        site.knock()
    health, gaps_s = site.health(), [b - a for a, b in pairwise(onsets_s)]
    # The watchdog is fed once for each second of frames, so this is their pace by the wall clock.
    pace = (len(fed_s) - 1) / (fed_s[-1] - fed_s[0])
    print(f"\n{payload.__name__}: {before_mb:.0f} MB {grown_mb:+.1f}, pace {pace:.2f}")
    print("between flashes", gaps_s, health)
    assert grown_mb < 5
    assert pace > 0.9
    assert health["fps"]["rgb"] > 14
    assert len(site.on("decision")) > 64_990 if payload is valid else not onsets_s
    assert all(gap_s >= FLASH_GAP_S for gap_s in gaps_s)


@needs_mosquitto
@pytest.mark.long
def test_the_daemon_is_ready_within_3_s(site):
    spans_s = []
    for _ in range(5):
        began_s = time.monotonic()
        with Process(site, "reference") as door:
            assert door.notices.recv(99) == b"READY=1"
            spans_s.append(time.monotonic() - began_s)
    print(f"\nready after {statistics.median(spans_s):.2f} s, at most {max(spans_s):.2f} s")
    assert max(spans_s) < 3


class Timed(Paced):
    """Notes when it handed over the event on which the verdict cancelled the lights."""

    def __init__(self, door, deciding_s):
        super().__init__(door)
        self._handed_s, cancel = 0.0, door.lights.cancel
        door.lights.cancel = lambda: (deciding_s.append(self._handed_s), cancel())

    def read(self, timeout_s):
        event = super().read(timeout_s)
        self._handed_s = time.monotonic()
        return event


@needs_mosquitto
@pytest.mark.long
def test_a_decision_is_with_its_subscriber_within_50_ms_of_its_last_frame(site):
    spans_ms = []
    for seed in range(10):
        deciding_s = []
        timed = partial(Timed, deciding_s=deciding_s)
        with running(site, "live", rig=Rig(), seed=seed, pace=timed):
            site.answer(site.request())
        spans_ms.append(1000 * (site.last_s[f"livegate/{DOOR}/decision"] - deciding_s[0]))
    print(f"\nmedian {statistics.median(spans_ms):.1f} ms, at most {max(spans_ms):.1f} ms")
    assert 0 < min(spans_ms) <= max(spans_ms) < 50
