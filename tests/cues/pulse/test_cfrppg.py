import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.linalg import circulant

from agent.causes import Cause
from agent.cues.pulse.cfrppg import template
from agent.cues.pulse.features import load_parameters
from agent.cues.pulse.reading import judge
from agent.cues.pulse.zones import PATCH_OF_CELL, ZONES
from agent.perception.face.regions import BACKGROUND
from agent.study.evaluation.baselines import pulse_features
from tests.faces import film, seconds, spectra_of

LOWER = ("left_jaw", "mouth", "right_jaw")


def judged(*pulsing, amount=0.003):
    cells = np.isin(PATCH_OF_CELL, np.concatenate([ZONES[zone] for zone in pulsing]))
    return judge(spectra_of(film(seconds(), skin=amount, cells=cells)), load_parameters())


@settings(max_examples=25)
@given(st.integers(0, 10**6), st.integers(8, 65), st.floats(0.1, 30), st.floats(0, 5))
def test_the_fft_template_solves_equation_6_with_circulant_matrices(seed, bins, ridge, gamma):
    rng = np.random.default_rng(seed)
    face, noise = rng.random((3, bins)), rng.random((4, bins))
    target = np.exp(-(np.array([min(i, bins - i) for i in range(bins)]) ** 2) / 2)
    normal = (
        sum(circulant(s).T @ circulant(s) for s in face)
        + ridge * np.eye(bins)
        + gamma * sum(circulant(n).T @ circulant(n) for n in noise)
    )
    explicit = np.linalg.solve(normal, sum(circulant(s).T @ target for s in face))
    assert template(face, noise, ridge, gamma) == pytest.approx(explicit, abs=1e-9)


@pytest.mark.parametrize(
    "bare",
    [
        ("forehead",),
        ("round_the_eyes",),
        ("left_cheek", "right_cheek"),
        ("left_cheek", "nose"),
        ("right_cheek", "nose", "right_jaw"),
        LOWER,
    ],
    ids=",".join,
)
def test_a_partial_mask_is_stopped_by_cfrppg_and_by_nothing_else(bare):
    reading = judged(*bare, amount=0.006)
    assert reading.finding.cause is Cause.PARTIAL_PULSE
    assert [refusal.rule for refusal in reading.refusals] == ["CFrPPG"]
    assert {zone for zone, response in reading.zones.items() if response > 0.6} == set(bare)


@pytest.mark.parametrize("hidden", [(), ("forehead",), LOWER, ("forehead", *LOWER)], ids=",".join)
def test_a_fringe_a_beard_or_both_are_tolerated(hidden):
    reading = judged(*(zone for zone in ZONES if zone not in hidden))
    assert reading.finding.outcome == "pass"
    assert {zone for zone, response in reading.zones.items() if response < 0.5} == set(hidden)


@pytest.mark.parametrize("hue", [0, 0.4], ids=["skin-coloured", "blue"])
@pytest.mark.parametrize(
    ("hidden", "amount", "disguised"),
    [
        (set(ZONES) - {"forehead", "round_the_eyes"}, 0.006, Cause.PARTIAL_PULSE),
        ({"forehead", *LOWER}, 0.0004, Cause.WEAK_PULSE),
    ],
    ids=["a scarf", "a cap and a beard"],
)
def test_only_a_covering_that_is_no_disguise_is_coached(hidden, amount, disguised, hue):
    patches = np.concatenate([ZONES[zone] for zone in hidden])
    tint = np.zeros((BACKGROUND.stop, 3))
    tint[patches, 2] = hue
    cells = ~np.isin(PATCH_OF_CELL, patches)
    faces = film(seconds(), skin=amount, cells=cells, extra=lambda _: tint)
    [refusal] = judge(spectra_of(faces), load_parameters()).refusals
    assert (refusal.rule, refusal.cause) == ("CFrPPG", Cause.FACE_COVERED if hue else disguised)


def test_noise_has_no_map():
    assert judged(*ZONES, amount=0).zones is None


def test_the_papers_own_feature_is_sharper_for_a_pulse_than_for_noise():
    living, still = (
        pulse_features(spectra_of(film(seconds(), skin=skin)))["CFrPPG, as published"]
        for skin in (0.004, 0)
    )
    assert living.shape == (9,)
    assert living.min() > still.mean()
