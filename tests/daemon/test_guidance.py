import socket
from contextlib import closing
from functools import partial
from random import Random
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from agent.challenge.schedule import draw
from agent.config.schema import Config
from agent.daemon.guidance import Guidance
from agent.engine.core import Core
from agent.events import Request, Verdict
from agent.study.simulated import check_scene
from drivers.rig import Rig
from drivers.sim.door import SimDoor
from tests.browser import browser_page, light_of, spread
from tests.daemon.sites import running


def config(**blocks):
    return Config.model_validate({"door": "sim-1"} | blocks)


def with_display():
    with socket.create_server(("127.0.0.1", 0)) as spare:
        return config(display={"enabled": True, "port": spare.getsockname()[1]})


def update(guidance, state, now_s, advice=None):
    gate = SimpleNamespace(advice=advice, progress=0.0, cooldown_left_s=0.0)
    guidance.update(SimpleNamespace(gate=gate, face=None, event=None), state, now_s, "0")


def guided_check(scene, seed, models, guidance, each_turn):
    door = SimDoor(scene, seed, Rig())
    core = Core(door, config().check, models, partial(draw, Random(seed)))
    requests = [Request(door.request_at_s, f"{seed:032x}", "full")]
    while True:
        due = requests and core.event.at_s >= requests[0].at_s
        for output in core.turn([requests.pop()] if due else []):
            if isinstance(output, Verdict):
                return output
        guidance.update(core, core.gate.state, door.now(), "")
        each_turn(core, door.now())


@pytest.mark.thorough
def test_the_screens_light_is_steady_from_first_sight_through_the_flash_to_the_verdict(models):
    lights, times_s, flashes = [], [], set()

    def photograph(core, now_s):
        if core.gate.state not in ("idle", "faulty") and now_s >= max(times_s, default=-1) + 0.3:
            page.wait_for_function("at_s => heard.at_s === at_s", arg=now_s, polling=20)
            lights.append(light_of(page.screenshot()))
            times_s.append(now_s)
            if core.gate.evidence:
                flashes.add(core.gate.evidence.challenge.flash)

    with closing(Guidance(with_display())) as guidance, browser_page() as page:
        page.goto(guidance.display.server.url)
        assert guided_check("live", 15, models, guidance, photograph).result != "error"
    assert any(on_s < at_s < off_s for at_s in times_s for on_s, off_s in flashes)
    print(f"spread of light over {len(lights)} screenshots: {spread(lights):.2%}")
    assert spread(lights) < 0.015


def test_the_running_daemon_prompts_after_a_badge_and_its_end_shows_as_out_of_service(site):
    port = with_display().display.port
    site.edit(display={"enabled": True, "port": port, "words": {"look": "Bitte hersehen"}})
    with browser_page() as page:
        with running(site) as daemon:
            page.goto(f"http://127.0.0.1:{port}/")
            expect(page.locator("#headline")).to_have_text("Show your badge", timeout=30_000)
            site.request()
            expect(page.locator("#headline")).to_have_text("Bitte hersehen", timeout=30_000)
        assert daemon.ended.result() is True
        expect(page.locator("#headline")).to_have_text("Out of service")


def test_a_browser_that_never_reads_does_not_hold_up_the_loop():
    with closing(Guidance(with_display())) as guidance:
        with socket.create_connection(guidance.display.server.server_address) as stuck:
            stuck.sendall(b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n" * 1000)  # 15 MB of answers
            for turn in range(1000):
                update(guidance, "checking", turn)
        assert guidance.display.screen.at_s == 999


def test_the_display_is_off_by_default_and_on_loopback_only():
    with closing(Guidance(config())) as guidance:
        assert guidance.display is None
        guidance.reconfigure(with_display())
        assert guidance.display.server.socket.getsockname()[0] == "127.0.0.1"


def test_a_taken_port_or_a_missing_buzzer_is_a_fault_until_a_reload_finds_it_mended(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        display = {"enabled": True, "port": taken.getsockname()[1]}
        guidance = Guidance(both := config(display=display, buzzer={"gpio": 12}), tmp_path)
    with closing(guidance):
        assert guidance.faults == {"display", "buzzer"}
        buzzer_in(tmp_path)
        guidance.reconfigure(both)
        assert guidance.faults == set()


def buzzer_in(led_class):
    (folder := led_class / "livegate-12").mkdir()
    for name in ("activate", "duration", "state"):
        (folder / name).touch()
    return folder / "duration"


@pytest.mark.parametrize(
    ("result", "reason", "last_ms"), [("live", "ok", [60, 60]), ("not_live", "failed", [450])]
)
def test_the_buzzer_sounds_each_message_once(tmp_path, result, reason, last_ms):
    durations, guidance = buzzer_in(tmp_path), Guidance(config(buzzer={"gpio": 12}), tmp_path)
    for second, advice in enumerate(["closer", "look", None]):
        if advice is None:
            guidance.send(Verdict("0", "full", result, reason, second))
        for turn in range(20):
            update(guidance, "checking" if advice else "tracking", second + turn / 20, advice)
    assert list(map(int, durations.read_text().split())) == [60, 60, 60, 60, *last_ms]


@pytest.mark.long
@pytest.mark.parametrize("scene", ["print", "replay", "mask"])
def test_the_display_changes_no_verdict_on_an_attack(models, scene):
    with closing(Guidance(with_display())) as guidance:
        shown = guided_check(
            scene, 3, models, guidance, lambda *_: guidance.display.mirror.picture()
        )
    unshown, _ = check_scene(scene, 3, models)
    assert (shown.result, shown.at_s, shown.cues) == (unshown.result, unshown.at_s, unshown.cues)
    assert shown.result != "live"
