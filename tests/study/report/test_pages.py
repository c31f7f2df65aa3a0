import base64
import re
from dataclasses import replace

import cv2
import numpy as np
import pytest
from typer.testing import CliRunner

from agent.causes import Cause
from agent.cli.main import app
from agent.events import Finding, Verdict
from agent.perception.eye.sample import Pupil, Spot
from agent.study.report.charts import panels, picture
from agent.study.report.check import write_check_report
from agent.study.report.eye import EyeLog
from agent.study.report.reflex import pupillograms
from agent.study.simulated import check_scene
from agent.web.page import Section, Table, prepare, write_page
from drivers.errors import InputError
from tests.browser import browser_page
from tests.cues.visits import shrinking
from tests.perception.test_pupil import drawn as drawn_eye

HOSTILE = '"><script>alert(1)</script> {{ 7 * 7 }} $\\frac{$'


def charts(page):
    found = re.findall(r'img src="data:image/svg\+xml;base64,([^"]+)"', page)
    return [base64.b64decode(svg).decode() for svg in found]


def test_other_peoples_text_stays_text(tmp_path):
    (panel,) = panels()
    panel.set_title(HOSTILE)
    blocks = [HOSTILE, Table([HOSTILE], [[HOSTILE], [None], [0.123456]]), picture(panel, HOSTILE)]
    write_page(tmp_path / "a.html", HOSTILE, [Section(HOSTILE, blocks, HOSTILE)], HOSTILE)
    page = (tmp_path / "a.html").read_text()
    assert "<script" not in page + charts(page)[0]
    assert page.count("&lt;script&gt;alert(1)&lt;/script&gt; {{ 7 * 7 }}") == 13
    assert ">0.123</td>" in page


@pytest.mark.parametrize("name", ["clip.mp4", "missing/a.html"])
def test_a_bad_place_for_a_page_is_refused(tmp_path, name):
    with pytest.raises(InputError, match=name):
        prepare(tmp_path / name)


@pytest.fixture(scope="module")
def checked(models):
    return check_scene("live", 14, models)


def test_a_checks_page_shows_every_cue_and_fetches_nothing(checked, tmp_path):
    verdict, evidence = checked
    write_check_report(tmp_path / "a.html", "sim:live", verdict, evidence)
    page = (tmp_path / "a.html").read_text()
    assert all(f">{cue}</td>" in page for cue in verdict.cues)
    assert "Simulated" in page
    assert not re.search(r'(src|srcset|href)="(?!data:)', page)
    drawn = "".join(charts(page))
    assert "beats a minute" in drawn
    assert ("Where the pulse is" in page, len(re.findall(r'<text x="\d+" y="\d+">', drawn))) == (
        True,
        8,
    )
    assert f"read right: {verdict.cues['glint'].score}" in drawn
    assert re.search(r"latency 0\.[23]\d s", drawn)
    assert f">{verdict.cues['reflex'].body['constriction']:.1%}</td>" in page
    assert "grey level" in drawn

    write_check_report(tmp_path / "a.html", "a.zip", verdict, replace(evidence, eyes=[], faces=[]))
    page = (tmp_path / "a.html").read_text()
    assert ">glint</td>" in page
    assert "read right" not in "".join(charts(page))


def test_a_check_without_a_challenge_still_gets_a_page(tmp_path):
    verdict = Verdict("0", "full", "inconclusive", "no_face", 10.0)
    write_check_report(tmp_path / "a.html", "visit.zip", verdict, None)
    assert "Undecided: no face was in view." in (tmp_path / "a.html").read_text()


def test_an_eye_video_shows_one_frame_and_the_pupil_over_time():
    log, pixels = EyeLog("eye.mp4"), np.full((60, 80), 128, np.uint8)
    log.add(0.0, pixels, None, ())
    assert log.section().blocks[0] == "No pupil was found."
    log.add(0.1, pixels, Pupil(40, 30, 20), [Spot(42, 31, 90)])
    said, example, chart = log.section().blocks
    assert said == "A pupil was found in 1 of 2 frames. Blinks: 0."
    jpeg = np.frombuffer(base64.b64decode(example.data_uri.split(",")[1]), np.uint8)
    blue, green, _ = cv2.imdecode(jpeg, cv2.IMREAD_COLOR)[152, 152].astype(int)
    assert green > blue + 30
    assert "pupil over time" in chart.caption


def test_a_trace_with_nothing_to_fit_still_gets_its_chart():
    times_s, sizes = np.array([0.0, 0.1]), np.array([np.nan, 4.0])
    chart = pupillograms({"": (times_s, sizes)}, "px")
    (svg,) = charts(f'img src="{chart.data_uri}"')
    assert "pupil, px" in svg
    assert "fit, latency" not in svg


def blinking_eye():
    log, pixels = EyeLog("a_long_name_" * 9 + ".mp4"), np.full((60, 80), 128, np.uint8)
    for number in range(60):
        log.add(number / 30, pixels, None if 20 <= number < 25 else Pupil(40, 30, 20), ())
    return log.section()


def test_blinks_are_counted_and_marked():
    said, _, chart = blinking_eye().blocks
    assert said.endswith("Blinks: 1.")
    assert "blink" in charts(f'img src="{chart.data_uri}"')[0]


def test_only_a_column_of_outcomes_is_coloured(tmp_path):
    table = Table(("label", "result"), [("live", "not_live")])
    write_page(tmp_path / "a.html", "", [Section("", [table])])
    assert re.findall(r'badge \w+">(\w+)', (tmp_path / "a.html").read_text()) == ["not_live"]


SIDEWAYS = """[...document.querySelectorAll('body *')]
    .filter(element => element.getBoundingClientRect().right > innerWidth).length"""
CHART_SCALES = """[...document.querySelectorAll('source + img')]
    .map(image => image.clientWidth / image.naturalWidth)"""


def assert_fits(page, path):
    for width in (1280, 1030, 800, 390):
        page.set_viewport_size({"width": width, "height": 800})
        page.goto(path.as_uri())
        assert page.evaluate(SIDEWAYS) == 0
        assert min(page.evaluate(CHART_SCALES)) > 0.75  # labels of 10 px or more


def summary(page):
    return page.inner_text(".summary", timeout=2000)


def chart_of(page, number):
    """Opens that chart by itself, so that its parts can be measured."""
    page.goto(page.locator("img").nth(number).get_attribute("src"))
    return page.locator("svg")


def test_the_reflex_report_counts_only_flashes_draws_their_length_and_fits_a_tablet(tmp_path):
    rows = ["trace,stimulus_onset_s,stimulus_duration_s,t_s,diameter,unit"]
    for t in np.arange(0, 6, 0.02):
        size = 0.5 * shrinking(t - 1) + 0.05 * max(t - 2.5, 0)
        rows += [f"lit,1,2,{t},{size},pupil_iris_ratio", f"dark,,,{t},5,mm"]
        rows += [f"glass,1,,{t},{4.9 + 0.1 * shrinking(t - 1)},mm"]
    (tmp_path / "a.csv").write_text("\n".join(rows))
    report = tmp_path / "a.html"
    CliRunner().invoke(app, ["analyze", "reflex", str(tmp_path / "a.csv"), "--report", str(report)])
    with browser_page() as page:
        assert_fits(page, report)
        said = summary(page)
        assert "reflex: 1 of 2." in said
        assert ("No reflex was found in glass." in said, "judged: 1 (dark)" in said) == (True, True)
        assert "latency_s" not in page.inner_text("body")
        page.set_viewport_size({"width": 1280, "height": 800})
        flash, axes = (chart_of(page, 0).locator("rect").first, page.locator("path").nth(1))
        share = flash.bounding_box()["width"] / axes.bounding_box()["width"]
        assert share == pytest.approx(2 / 4, abs=0.02)
        page.goto(report.as_uri())
        assert "no reflex, constriction 0.5%" in chart_of(page, 1).text_content()
        heights = page.locator("path").evaluate_all("all => all.map(one => one.getBBox().height)")
        assert heights[0] < 0.03 * heights[1]  # the samples, and the axes


def test_the_eye_report_opens_with_what_was_found(tmp_path):
    files = {"eye.png": drawn_eye(Pupil(90, 70, 36), [(95, 75)]), "wall.png": np.zeros((99, 99))}
    for name, pixels in files.items():
        cv2.imwrite(str(tmp_path / name), pixels.astype(np.uint8))
    paths = [str(tmp_path / name) for name in (*files, "absent.png")]
    CliRunner().invoke(app, ["analyze", "eye", *paths, "--report", str(tmp_path / "a.html")])
    with browser_page(390) as page:
        page.goto((tmp_path / "a.html").as_uri())
        said = summary(page)
    assert re.match(r"A pupil was found in 1 of 2 .*No pupil .*wall.*be read: .*absent", said, re.S)


@pytest.mark.thorough
def test_the_pages_of_analyze_pulse_and_evaluate_fit_too(data, tmp_path):
    scenes = ["--scene", "live", "--scene", "mask", "--seeds", "1", "--cue", "pulse"]
    commands = {
        "pulse.html": ["analyze", "pulse", str(data / "files/base.mp4")],
        "evaluation.html": ["evaluate", *scenes, "--cache", str(tmp_path / "cache")],
    }
    with browser_page() as page:
        for name, command in commands.items():
            CliRunner().invoke(app, [*command, "--report", str(tmp_path / name)])
            assert_fits(page, tmp_path / name)
        page.goto((tmp_path / "pulse.html").as_uri())
        assert re.match(r"Clips with a pulse: 1 of 1\.\s+Found in .* \(10\d bpm", summary(page))


def test_each_report_fits_a_phone_and_a_desktop_and_a_refusal_opens_with_why(checked, tmp_path):
    verdict, evidence = checked
    newer = Finding("fail", Cause.FLAT, "a cue that no report knows", 0.1, 0.5, {"depth_mm": 3.0})
    cues, roles = {**verdict.cues, "newer": newer}, {**verdict.roles, "newer": "required"}
    refused = replace(verdict, result="not_live", reason="failed", cues=cues, roles=roles)
    refused = replace(refused, cause=Cause.FLAT)
    write_check_report(tmp_path / "check.html", "sim:live", refused, evidence)
    write_page(tmp_path / "eye.html", "Eyes", [blinking_eye()])

    with browser_page() as page:
        for name in ("eye", "check"):
            assert_fits(page, tmp_path / f"{name}.html")
        verdict_line, evidence_line, next_step = page.locator(".summary p").all_inner_texts()
        assert verdict_line == "Refused: the face is flat, like a photo or a screen."
        assert evidence_line == "Decided by newer: a cue that no report knows."
        assert next_step.startswith("Next: Treat it as an attempt")
        assert page.locator("tr.marked td:first-child").all_inner_texts() == ["newer"]
        assert page.locator("h2").nth(1).inner_text() == "newer, which decided fail"
