from dataclasses import replace

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter1d

from agent.causes import Cause
from agent.cues.pulse.buffer import PulseBuffer
from agent.cues.pulse.changes import UNLIT, OurLight
from agent.cues.pulse.features import load_parameters
from agent.cues.pulse.reading import judge
from agent.cues.pulse.zones import PATCH_OF_CELL, ZONES
from agent.perception.face.regions import BACKGROUND, CELLS
from agent.perception.face.sample import NoFace
from agent.study.pulse_clip import answer, sighting_of
from tests.cues.visits import challenge_for
from tests.faces import face, film, seconds, spectra_of


def judged(samples):
    return answer(sighting_of(samples), load_parameters())


def passes(samples, challenged_s, light=lambda _: UNLIT):
    """At any look after the shortest challenge."""
    buffer, findings = PulseBuffer(), {}
    for sample in samples:
        buffer.add(sample, light(sample))
        if sample.at_s > challenged_s + 1.4 and buffer.spectra not in findings:
            findings[buffer.spectra] = judge(
                buffer.spectra, load_parameters(), challenged_s
            ).finding
    return any(finding.outcome == "pass" for finding in findings.values())


@pytest.mark.parametrize("bpm", [45, 52.5, 61.4, 88.6, 121.5, 150, 180])
@pytest.mark.parametrize("fps", [15, 60])
def test_any_rate_is_found_at_uneven_frame_times(bpm, fps):
    times_s = np.cumsum(np.random.default_rng(1).uniform(0.6, 1.4, 7 * fps) / fps)
    found = judged(film(times_s, bpm=bpm))
    assert found.finding.outcome == "pass"
    assert found.bpm == pytest.approx(bpm, abs=1.5)


@pytest.mark.parametrize("room", [0.0008, 0.002, 0.004])
def test_a_lamp_that_lights_the_room_too_is_no_pulse(room):
    assert judged(film(seconds(), room=room, eyes=0.002)).finding.cause.suspicious


@pytest.mark.parametrize("sway", [0, 0.4])
def test_a_room_lamp_is_the_cause_although_it_is_regressed_out_or_the_head_moves(sway):
    def lamp(at_s):
        return 0.004 * np.sin(9 * at_s) * np.array([0, 1, 0])

    lit = film(seconds(), bpm=20, skin=0, sway=sway, noise=0.003, extra=lamp)
    assert judge(spectra_of(lit), load_parameters()).finding.cause is Cause.PULSING_LAMP


def test_a_lamp_on_the_face_alone_shows_in_the_eyes():
    finding = judged(film(seconds(), skin=0.004, eyes=0.004)).finding
    assert (finding.outcome, finding.cause) == ("unknown", Cause.PULSING_LAMP)
    assert "eyes" in finding.detail


def test_with_no_background_the_eyes_must_rule_out_a_lamp():
    assert judged(film(seconds(), clear=False, eyes=0.002)).finding.cause is Cause.PULSING_LAMP
    assert judged(film(seconds(), clear=False, skin=0.004)).finding.outcome == "pass"


@pytest.mark.parametrize("sway", [0.013, 0.05])
def test_colour_that_follows_a_rocking_head_is_no_pulse(sway):
    assert judged(film(seconds(), sway=sway)).finding.outcome != "pass"


def test_the_nod_of_a_heartbeat_does_not_explain_a_pulse_away():
    assert judged(film(seconds(), sway=0.002)).finding.outcome == "pass"


def test_rising_on_tiptoe_is_no_rocking():
    def risen(sample):
        rise_px = 60 * np.tanh((sample.at_s - 3) / 0.2)
        return replace(sample, pose=sample.pose + rise_px * np.eye(len(sample.pose), dtype="f4")[1])

    spectra = spectra_of(map(risen, film(seconds(6), bpm=46)))
    assert judge(spectra, load_parameters()).finding.outcome == "pass"


@pytest.mark.parametrize("seed", range(6))
def test_a_pulse_from_before_the_challenge_does_not_count(seed):
    swapped = film(seconds(16), skin=lambda at_s: 0.002 * (at_s < 5.8), noise=0.003, seed=seed)
    assert not passes(swapped, 6.0)
    assert passes(film(seconds(10), noise=0.003, seed=seed), 6.0)


def test_two_slow_swells_are_not_yet_a_pulse():
    assert judged(film(seconds(4), bpm=45)).finding.cause is Cause.WEAK_PULSE
    assert judged(film(seconds(4), bpm=90)).finding.outcome == "pass"


def test_the_flash_is_no_pulse_and_hides_none():
    def flash(at_s):
        return np.array([0.05, 0.1, 0.08]) * (2.0 < at_s < 2.6)

    def light(sample):
        return OurLight(visible=2.0 < sample.at_s < 2.6)

    assert passes(film(seconds(5), extra=flash), 1.5, light)
    assert not passes(film(seconds(), skin=0, extra=flash), 1.5, light)


def test_our_infrared_leaking_into_the_colour_camera_is_no_pulse_and_hides_none():
    steps = challenge_for(mode="no_flash").schedule()

    def lit(at_s):
        return np.mean(
            [bool(steps[int(max(t, 0) / 0.033)].lit) for t in at_s - np.linspace(0, 0.02, 9)]
        )

    def leak(at_s):
        return lit(at_s) * np.array([0.012, 0.004, 0.01])

    def light(sample):
        return OurLight(infrared=(lit(sample.at_s),) * 3)

    assert passes(film(seconds(6), extra=leak), 0, light)
    assert not passes(film(seconds(9), skin=0, extra=leak), 0, light)


def test_jolts_and_a_step_of_exposure_cost_only_their_own_frames():
    def trouble(at_s):
        return 0.06 * (at_s > 3) + np.array([0.03, -0.02, 0.01]) * (round(at_s * 30) in (40, 130))

    found = judged(film(seconds(6), extra=trouble))
    assert (found.finding.outcome, found.bpm) == ("pass", pytest.approx(72, abs=3))


@pytest.mark.parametrize(("fps", "outcome"), [(12, "pass"), (11, "unknown"), (4, "unknown")])
def test_twelve_frames_a_second_are_judged_and_fewer_are_named(fps, outcome):
    finding = judged(film(seconds(10, fps))).finding
    assert finding.outcome == outcome
    assert ("frames a second" in finding.detail) == (outcome == "unknown")


@pytest.mark.parametrize(("tint", "cause"), [((1, 1, 1), "no colour"), ((1.2, 1, 0.7), "")])
def test_a_grey_or_tinted_picture_is_never_a_fail(tint, cause):
    def grey(sample):
        colours, cells = (
            part[..., 1:2] * np.float32(tint) for part in (sample.colours, sample.cells)
        )
        return replace(sample, colours=colours, cells=cells)

    finding = judged([grey(sample) for sample in film(seconds(), skin=0, noise=3e-4)]).finding
    assert finding.outcome == "unknown"
    assert cause in finding.detail


def test_no_pulse_is_a_fail_only_in_a_clean_picture():
    clean, noisy = (judged(film(seconds(), skin=0, noise=n)).finding for n in (0.0005, 0.012))
    assert (clean.outcome, clean.cause) == ("fail", Cause.NO_PULSE)
    assert (noisy.outcome, noisy.cause) == ("unknown", Cause.WEAK_PULSE)


def test_a_pulse_too_small_in_area_for_the_whole_face_is_found_in_its_zone():
    cheek = np.isin(PATCH_OF_CELL, ZONES["left_cheek"]).reshape(-1, CELLS)
    finding = judged(film(seconds(), skin=0.005, cells=cheek, noise=0.002)).finding
    assert (finding.cause, "left_cheek" in finding.detail) == (Cause.PARTIAL_PULSE, True)


def test_footage_smoothed_by_compression_is_never_a_fail():
    noise = np.random.default_rng(0).normal(0, 0.0005, (300, BACKGROUND.stop, 3))
    smoothed = gaussian_filter1d(noise, 2, axis=0)
    held = film(seconds(10, 5), skin=0, noise=0.0002)
    frames = [face(t, change=np.log(held[int(t * 5)].colours / face(0).colours)) for t in seconds()]
    assert judged(frames).finding.outcome == "unknown"
    smooth = [face(t, change=drift) for t, drift in zip(seconds(), smoothed, strict=True)]
    assert judged(smooth).finding.cause is Cause.COMPRESSED


def test_a_restless_head_is_told_so():
    finding = judged(film(seconds(), bpm=20, sway=0.4, noise=0.012)).finding
    assert (finding.outcome, finding.reason) == ("unknown", "motion")


def test_walking_up_does_not_spoil_the_pulse_that_follows():
    rng = np.random.default_rng(0)
    shape = BACKGROUND.stop, 3
    changes = {t: rng.normal(0, 0.003) + rng.normal(0, 0.001, shape) for t in seconds(2)}
    walk = [face(t, pose=[0, 0, t - 2, 0, 0, 0], change=change) for t, change in changes.items()]
    assert judged(walk + film(2 + seconds(5))).finding.outcome == "pass"


@pytest.mark.parametrize("reason", ["no_face", "multiple_faces"])
def test_without_one_face_the_reason_says_so(reason):
    finding = judged([NoFace(at_s, reason) for at_s in seconds(3)]).finding
    assert (finding.outcome, finding.reason) == ("unknown", reason)
