"""The real LED process, on files that stand in for the kernel's."""

import os
import signal
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest

from drivers.door import Fault, LightLimitError, Step
from drivers.errors import InputError
from drivers.pi.ledger import Ledger
from drivers.pi.leds import find_leds
from drivers.pi.lights import PiLights
from drivers.pi.player import Player
from tests.brokers import eventually
from tests.drivers.pi.fakes import GPIOS


def schedule(*steps):
    now_s = time.monotonic()
    return tuple(Step(now_s + after_s, frozenset(lit.split())) for after_s, lit in steps)


@pytest.fixture
def events():
    return []


@pytest.fixture
def lights(leds, tmp_path, events):
    with closing(PiLights(leds.folders, Ledger(tmp_path / "l.json", "a"), events.append)) as opened:
        yield opened


def test_a_schedule_is_played_and_each_edge_is_reported_as_measured(lights, leds, events):
    steps = schedule((0, "nir0 nir1"), (0.5, "nir1 nir2 white"), (1, ""))
    lights.play(steps)
    eventually(lambda: not lights.playing and events and not events[-1].lit)
    assert [(edge.planned_s, edge.lit) for edge in events] == [(s.at_s, s.lit) for s in steps]
    assert all(edge.planned_s <= edge.before_s <= edge.at_s for edge in events)
    assert leds.written("nir1", "activate") == [0, 1, 0]  # no blink between its two steps
    assert leds.written("white", "state") == [1]
    assert leds.written("white", "brightness") == []  # that would remove the trigger
    assert not leds.lit


def test_a_cancel_puts_everything_out_and_gives_an_edge(lights, leds, events):
    lights.play(schedule((0, "nir0 nir3"), (10, "")))
    eventually(lambda: events)
    assert leds.lit == {"nir0", "nir3"}
    lights.cancel()
    eventually(lambda: len(events) == 2)
    assert (events[1].lit, leds.lit, lights.playing) == (set(), set(), False)


def test_a_flash_cannot_be_stretched_by_a_second_schedule(lights):
    lights.play(schedule((0, "white"), (0.9, "")))
    with pytest.raises(LightLimitError):
        lights.play(schedule((0, "white"), (0.9, "")))  # before its edge can have come back


def test_a_flash_that_was_withdrawn_in_time_costs_nothing(lights):
    lights.play(schedule((0, "nir0"), (9, "white"), (10, "")))
    lights.cancel()
    assert lights.next_flash_s() < time.monotonic()


def test_an_led_that_is_not_fitted_is_refused(lights):
    with pytest.raises(LightLimitError, match="no blue LED"):
        lights.play(schedule((0, "blue"), (0.1, "")))


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGSTOP])
def test_an_led_process_lost_in_mid_flash_is_a_fault_and_the_kernel_ends_the_flash(
    lights, leds, events, how
):
    lights.play(schedule((0, "white"), (0.99, "")))
    eventually(lambda: events)
    os.kill(lights.pid, how)
    eventually(lambda: lights.watch() or isinstance(events[-1], Fault))
    assert events[-1].part == "led"
    (duration_ms,) = leds.written("white", "duration")
    assert 0 < duration_ms <= 1040


DAEMON = """
import sys, time
from pathlib import Path
from drivers.door import Step
from drivers.pi.ledger import Ledger
from drivers.pi.lights import PiLights
led, ledger = map(Path, sys.argv[1:])
lights = PiLights({"white": led}, Ledger(ledger, "a"), lambda _: print(flush=True))
now_s = time.monotonic()
lights.play((Step(now_s, frozenset({"white"})), Step(now_s + 0.99, frozenset())))
time.sleep(60)
"""


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGSTOP])
def test_a_daemon_lost_in_mid_flash_leaves_nothing_lit_and_the_flash_counted(leds, tmp_path, how):
    command = [sys.executable, "-c", DAEMON, leds.folders["white"], tmp_path / "l.json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as daemon:
        try:
            daemon.stdout.readline()
            flashed_s = time.monotonic()
            daemon.send_signal(how)
            assert 1 in leds.written("white", "activate")
            eventually(lambda: not leds.lit)
        finally:
            daemon.kill()
    with closing(PiLights(leds.folders, Ledger(tmp_path / "l.json", "a"), print)) as restarted:
        assert restarted.next_flash_s() >= flashed_s + 4


def test_the_led_process_stays_small(lights):
    assert "numpy" not in Path(f"/proc/{lights.pid}/maps").read_text()


class Switch:
    def __init__(self):
        self.calls = []

    def __getattr__(self, name):
        return lambda *values: self.calls.append((name, *(round(value) for value in values)))


def test_steps_that_were_slept_through_are_not_played_late():
    white, now_s = Switch(), time.monotonic()
    player = Player({"white": white})
    player.replace([(now_s - 2, ["white"]), (now_s - 1, [])])
    assert player.switch()[2:] == ([], now_s - 1)
    assert white.calls == []


def test_what_is_lit_does_not_wait_for_a_later_schedule():
    player, now_s = Player({"nir0": Switch()}), time.monotonic()
    player.replace([(now_s, ["nir0"]), (now_s + 100, [])])
    player.switch()
    player.replace([(now_s + 200, [])])
    assert player.due_s == now_s + 100


def test_an_led_that_a_new_schedule_keeps_lit_gets_a_new_backstop():
    nir0, now_s = Switch(), time.monotonic()
    player = Player({"nir0": nir0})
    for length_s in (100, 200):
        player.replace([(now_s, ["nir0"]), (now_s + length_s, [])])
        player.switch()
    assert nir0.calls == [("arm", 100), ("on",), ("arm", 200), ("off",), ("on",)]


def test_a_missing_led_and_a_missing_trigger_each_say_what_to_run(leds):
    assert find_leds(GPIOS, leds.root) == leds.folders
    with pytest.raises(InputError, match=r"blue \(GPIO 16\).*apply.sh"):
        find_leds(GPIOS | {"blue": 16}, leds.root)
    (leds.folders["nir2"] / "activate").unlink()
    with pytest.raises(InputError, match=r"nir2 LED.*leds.sh prepare"):
        find_leds(GPIOS, leds.root)
