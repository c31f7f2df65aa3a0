import json

import pytest
from typer.testing import CliRunner

from agent.cli.main import app
from agent.cues.pulse.features import FEATURES
from agent.cues.pulse.zones import ZONES
from agent.study.evaluation import metrics, protocols, training
from drivers.errors import InputError
from models.pulse import load
from tests.cli.test_analyze_pulse import ffmpeg, livegate

QUICK_TO_RENDER = """door: a
cameras:
  rgb: {width: 320, height: 240, fps: 15}
  nir: {width: 320, height: 240, fps: 30}
"""


def study(*arguments):
    """In this process, so that the commands share their workers."""
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


@pytest.mark.thorough
def test_training_is_repeatable_and_its_parameters_can_be_evaluated(tmp_path, monkeypatch):
    monkeypatch.setattr(training, "SCENES", {"live": 5, "mask": 5})
    monkeypatch.setattr(protocols, "ROUNDS", 2)
    monkeypatch.setattr(metrics, "RESAMPLES", 20)
    (config := tmp_path / "config.yaml").write_text(QUICK_TO_RENDER)
    cache = ["--cache", tmp_path / "c", "--config", config]
    first, second = tmp_path / "1.json", tmp_path / "2.json"
    for output in (first, second):
        study("train", "--seeds", 5, "--surrogates", 10, "--output", output, *cache)
    assert first.read_text() == second.read_text()
    assert load(first, FEATURES).weights["coherence"] > 0
    with pytest.raises(InputError, match="--force"):
        study("train", "--output", first, *cache)

    scenes = ["--scene", "live", "--scene", "mask", "--seeds", 5, "--series", 1, "--cue", "pulse"]
    report = ["--report", tmp_path / "r.html", "--parameters", first, "--json"]
    rows = [json.loads(line) for line in study("evaluate", *scenes, *report, *cache).splitlines()]
    assert next(row for row in rows if row.get("kind") == "mask")["accepted"].startswith("0/5")
    assert {"GrPPG", "CFrPPG, as published", "colour LBP", "full cue"} <= {
        row.get("method") for row in rows
    }
    page = (tmp_path / "r.html").read_text()
    assert "Fakes that passed the pulse cue: 0 of 5." in page
    assert "data:image/svg+xml" in page


def test_a_file_that_cannot_be_read_is_listed_and_the_rest_is_evaluated(data, tmp_path):
    (tmp_path / "cut.mp4").write_bytes(b"not a video")
    (tmp_path / "m.csv").write_text(
        f"file,label,person\ncut.mp4,live,a\n{data}/face/live_n09b.mp4,live,b\n"
    )
    options = ["--no-twins", "--painted", 1, "--surrogates", 3, "--cache", tmp_path / "c"]
    printed = study(
        "evaluate",
        "--manifest",
        tmp_path / "m.csv",
        "--report",
        tmp_path / "r.html",
        "--json",
        *options,
    )
    rows = [json.loads(line) for line in printed.splitlines()]
    assert [row["file and cause"].count("cut.mp4") for row in rows if "file and cause" in row] == [
        1
    ]
    found = {row["cases"]: row["with these parameters"] for row in rows if "cases" in row}
    assert [rate.split(",")[0] for rate in found.values()] == ["1/1", "0/1", "0/3"]
    assert "cut.mp4" in (tmp_path / "r.html").read_text()


def test_a_clip_that_ends_before_the_check_is_not_called_a_lost_face(data, tmp_path):
    short = ffmpeg("-i", data / "face/live_p44.mp4", "-t", 2, tmp_path / "short.mp4")
    printed = json.loads(study("check", "sim:live", "--face", short, "--json"))
    assert (printed["result"], printed["reason"]) == ("inconclusive", "footage_ended")


def test_an_evaluation_of_nothing_replaces_no_report(tmp_path):
    with pytest.raises(InputError, match="nothing to evaluate"):
        study("evaluate", "--scene", "live=0", "--report", tmp_path / "r.html")
    assert not list(tmp_path.iterdir())


def test_check_prints_its_fixed_keys_and_exits_by_the_result():
    done = livegate("check", "sim:print", "--json")
    printed = json.loads(done.stdout)
    assert (done.returncode, printed["result"], printed["reason"]) == (1, "not_live", "failed")
    assert "fail" in {cue["outcome"] for cue in printed["cues"].values()}
    assert printed["cause"] in ("wrong_code", "flat")
    assert printed["seconds"] > 2


@pytest.mark.thorough
def test_check_takes_a_clips_red_channel_and_gives_the_pulses_map(data):
    clip = data / "face/live_p43.mp4"
    printed = json.loads(study("check", "sim:live", "--face", clip, "--nir-from-clip", "--json"))
    assert (printed["result"], printed["cause"]) == ("live", None)
    assert list(printed["cues"]["pulse"]["cfrppg"]) == list(ZONES)
    with pytest.raises(InputError, match="--face"):
        study("check", "sim:live", "--nir-from-clip")


def test_evaluate_gives_the_seed_and_the_cause_of_each_person_who_was_refused(tmp_path):
    options = ["--report", tmp_path / "r.html", "--cache", tmp_path / "c", "--json"]
    printed = study("evaluate", "--scene", "live=1", "--condition", "rgb_fps=5", *options)
    (row,) = (row for row in map(json.loads, printed.splitlines()) if "case" in row)
    assert row["case"] == "sim:live --seed 2000000 --condition rgb_fps=5"
    assert row["cause"] == "slow_camera"


def test_an_unknown_scene_is_bad_input():
    done = livegate("check", "sim:ghost")
    assert (done.returncode, done.stdout) == (2, "")
    assert "ghost" in done.stderr
