"""The LED process on the kernel's leds-gpio and `transient` trigger, as the service's user."""

import os
import pwd
import signal
import tempfile
import time
from contextlib import closing
from pathlib import Path

import pytest
from guest import GPIOS, eventually, lit, run, switched

from drivers.door import Edge, Fault, Step
from drivers.pi.ledger import Ledger
from drivers.pi.leds import find_leds
from drivers.pi.lights import PiLights
from drivers.pi.player import BACKSTOP_S


@pytest.fixture
def events():
    return []


@pytest.fixture
def lights(events):
    run("systemctl", "stop", "livegate")
    run("/opt/livegate/leds.sh", "prepare")
    uid = pwd.getpwnam("livegate").pw_uid
    with tempfile.TemporaryDirectory() as folder:
        os.chown(folder, uid, -1)
        os.setresuid(uid, uid, 0)  # the LED process loses the saved id as it starts
        try:
            opened = PiLights(find_leds(GPIOS), Ledger(Path(folder, "l.json"), "a"), events.append)
        finally:
            os.setresuid(0, 0, 0)
        with closing(opened):
            assert Path(f"/proc/{opened.pid}").owner() == "livegate"
            yield opened


def play(lights, *steps):
    start_s = time.monotonic() + 0.1
    lights.play(tuple(Step(start_s + after_s, frozenset(on.split())) for after_s, on in steps))
    return start_s


def test_the_pins_follow_a_schedule_within_the_edges_reported(lights, events):
    pairs = ["nir0 nir1", "nir1 nir2", "nir2 nir3", "nir0 nir3 white", "nir0 nir2 white"]
    start_s = play(lights, *((i / 30, on) for i, on in enumerate([*pairs, *pairs[:3] * 9, ""])))
    eventually(lambda: not lights.playing)
    changes, before = switched(start_s), frozenset()
    assert [type(event) for event in events] == [Edge] * 33
    for edge in events:
        inside = {
            (led, level) for at_s, led, level in changes if edge.before_s <= at_s <= edge.at_s
        }
        assert inside == {(led, int(led in edge.lit)) for led in edge.lit ^ before}
        before = edge.lit
    assert all(any(e.before_s <= at_s <= e.at_s for e in events) for at_s, _, _ in changes)
    assert not lit()


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGSTOP], ids=lambda how: how.name)
@pytest.mark.parametrize(("led", "length_s"), [("white", 0.99), ("nir0", 10)])
def test_the_kernel_puts_out_what_a_lost_led_process_left_lit(lights, events, how, led, length_s):
    start_s = play(lights, (0, led), (length_s, ""))
    eventually(lambda: events, every_s=0.05)
    os.kill(lights.pid, how)
    time.sleep(0.2)
    assert lit() == {led}
    eventually(lambda: not lit(), within_s=length_s + 1)
    _, (off_s, _, _) = switched(start_s)
    late_s = off_s - start_s - length_s
    print(f"out {late_s * 1000:.0f} ms after it was due")
    assert 0 < late_s < BACKSTOP_S + length_s / 8  # a kernel timer's step grows with its length
    eventually(lambda: lights.watch() or isinstance(events[-1], Fault))
