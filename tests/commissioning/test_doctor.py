import json
from itertools import islice
from pathlib import Path

import pytest
from typer.testing import CliRunner

from agent.cli.main import app
from agent.clock import WallClock
from agent.commissioning import system_checks
from agent.commissioning.doctor import examine_hardware
from agent.commissioning.led_checks import check_leds, steadiness
from agent.commissioning.probe import Probe, TooNearError
from agent.commissioning.survey import Survey
from agent.config.create import create_key
from agent.config.schema import Config
from drivers.errors import InputError
from drivers.sim.conditions import Conditions
from drivers.sim.door import SimDoor
from drivers.sim.faults import SimFault
from tests.brokers import Spy, broker, eventually, reserved_port, tls_broker  # noqa: F401


def survey(models, *faults):
    filled = Survey(Probe(SimDoor("live", 1, faults=faults, distance_mm=375), models))
    filled.fill()
    return filled


def failures(results):
    return {result.check: result.detail for result in results if result.status == "fail"}


def doctor(tmp_path, port, *options):
    config = tmp_path / "config.yaml"
    config.write_text(f"door: sim-1\nmqtt: {{host: 127.0.0.1, port: {port}}}")
    create_key(tmp_path / "door.key")
    done = CliRunner().invoke(app, ["doctor", "--config", str(config), "--sim", "live", *options])
    return done.exit_code, done


def test_a_sound_door_passes(tmp_path, broker):  # noqa: F811
    status, done = doctor(tmp_path, broker.port, "--json")
    rows = {row["check"]: row["status"] for row in map(json.loads, done.stdout.splitlines())}
    assert status == 0
    wanted = (
        "eyes",
        "led nir3",
        "led white",
        "led delay",
        "nir linearity",
        "led steadiness",
        "broker",
    )
    assert {rows[check] for check in wanted} == {"ok"}


def test_a_broken_door_exits_1_and_says_what_to_do(tmp_path):
    status, done = doctor(tmp_path, reserved_port(), "--fault", "stall:nir")
    assert status == 1
    assert all(word in done.stdout for word in ("reseat", "mqtt.port"))


def test_a_fault_that_does_not_exist_is_refused(tmp_path):
    assert "dead_led" in str(doctor(tmp_path, reserved_port(), "--fault", "fire")[1].exception)


def test_leds_that_report_success_and_emit_nothing_are_named(models):
    dead = survey(models, SimFault("dead_led", "nir2"), SimFault("dead_led", "white"))
    results = check_leds(dead, flash=True, needs_steady=True)
    assert [result.part for result in results if result.status == "fail"] == [
        "led:nir2",
        "led:white",
    ]


@pytest.mark.thorough
def test_late_light_asks_for_a_calibration_and_no_flash_means_none(models):
    late = survey(models, SimFault("led_delay", amount=0.004))
    failed = failures(check_leds(late, flash=False, needs_steady=True))
    assert list(failed) == ["led delay"]
    assert "livegate calibrate" in failed["led delay"]
    assert not late.probe.door.lights.shone.flashes


@pytest.mark.parametrize(
    ("words", "required", "status"),
    [
        (["fidget"], True, "ok"),
        (["led_ripple=0.002"], True, "warn"),
        (["led_ripple=0.005", "daylight"], True, "fail"),
    ],
)
def test_ripple_is_told_from_a_moving_person_and_through_daylight(models, words, required, status):
    door = SimDoor("live", 1, distance_mm=375, conditions=Conditions.parse(words))
    (probe := Probe(door, models)).rest(0.8)
    result = steadiness(probe, required=required)
    assert (result.status, "constant-current" in result.detail) == (status, status != "ok")


def test_the_pis_own_tone_curve_in_the_eye_camera_is_noticed(models):
    door = SimDoor("live", 1, distance_mm=375, faults=[SimFault("stock_curve", "nir")])
    (probe := Probe(door, models)).rest(0.8)
    result = Survey(probe).linearity()
    assert (result.status, result.part, "tone curve" in result.detail) == (
        "fail",
        "camera:nir",
        True,
    )


def test_daylight_hides_the_tone_curve_and_doctor_says_so(models):
    sunny = Conditions.parse(["daylight=1"])
    door = SimDoor("live", 1, faults=[SimFault("stock_curve", "nir")], conditions=sunny)
    result = Survey(Probe(door, models)).linearity()
    assert (result.status, "daylight" in result.detail) == ("skip", True)


def test_pulse_parameters_that_are_set_aside_are_a_warning():
    released = Path(__file__).resolve().parents[1] / "released/0.1.0/pulse.json"
    config = Config(door="a", check={"pulse_parameters": released})
    _, result = islice(examine_hardware(config, pytest.fail, flash=False), 2)
    assert (result.status, "livegate train" in result.detail) == ("warn", True)


def test_no_led_lights_for_a_face_that_is_too_near(models):
    (near := Probe(SimDoor("live", 1, distance_mm=190), models)).rest(0.8)
    with pytest.raises(TooNearError):
        Survey(near).fill()
    assert not any(lit for _, lit in near.door.lights.shone.changes)


@pytest.mark.parametrize("setting", ["relaxed", "never"])
def test_a_weaker_infrared_pulse_shows_with_what_it_lets_in(setting):
    result = system_checks.check_infrared_pulse(Config(door="a", check={"infrared_pulse": setting}))
    assert (result.status, "mask" in result.detail) == ("warn", True)
    assert system_checks.check_infrared_pulse(Config(door="a")).status == "ok"


@pytest.mark.parametrize(
    ("swaps", "controllers", "status"),
    [("", "cpu", "ok"), ("/var/swap", "cpu io", "warn"), ("/var/swap", "cpu memory", "ok")],
)
def test_swap_needs_the_memory_cgroup(tmp_path, swaps, controllers, status):
    (tmp_path / "swaps").write_text(f"Filename Type Size\n{swaps}")
    (tmp_path / "controllers").write_text(controllers)
    assert system_checks.check_swap(tmp_path / "swaps", tmp_path / "controllers").status == status


def test_an_acl_without_decision_exits_1_and_nothing_like_a_decision_is_sent(
    tls_broker,  # noqa: F811
    monkeypatch,
):
    monkeypatch.setattr("agent.commissioning.doctor.examine_hardware", lambda *_, **__: [])
    folder, acl = tls_broker.folder, tls_broker.folder / "acl"
    files = "ca_file: ca.crt, cert_file: lab-1.crt, cert_key_file: lab-1.key"
    mqtt = f"{{host: 127.0.0.1, port: {tls_broker.port}, {files}}}"
    (folder / "config.yaml").write_text(f"door: lab-1\nmqtt: {mqtt}")
    create_key(folder / "door.key")
    command = ["doctor", "--json", "--config", str(folder / "config.yaml")]
    controller = tls_broker.login(**tls_broker.files("controller-lab-1"))
    with Spy(controller, "livegate/lab-1/decision") as spy:
        assert CliRunner().invoke(app, command).exit_code == 0
        assert eventually(lambda: spy.on("decision")) == [b""]
    tls_broker.kill()
    acl.write_text(acl.read_text().replace("pattern write livegate/%u/decision", ""))
    tls_broker.start()
    done = CliRunner().invoke(app, command)
    assert (done.exit_code, "livegate/lab-1/decision" in done.stdout) == (1, True)


def test_missing_models_and_each_missing_part_are_all_reported(tmp_path):
    def no_door(_):
        raise InputError("no rgb camera\nno LED")

    results = examine_hardware(Config(door="a", models=tmp_path), no_door, flash=True)
    failed = [result.detail for result in results if result.check != "supply"]
    assert "livegate models" in failed[0]
    assert failed[1:] == ["no rgb camera", "no LED"]


@pytest.mark.parametrize(("alarm", "status"), [("0", "ok"), ("1", "fail")])
def test_under_voltage(tmp_path, alarm, status):
    (tmp_path / "hwmon3").mkdir()
    (tmp_path / "hwmon3/name").write_text("rpi_volt\n")
    (tmp_path / "hwmon3/in0_lcrit_alarm").write_text(f"{alarm}\n")
    assert system_checks.check_supply(tmp_path).status == status


@pytest.mark.parametrize(
    ("blocks", "status"),
    [({}, "warn"), ({"check": {"trigger": "presence"}}, "fail"), ({"mqtt": {"tls": True}}, "fail")],
)
def test_a_clock_in_1970_fails_where_something_depends_on_it(blocks, status):
    config = Config(door="a", **blocks)
    assert system_checks.check_clock(config, WallClock(lambda: 60, lambda: False)).status == status
    assert system_checks.check_clock(config, WallClock(synchronised=lambda: True)).status == "ok"


def test_a_key_that_anyone_can_read_fails(tmp_path):
    config = Config(door="a", mqtt={"key_file": tmp_path / "door.key"})
    create_key(tmp_path / "door.key")
    (tmp_path / "door.key").chmod(0o644)
    assert "chmod o-rwx" in system_checks.check_key(config).detail


def test_tls_passes_with_the_brokers_ca_and_fails_without(tls_broker):  # noqa: F811
    def results(**files):
        config = Config(door="lab-1", mqtt=tls_broker.settings(**files))
        return list(system_checks.check_broker(config))

    files = tls_broker.files("lab-1")
    assert [result.status for result in results(**files)] == ["ok"] * 3
    assert "ca_file" in failures(results(**files | {"ca_file": None}))["broker"]
