import json
import zipfile
from dataclasses import replace
from functools import partial
from random import Random

import numpy as np
import pytest
from typer.testing import CliRunner

from agent.challenge.schedule import draw
from agent.cli.main import app
from agent.config.check import CheckSettings
from agent.events import Request
from agent.study.recordings import read_notes, record, rerun, wait_for_face
from drivers.door import Edge, Fault, Frame
from drivers.errors import InputError
from drivers.recording import INDEX, Recording
from drivers.rig import CameraSpec, Rig
from drivers.sim.door import SimDoor

TINY = Rig(CameraSpec(32, 24, 5, 31, 0.02), CameraSpec(24, 32, 5, 50, 0.004))
# The reference rig's optics, with only the middle of each picture kept.
CROPPED = Rig(CameraSpec(480, 400, 30, 620, 0.02, 0.01), CameraSpec(880, 1100, 60, 2319, 0.004))

SLOW = Rig(CameraSpec(240, 180, 15, 232, 0.02), CameraSpec(180, 240, 60, 383, 0.004))


def take(models, scene, rig, mode="full", **options):
    door = SimDoor(scene, 15, rig)
    request = Request(door.request_at_s, "ab" * 16, mode)
    settings, challenges = CheckSettings(modes=(mode,)), partial(draw, Random(1))
    return record(door, f"sim:{scene}", request, settings, models, challenges, **options)


@pytest.fixture(scope="module")
def empty(models):
    return take(models, "nobody", TINY, "no_flash")[1]


@pytest.fixture
def saved(empty, tmp_path):
    empty.save(tmp_path / "visit.zip")
    return tmp_path / "visit.zip"


def rewrite(path, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    index = json.loads(members.pop(INDEX))
    change(index, members)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in ({INDEX: json.dumps(index)} | members).items():
            archive.writestr(name, content)


def test_a_rerun_reaches_the_verdict_of_the_live_run_with_every_score(models, tmp_path):
    verdict, kept = take(models, "live", CROPPED)
    assert verdict.cues["glint"].outcome == "pass"
    kept.save(tmp_path / "visit.zip")
    again, evidence = rerun(tmp_path / "visit.zip", models)
    assert again == verdict
    assert evidence.challenge in kept.notes.challenges


@pytest.mark.thorough
def test_a_second_challenge_is_rerun_too(models, tmp_path):
    verdict, kept = take(models, "glass_eye", SLOW)
    kept.save(tmp_path / "visit.zip")
    again, evidence = rerun(tmp_path / "visit.zip", models)
    assert again == verdict
    assert [drawn == evidence.challenge for drawn in kept.notes.challenges if drawn.looks] == [
        False,
        True,
    ]


def test_a_check_that_never_began_reruns_too(saved, models):
    verdict, _ = rerun(saved, models)
    assert (verdict.result, verdict.reason, verdict.mode) == ("inconclusive", "no_face", "no_flash")
    with pytest.raises(InputError, match="without a flash"):
        rerun(saved, models, "full")


def test_every_kind_of_event_comes_back_exactly(empty, tmp_path):
    rng = np.random.default_rng(0)
    colour = Frame("rgb", rng.integers(0, 256, (24, 32, 3), np.uint8), 1 / 3, 0.02, 0.01, False)
    grey = Frame("nir", rng.integers(0, 256, (32, 24), np.uint8), 86400.1 / 7, 0.004)
    others = [Edge(0.1, 0.2, frozenset({"nir0", "white"}), 0.05), Fault(2.0, "led", "böse\n")]
    replace(empty, deliveries=[colour, grey, *others, 9.5]).save(tmp_path / "all.zip")
    door = Recording(tmp_path / "all.zip")
    for frame in (colour, grey):
        read = door.read(0)
        assert np.array_equal(read.pixels, frame.pixels)
        assert (read.start_s, read.at_s, read.locked) == (frame.start_s, frame.at_s, frame.locked)
    assert [door.read(0) for _ in range(3)] == [*others, None]
    assert (door.now(), door.rig) == (9.5, TINY)
    with pytest.raises(EOFError):
        door.read(0)
    door.close()


def test_a_recording_is_private_and_overwrites_nothing(empty, saved):
    assert saved.stat().st_mode & 0o777 == 0o600
    before = saved.read_bytes()
    with pytest.raises(InputError, match="exists already"):
        empty.save(saved)
    assert saved.read_bytes() == before


def test_a_full_disk_leaves_nothing_behind(empty, tmp_path):
    def filling(readings):
        yield from readings[:3]
        raise OSError(28, "No space left on device")

    with pytest.raises(InputError, match=r"visit\.zip.*No space"):
        empty.save(tmp_path / "visit.zip", filling)
    assert not list(tmp_path.iterdir())


def test_memory_is_bounded(models):
    with pytest.raises(InputError, match="over 50 MB"):
        take(models, "live", CROPPED, max_bytes=50_000_000)


CHALLENGE = {"start_s": 1, "slot_s": 0.033, "code": [6], "first_scored": 0}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda index, _: index.update(version=4, novelty=1), "format 4 is newer"),
        (lambda index, _: index.update(events=[float("nan")]), "damaged at 'events"),
        (lambda index, _: index.pop("rig"), "damaged at 'rig'"),
        (lambda index, _: index["rig"]["nir"].update(width=10**6), "no such rig"),
        (lambda index, _: index["rig"]["rgb"].update(width=33), "is no 33x24 PNG"),
        (lambda index, _: index["check"].update(challenges=[CHALLENGE]), "no such challenge"),
        (lambda _, files: files.popitem(), "missing or damaged"),
        (lambda _, files: files.update({INDEX: b" " * 9_000_000}), "is over 8000000 bytes"),
        (lambda _, files: files.update({INDEX: b"[" * 100_000}), "damaged"),
    ],
)
def test_damage_inside_is_named(saved, models, change, message):
    rewrite(saved, change)
    with pytest.raises(InputError, match=rf"visit\.zip.*{message}"):
        rerun(saved, models)


@pytest.mark.parametrize("kept", [0, 0.5, 0.999])
def test_a_cut_off_file_is_named(saved, kept):
    whole = saved.read_bytes()
    saved.write_bytes(whole[: int(kept * len(whole))])
    with pytest.raises(InputError, match=r"visit\.zip.*cut off"):
        read_notes(saved)


def test_the_command_records_with_a_configs_rig_and_settings(tmp_path):
    config, file = tmp_path / "config.yaml", tmp_path / "visit.zip"
    small = "{width: 320, height: 240, fps: 15}"
    config.write_text(f"door: lab\ncheck: {{modes: [no_flash]}}\ncameras: {{rgb: {small}}}\n")
    command = ["record", str(file), "sim:nobody", "--config", str(config), "--json"]
    refused = CliRunner().invoke(app, [*command, "--mode", "full"])
    assert "does not allow full" in str(refused.exception)
    done = CliRunner().invoke(app, command, catch_exceptions=False)
    assert json.loads(done.stdout)["reason"] == "no_face"
    assert read_notes(file).request.mode == "no_flash"


def test_a_real_door_is_recorded_from_the_first_sight_of_a_face(models):
    assert wait_for_face(SimDoor("live", 1, eye_camera=False, start_s=7), models) < 7.1
    with pytest.raises(InputError, match="no face in 60 s"):
        wait_for_face(SimDoor("nobody", 1, TINY, eye_camera=False), models)
