import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import replace
from itertools import count, pairwise
from pathlib import Path
from threading import Event

import cv2
import numpy as np
import pytest
from playwright.sync_api import expect
from typer.testing import CliRunner

from agent.cli.main import app
from agent.commissioning.aim import Viewfinder
from agent.commissioning.led_checks import steadiness
from agent.commissioning.probe import Probe
from agent.web.aim import AimPage, Banner, View
from agent.web.server import Reply
from drivers.door import Fault, Frame
from drivers.errors import InputError
from drivers.light_limits import NIR_DUTY
from drivers.sim.conditions import Conditions
from drivers.sim.door import SimDoor
from drivers.sim.faults import SimFault
from tests.browser import browser_page
from tests.kit import KIT

GOOD = View(Banner("good", "Good", ""))


class Retouched(SimDoor):
    """For what the simulator cannot be told to do."""

    retouch, camera = None, "nir"

    def read(self, timeout_s):
        event = super().read(timeout_s)
        if self.retouch and isinstance(event, Frame) and event.camera == self.camera:
            changed = self.retouch(event.pixels)
            return changed if isinstance(changed, Fault) else replace(event, pixels=changed)
        return event


def glare(pixels):
    return cv2.max(pixels, cv2.dilate(pixels * (pixels > 220), np.ones((19, 19), np.uint8)))


def viewfinder(
    models, scene="live", *, fault=None, retouch=None, rough=(), mm=375, aside_px=0, flash=False
):
    faults, conditions = [SimFault(*fault)] if fault else [], Conditions.parse(rough)
    door = Retouched(scene, 1, faults=faults, distance_mm=mm, conditions=conditions)
    (probe := Probe(door, models)).rest(0.8)
    door.retouch = retouch
    if aside_px:
        door.retouch, door.camera = lambda pixels: np.roll(pixels, aside_px, axis=1), "rgb"
    return Viewfinder(probe, flash=flash), door


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.long)


def until(finder, unlike=("Measuring",)):
    views = (finder.view() for _ in range(16))
    return next(view for view in views if view.banner.finding not in unlike)


@pytest.fixture(scope="module")
def phone():
    with browser_page(390, 720) as page:
        page.set_default_timeout(60_000)
        yield page


@contextmanager
def showing(phone, view):
    def slowly():
        time.sleep(0.05)
        return view()

    with closing(AimPage("127.0.0.1", 0)) as aim, ThreadPoolExecutor() as pool:
        running = pool.submit(aim.run, slowly, lambda: time.sleep(0.01), 300)
        try:
            phone.goto(aim.server.url)
            yield aim, running
        finally:
            aim.done.set()


def expect_banner(phone, tone, *words):
    banner = phone.get_by_role("status")
    for word in words:
        expect(banner).to_contain_text(word, timeout=60_000)
    expect(banner).to_have_class(tone)
    expect(banner).to_be_in_viewport(ratio=1)
    assert phone.evaluate("document.documentElement.scrollWidth") <= 390


@pytest.mark.parametrize(
    ("state", "banner"),
    [
        ({"scene": "nobody"}, ("adjust", "sees no face")),
        ({"scene": "two_faces"}, ("adjust", "Two faces")),
        ({"mm": 190}, ("adjust", "Step back")),
        ({"mm": 300}, ("adjust", "Stand farther back")),
        ({"mm": 500}, ("adjust", "Stand closer")),
        ({"rough": ["height=80"]}, ("adjust", "Raise the cameras")),
        ({"rough": ["height=-80"]}, ("adjust", "Lower the cameras")),
        ({"aside_px": 90}, ("adjust", "Turn to the person's left")),
        ({"aside_px": -90}, ("adjust", "Turn to the person's right")),
        ({"fault": ("black", "nir")}, ("fault", "Check the eye camera", "blank")),
        ({"fault": ("stall", "rgb")}, ("fault", "Check the colour camera")),
        ({"fault": ("slow", "nir")}, ("fault", "Check the eye camera", "cameras.nir.fps")),
        (
            {"retouch": lambda _: Fault(0, "camera", "the nir camera: it hangs", "nir")},
            ("fault", "Check the eye camera", "it hangs"),
        ),
        ({"fault": ("dead_led", "nir1")}, ("fault", "Check the LED nir1")),
        ({"fault": ("defocus", "nir", 3)}, ("adjust", "Check the eye camera", "turn its lens")),
        slow({"fault": ("defocus", "rgb")}, ("adjust", "Check the colour camera", "its lens")),
        slow({"fault": ("late", "nir", 0.1)}, ("adjust", "Check the eye camera", "lost frames")),
        slow({"fault": ("stock_curve", "nir")}, ("fault", "Check the eye camera", "tone curve")),
        slow({"fault": ("no_lock",)}, ("fault", "Check the colour camera", "does not lock")),
        slow({"fault": ("flicker",)}, ("adjust", "lamps flicker")),
        slow({"fault": ("led_delay",)}, ("adjust", "out of step", "livegate calibrate")),
        ({"retouch": glare}, ("adjust", "(glare)", "glasses")),
        slow({"rough": ["cap"]}, ("adjust", "(shaded)", "cap")),
        slow({"retouch": lambda pixels: pixels // 4}, ("adjust", "too dark")),
        slow(
            {"retouch": lambda pixels: cv2.addWeighted(pixels, 1.8, pixels, 0, 0)},
            ("adjust", "too bright"),
        ),
    ],
)
def test_each_state_has_its_banner_on_a_phone(models, phone, state, banner):
    view = until(viewfinder(models, **state)[0])
    if "turn its lens" in banner:
        assert view.focus_bar < 0.5  # though it never saw a sharper picture
    assert view.banner.aimed == ("livegate calibrate" in banner)
    with showing(phone, lambda: view):
        expect_banner(phone, *banner)


def test_a_sound_door_is_warned_of_one_flash_then_stays_good_through_blinks_and_ends(models, phone):
    finder, door = viewfinder(models, flash=True)
    views = [finder.view(), until(finder)]
    assert not door.lights.shone.flashes
    views.append(until(finder, (views[1].banner.finding,)))
    for _ in range(2):
        door.prompt("blink")
        assert {finder.view().banner.finding for _ in range(3)} == {"Good"}
    assert len(door.lights.shone.flashes) == 1
    lit_s = sum(b - a for (a, lit), (b, _) in pairwise(door.lights.shone.changes) if lit)
    assert lit_s < NIR_DUTY * (door.now() - 1)
    with showing(phone, lambda: views[0]) as (_, running):
        for banner in (("wait", "Measuring"), ("wait", "about to flash")):
            expect_banner(phone, *banner)
            views.pop(0)
        expect_banner(phone, "good", "Good")
        assert 60 < int(phone.inner_text("#iris_px")) < 85
        assert phone.evaluate("document.querySelector('meter').value") > 0.5
        phone.wait_for_function("() => [...document.images].every(one => one.naturalWidth > 100)")
        phone.get_by_role("button", name="Done").click()
        assert running.result(60) == "Done was pressed"
    phone.wait_for_timeout(600)
    expect_banner(phone, "done", "finished", "livegate calibrate")
    assert not phone.locator("img[src]").count()


def test_done_on_a_red_banner_says_what_is_left_and_exits_1(phone, tmp_path):
    command = [Path(sys.executable).with_name("livegate"), "aim", "--sim", "live", "--port", "0"]
    command += ["--fault", "black:nir"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as aim:
        phone.goto(aim.stdout.readline().split()[1])
        expect_banner(phone, "fault", "Check the eye camera")
        phone.get_by_role("button", name="Done").click()
        said = aim.stdout.read()
    assert (aim.returncode, "not finished: Check the eye camera" in said) == (1, True)
    expect_banner(phone, "fault", "Aiming is not finished: Check the eye camera", "blank")


@pytest.mark.thorough
def test_a_dead_white_led_is_named(models, phone):
    finder, _ = viewfinder(models, fault=("dead_led", "white"), flash=True)
    view = until(finder, ("Measuring", "The white LED is about to flash"))
    with showing(phone, lambda: view):
        expect_banner(phone, "fault", "Check the LED white")


@pytest.mark.parametrize("what", ["the door hangs", "the server is silent", "the server is gone"])
def test_green_does_not_outlast_the_door_by_5_seconds(phone, what):
    hung, freed = Event(), Event()

    def hang():
        if hung.is_set():
            freed.wait(60)

    with closing(phone.context.browser.new_page(viewport=phone.viewport_size)) as phone:
        phone.clock.install()
        with showing(phone, lambda: hang() or GOOD) as (aim, _):
            expect_banner(phone, "good", "Good")
            hung.set()
            if what == "the server is silent":
                aim.server.routes = {"GET /view": lambda: hang() or Reply.json(None)}
            elif what == "the server is gone":
                aim.close()
            phone.wait_for_timeout(600)  # for the last view to arrive
            phone.clock.run_for(4100)
            assert "not answering" in phone.get_by_role("status").inner_text()
            expect_banner(phone, "fault")
            expect(phone.get_by_role("button", name="Done")).to_be_disabled()
            freed.set()


@pytest.mark.parametrize(("max_s", "why"), [(600, "nobody was watching"), (60, "its time is up")])
def test_it_closes_by_itself_and_gives_no_light_unwatched(max_s, why):
    with closing(AimPage("127.0.0.1", 0, count().__next__)) as page:
        assert page.run(pytest.fail, lambda: None, max_s) == why


def test_a_port_in_use_is_named():
    with closing(AimPage("127.0.0.1", 0)) as first, pytest.raises(InputError, match="--port"):
        AimPage("127.0.0.1", first.server.port)


def test_a_simulated_door_needs_no_config_and_takes_conditions(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("agent.web.aim.UNWATCHED_S", 0)
    done = CliRunner().invoke(app, ["aim", "--sim", "live", "--condition", "cap", "--port", "0"])
    assert (done.exit_code, "Open http://127.0.0.1:" in done.output) == (0, True)


@pytest.mark.thorough
def test_leds_that_ripple_fail_here_as_they_do_in_doctor(models):
    finder, door = viewfinder(models, rough=["led_ripple=0.02"])
    banner = until(finder).banner
    assert (banner.tone, banner.finding) == ("fault", "The infrared LEDs ripple")
    assert steadiness(Probe(door, models), required=True).status == "fail"


def test_the_page_shows_the_eye_heights_that_the_kit_serves(models, phone):
    door = SimDoor("live", 1, KIT.rig(), conditions=Conditions(seated=True, height=-130))
    (probe := Probe(door, models)).rest(0.3)
    view = Viewfinder(probe, flash=False).view()
    assert view.heights.eyes_cm == pytest.approx(-10, abs=2)
    with showing(phone, lambda: view):
        expect(phone.locator("#heights")).to_contain_text("from 18 cm below to 23 cm above")


@pytest.mark.long
def test_the_kit_focuses_itself_and_is_good_for_a_tall_person(models):
    tall, faults = Conditions(seated=True, height=140), [SimFault("focus_offset", amount=1.8)]
    (probe := Probe(SimDoor("live", 1, KIT.rig(), faults=faults, conditions=tall), models)).rest(1)
    finder, banners = Viewfinder(probe, flash=True), []
    while "Good" not in banners:
        began_s = probe.door.now()
        banners.append(finder.view().banner.finding)
        assert probe.door.now() < min(began_s + 3.5, 45)  # the page gives up after 4 s
    assert set(banners) == {"Measuring", "Focusing", "The white LED is about to flash", "Good"}
