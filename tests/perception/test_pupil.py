import math

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from agent.cues.eye_motion.movement import BlinkCounter
from agent.perception.eye import spots
from agent.perception.eye.grain import grain
from agent.perception.eye.pupil import find, find_in_still, follow
from agent.perception.eye.sample import Pupil
from agent.perception.eye.tones import tones
from agent.perception.eye.tracker import PupilTracker
from agent.study.readers.pictures import read_image
from benchmarks.eye import pupils_found
from drivers.video import read_video

SHUT = [*range(20, 29), *range(135, 141), *range(207, 211)]  # in three_blinks; model-labelled


def drawn(pupil, glints=(), iris_px=90):
    down, across = np.indices((160, 200))

    def disc(x, y, diameter):
        return np.clip(diameter / 2 - np.hypot(across - x, down - y) + 0.5, 0, 1)

    levels = 190 - 80 * disc(pupil.x, pupil.y, iris_px) - 85 * disc(*pupil)
    for x, y in glints:
        levels += 260 * np.exp(-((across - x) ** 2 + (down - y) ** 2) / 7)
    noise = np.random.default_rng(0).normal(0, 2, levels.shape)
    return (levels + noise).clip(0, 255).astype(np.uint8)


@pytest.mark.thorough
def test_real_pupils_also_of_people_left_out_of_tuning(data):
    for hits in pupils_found(data / "eye").values():
        assert np.mean(hits) >= 0.92


def test_three_real_blinks_are_counted_and_show_no_pupil(data):
    tracker, blinks, pupils = PupilTracker(), BlinkCounter(), []
    for number, frame in enumerate(read_video(data / "eye/video/three_blinks.mp4", "nir")):
        outline = tracker.update(frame)
        blinks.add(frame.at_s, outline is not None)
        pupils += [outline.pupil] if outline else []
        if number in SHUT:
            assert outline is None
            assert find_in_still(frame.pixels) is None  # nor as a still, with no past to go by
    assert blinks.count == 3
    assert len(pupils) > 230
    assert all(50 < pupil.diameter < 90 for pupil in pupils)


def test_a_real_pupil_is_followed_through_gaze_shifts(data):
    tracker = PupilTracker()
    outlines = [tracker.update(f) for f in read_video(data / "eye/video/gaze_shifts.mp4", "nir")]
    pupils = np.array([outline.pupil for outline in outlines if outline])
    assert len(pupils) > 0.97 * len(outlines)
    assert np.ptp(pupils[:, 0]) > 100
    assert 70 < pupils[:, 2].min() < pupils[:, 2].max() < 120


@pytest.mark.parametrize("name", ["live.bmp", "led_pair_1.png", "led_pair_2.png"])
@pytest.mark.parametrize(("zoom", "gamma", "turns"), [(0.3, 1, 0), (2, 0.6, 2), (1, 1.8, 1)])
def test_scale_tone_and_rotation_do_not_matter(data, name, zoom, gamma, turns):
    image = read_image(data / "eye/stills" / name)
    other = cv2.resize(image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    other = np.rot90(255 * (other / 255) ** gamma, turns).astype(np.uint8, order="C")
    assert find(other).pupil.diameter / zoom == pytest.approx(find(image).pupil.diameter, rel=0.06)


@settings(max_examples=40)
@given(st.floats(60, 140), st.floats(55, 105), st.floats(20, 58), st.floats(0, 6.3))
def test_a_drawn_pupil_is_found_with_a_glint_on_its_edge(x, y, diameter, angle):
    glint = x + diameter / 2 * math.cos(angle), y + diameter / 2 * math.sin(angle)
    found = find(drawn(Pupil(x, y, diameter), [glint])).pupil
    assert math.dist(found, (x, y, diameter)) < 1


@pytest.mark.parametrize("apart_px", [5, 9, 20])
def test_two_glints_are_told_apart_even_when_they_run_together(apart_px):
    pupil, places = Pupil(100, 80, 40), [(100 - apart_px / 2, 80), (100 + apart_px / 2, 80)]
    found, glare = spots.glints(drawn(pupil, places), pupil, 90)
    assert np.array(sorted(found))[:, :2] == pytest.approx(np.array(places), abs=0.7)
    assert not glare


def test_one_bright_reflection_does_not_erase_dim_glints():
    image, places = np.full((160, 200), 60, np.uint8), [(92, 80), (106, 82)]
    for place, level in zip([*places, (118, 64)], (120, 120, 255), strict=True):
        cv2.circle(image, place, 2, level, cv2.FILLED)
    found, _ = spots.glints(image, Pupil(100, 80, 30), 90)
    assert np.array(sorted(found))[:2, :2] == pytest.approx(np.array(places), abs=0.7)


def test_the_rim_of_a_wide_pupil_is_no_glint():
    image = np.full((240, 320), 130, np.uint8)
    cv2.circle(image, (160, 120), 30, 10, cv2.FILLED)
    assert spots.glints(image, Pupil(160, 120, 60), 90) == ((), False)


def test_blank_pictures_and_noise_hold_no_pupil():
    noise = np.random.default_rng(0).normal(100, 8, (240, 320)).astype(np.uint8)
    assert [find_in_still(image) for image in (noise, noise * 0, noise * 0 + 255)] == [None] * 3


@settings(max_examples=100)
@given(
    arrays(np.uint8, array_shapes(min_dims=2, max_dims=2, max_side=40)),
    st.builds(Pupil, st.floats(-30, 70), st.floats(-30, 70), st.floats(6, 60)),
)
def test_any_pixels_and_any_guess_give_finite_measurements(image, guess):
    outlines = [outline for outline in (find(image), follow(image, guess)) if outline]
    bright, _ = spots.glints(image, guess, 70)
    numbers = [*bright, *spots.faint(image, guess, bright, 70), tones(image, guess, 70)]
    numbers += [(*outline.pupil, grain(image, outline.pupil).gradient) for outline in outlines]
    assert all(np.isfinite(each).all() for each in numbers)
