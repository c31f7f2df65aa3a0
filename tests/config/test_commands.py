import json

import pytest
from typer.testing import CliRunner

from agent.cli.main import app
from agent.mqtt.credentials import read_key
from drivers.errors import InputError
from models.weights import ModelError


def livegate(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


@pytest.mark.parametrize("door", ["lab-1", "007", "null", "-"])
def test_init_writes_a_valid_config_and_a_private_key(tmp_path, door):
    config = tmp_path / "new" / "config.yaml"
    livegate("init", "--config", config, f"--door={door}")
    assert json.loads(livegate("check-config", config, "--json"))["door"] == door
    assert len(read_key(tmp_path / "new/door.key")) == 32
    assert (tmp_path / "new/door.key").stat().st_mode & 0o777 == 0o600


def test_init_never_overwrites_and_never_repeats_a_key(tmp_path):
    config = tmp_path / "config.yaml"
    config.write_text("door: mine\nmqtt: {key_file: keys/a.key}")
    livegate("init", "--config", config)
    key = read_key(tmp_path / "keys/a.key")
    assert livegate("init", "--config", config, "--door", "other").count("Kept") == 2
    assert config.read_text().startswith("door: mine")
    assert read_key(tmp_path / "keys/a.key") == key
    livegate("init", "--config", tmp_path / "second.yaml")
    assert read_key(tmp_path / "door.key") != key


def test_init_refuses_a_bad_name_before_writing(tmp_path):
    with pytest.raises(InputError, match="cannot name a door"):
        livegate("init", "--config", tmp_path / "config.yaml", "--door", "a\nmqtt: {}")
    assert not list(tmp_path.iterdir())


def test_check_config_sums_up_and_gives_the_overlays(tmp_path):
    config = tmp_path / "config.yaml"
    config.write_text("door: a\nmqtt: {host: broker.example}\nleds: {blue: {gpio: 16}}")
    assert "broker.example:8883 with TLS" in livegate("check-config", config)
    overlays = livegate("check-config", config, "--overlays").splitlines()
    assert overlays[5:] == ["dtoverlay=gpio-led,gpio=16,label=livegate-16"]


@pytest.mark.parametrize("key", ["print_calibration", "pulse_parameters"])
@pytest.mark.parametrize(
    "command", ["check-config", "check sim:live --config", "record a.zip sim:live --config"]
)
def test_a_bad_trained_file_is_named_before_any_check(tmp_path, monkeypatch, key, command):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "config.yaml").write_text(f"door: a\ncheck: {{{key}: site.json}}")
    (tmp_path / "site.json").write_text("{")
    with pytest.raises((InputError, ModelError), match=r"site\.json"):
        livegate(*command.split(), "config.yaml")


def test_check_runs_in_the_first_mode_that_the_config_allows(tmp_path):
    (config := tmp_path / "config.yaml").write_text(
        "door: a\ncheck: {modes: [no_flash]}\n"
        "cameras: {rgb: {width: 240, height: 240, fps: 15}, nir: {width: 240, height: 240}}"
    )
    printed = json.loads(livegate("check", "sim:nobody", "--config", config, "--json"))
    assert (printed["mode"], printed["reason"]) == ("no_flash", "no_face")
