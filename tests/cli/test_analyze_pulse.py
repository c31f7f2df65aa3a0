import csv
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from statistics import median

import pytest

from agent.cues.pulse.zones import ZONES


def livegate(*arguments):
    command = [Path(sys.executable).with_name("livegate"), *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def analyzed(*videos):
    done = livegate("analyze", "pulse", "--json", *videos)
    assert (done.returncode, done.stderr) == (0, "")
    return [json.loads(line) for line in done.stdout.splitlines()]


def ffmpeg(*arguments):
    if not shutil.which("ffmpeg"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("ffmpeg is not installed")
    subprocess.run(["ffmpeg", "-v", "error", *map(str, arguments)], check=True)
    return arguments[-1]


def test_clean_clips_pass_soon_at_the_sensors_rate_and_compressed_ones_do_not_fail(data):
    with (data / "face/manifest.csv").open() as file:
        clips = [row for row in csv.DictReader(file) if row["footage"] in ("clean", "poor")]
    answers = analyzed(*(data / "face" / clip["file"] for clip in clips))
    assert "fail" not in {answer["outcome"] for answer in answers}
    clean = [(c, a) for c, a in zip(clips, answers, strict=True) if c["footage"] == "clean"]
    assert [answer["outcome"] for _, answer in clean] == ["pass"] * 4
    assert all(list(answer["cfrppg"]) == list(ZONES) for _, answer in clean)
    assert median(answer["seconds"] for _, answer in clean) <= 6
    sensed = [(answer["bpm"], float(clip["bpm"])) for clip, answer in clean if clip["bpm"]]
    assert [abs(ours - theirs) <= 3 for ours, theirs in sensed] == [True, True]


@pytest.mark.parametrize(
    "filters",
    ["fps=15", "fps=60", "select='gt(random(0),0.2)'", "transpose=1"],
    ids=["15 fps", "60 fps", "uneven", "rotation tag"],
)
@pytest.mark.thorough
def test_frame_rate_and_rotation_do_not_change_the_answer(data, tmp_path, filters):
    source, lossless = data / "face/live_p44.mp4", ["-qp", 0, "-preset", "ultrafast", "-an"]
    video = ffmpeg(
        "-i", source, "-t", 7.5, "-vf", filters, "-vsync", "vfr", *lossless, tmp_path / "a.mp4"
    )
    if filters.startswith("transpose"):
        video = tagged(video, tmp_path / "b.mp4")
    (answer,) = analyzed(video)
    assert answer["outcome"] == "pass"
    assert answer["bpm"] == pytest.approx(76, abs=3)


def tagged(video, path):
    """With the track's matrix set to turn it back, as a phone does."""
    content = bytearray(video.read_bytes())
    matrix = content.rindex(b"tkhd") + 44
    turn = (0, -65536, 0, 65536, 0, 0, 0, 0, 1 << 30)
    content[matrix : matrix + 36] = b"".join(n.to_bytes(4, "big", signed=True) for n in turn)
    path.write_bytes(content)
    return path


def test_each_bad_file_gets_one_line_and_the_good_ones_are_still_read(tmp_path):
    pattern = ["-f", "lavfi", "-i", "testsrc=duration=6:size=160x120:rate=15"]
    whole = ffmpeg(*pattern, "-movflags", "+faststart", tmp_path / "whole.mp4").read_bytes()
    bad = {"empty.mp4": b"", "text.mp4": b"hello", "cut.mp4": whole[: len(whole) * 2 // 3]}
    for name, content in bad.items():
        (tmp_path / name).write_bytes(content)
    names = [*bad, "missing.mp4"]
    done = livegate("analyze", "pulse", "--json", *(tmp_path / n for n in [*names, "whole.mp4"]))
    assert done.returncode == 2
    assert all(name in line for name, line in zip(names, done.stderr.splitlines(), strict=True))
    assert json.loads(done.stdout)["reason"] == "no_face"


@pytest.mark.thorough
def test_a_video_without_colour_says_so_and_a_trimmed_one_gives_the_clean_ones_rate(data):
    grey, *others = analyzed(*(data / f"files/{name}.mp4" for name in ("grey", "base", "trimmed")))
    assert (grey["outcome"], "no colour" in grey["detail"]) == ("unknown", True)
    assert [answer["bpm"] for answer in others] == pytest.approx([104, 104], abs=2)
    done = livegate("analyze", "pulse", "--json", "--fps", 30, data / "files/raw.h264")
    assert json.loads(done.stdout)["bpm"] == pytest.approx(104, abs=2)
