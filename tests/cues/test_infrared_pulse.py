import itertools
from dataclasses import replace

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter1d

from agent.causes import Cause
from agent.challenge.light_log import LightLog
from agent.config.check import CheckSettings
from agent.cues.catalogue import CUES
from agent.cues.evidence import Evidence
from agent.cues.infrared_pulse.buffer import SkinBuffer
from agent.cues.infrared_pulse.cue import LIMITS, infrared_pulse, series_of
from agent.cues.infrared_pulse.matched_filter import MatchedFilter
from agent.cues.pulse.buffer import PulseBuffer
from agent.cues.pulse.cue import colour_pulse
from agent.cues.pulse.waveform import Waveform
from agent.perception.eye.sample import EyeSample, SkinLight
from agent.perception.eye.skin import BLACK, CLOTHES, HAIR, ZONES
from agent.perception.face.regions import CELLS, FOREHEAD, SKIN
from agent.study.evaluation.null_trials import Infrared
from agent.study.simulated import check_scene
from drivers.door import Edge
from drivers.rig import Rig
from drivers.sim.conditions import Conditions
from drivers.sim.sensor import STOCK_CURVE
from tests.cues.visits import answer, challenge_for
from tests.faces import film, seconds

PATCHES = CLOTHES.start + 6
CHALLENGE = challenge_for(mode="no_flash")
END_S = 6.0


def stock(light):
    """As the Pi's own tone curve would have it read. A sensor's noise smooths its steps."""
    curve = gaussian_filter1d(np.array(STOCK_CURVE, float), 1.5)
    return (np.interp(255 * light ** (1 / 2.2), range(256), curve) / 255) ** 2.2


def seen(
    blood=0.0,
    where=slice(0, HAIR.start),
    lamp=0.0,
    lamp_hz=None,
    lamp_on=slice(None),
    daylight=0.01,
    lean=0.0,
    nod=0.0,
    ripple=0.0,
    hair=True,
    clothes=True,
    flap=0.0,
    flutter=0.0,
    bias=0.0,
    curve=lambda light: light,
    jolt_s=None,
    bpm=72,
    delay_s=0.0,
    challenge=CHALLENGE,
    seed=0,
    black=0.0,
    flicker=0.0,
    setting="always",
    cells=True,
    masked_s=END_S,
):
    """The colour camera sees a pulse. These are the eye camera's, as shares of our LEDs' light."""
    rng, log, buffer = np.random.default_rng(seed), LightLog(Rig()), PulseBuffer()
    for step in challenge.schedule():
        log.add(Edge(step.at_s, step.at_s + 1e-4, step.lit, step.at_s))
    faces = film(seconds(END_S), bpm=bpm, seed=seed, cells=cells)
    for sample in faces:
        buffer.add(sample)
    pairs, slopes = rng.normal(0, 0.05, (6, PATCHES)), rng.normal(0.3, 1, PATCHES)
    starts_s = np.arange(0.003, END_S, 1 / 60)
    sway, distance = gaussian_filter1d(rng.normal(size=(2, len(starts_s))), 6) * 0.01
    buffered = SkinBuffer(Rig())
    for start_s, shift, nearness in zip(starts_s, sway, distance, strict=True):
        beat, slot = np.sin(2 * np.pi * bpm / 60 * (start_s - delay_s)), int(start_s / 0.033)
        shift, nearness = shift + nod * beat, nearness + lean * beat
        own = pairs[challenge.code[slot]] + slopes * shift + 1.8 * nearness + ripple * rng.normal()
        own[where] += blood * beat * (start_s < masked_s)
        own[CLOTHES] += flap * beat + flutter * rng.normal()
        own[: HAIR.start] += bias * (nod + lean) * beat
        if jolt_s and 0 < start_s - jolt_s < 0.3:
            own += rng.normal(0, 0.03, PATCHES)
        glow = np.sin(2 * np.pi * lamp_hz * start_s) if lamp_hz else beat
        ambient = np.full(PATCHES, daylight * (1 + 0.03 * np.sin(start_s)))
        ambient[where] *= 1 + blood * beat
        ambient[lamp_on] += abs(lamp) + lamp * glow
        levels = 0.3 * (
            np.exp(own + rng.normal(0, 5e-4, PATCHES)) * (slot not in challenge.dark) + ambient
        )
        levels += flicker * np.sin(2 * np.pi * 100.03 * start_s) + flicker
        levels[BLACK] = 0.002 + rng.normal(0, 1e-5, BLACK.stop - BLACK.start)
        levels += rng.normal(0, black)
        levels[HAIR] *= hair
        levels = curve(levels if clothes else levels[: CLOTHES.start])
        pose = np.array([nearness, nearness, 0, 0, shift, *[0] * 7]) + rng.normal(0, 5e-5, 12)
        buffered.add(start_s, start_s + 0.004, SkinLight(0.0, levels, pose), log)
    settings, eyes = CheckSettings(infrared_pulse=setting), [EyeSample(END_S, END_S)]
    return Evidence(Rig(), settings, challenge, log, faces, eyes, buffer, buffered)


def matched(evidence):
    found = colour_pulse(evidence).found
    wave = Waveform(found.spectra, found.peak.hz)
    return MatchedFilter(series_of(evidence)).fit(wave, found.peak.hz).face


@pytest.mark.parametrize(
    "light",
    [
        {},
        {"daylight": 0.6},
        {"ripple": 0.005},
        {"ripple": 0.005, "hair": False},
        {"jolt_s": 3},
        {"black": 0.3 / 1023},
        {"flicker": 1 / 1023},
        {"curve": stock},
        {"lamp": 0.001, "lamp_hz": 2, "daylight": 0.2},
    ],
    ids=lambda light: ",".join(light),
)
def test_a_pulse_is_measured_under_changing_leds_sway_and_other_light(light):
    evidence = seen(blood=0.001, **light)
    assert answer(infrared_pulse(evidence)) == ("pass", "ok")
    assert matched(evidence).amplitude == pytest.approx(0.001 / np.sqrt(2), rel=0.3)


@pytest.mark.parametrize("ripple", [0.002, 0.01])
def test_the_noise_that_is_reported_is_what_chance_gives(ripple):
    fits = (
        matched(seen(seed=seed, ripple=ripple, hair=False, clothes=False)) for seed in range(20)
    )
    sigmas = np.array([found.sigmas for found in fits])
    assert np.sqrt(np.mean(sigmas**2)) == pytest.approx(1, abs=0.35)
    assert sigmas.max() < LIMITS.min_sigmas


def test_a_slow_lamp_finds_no_more_in_drifting_light_than_chance_gives():
    steady, sigmas = series_of(seen()), []
    on_skin = np.arange(PATCHES) < HAIR.start
    for seed in range(60):
        steps = np.random.default_rng(seed).normal(0, 4e-4, len(steady.times_s))
        drift = np.outer(gaussian_filter1d(steps.cumsum(), 10), on_skin)
        drifting = MatchedFilter(replace(steady, lit=steady.lit * (1 + drift)))
        for wave in (np.sin, np.cos):
            found = drifting.fit(lambda s, wave=wave: np.sqrt(2) * wave(1.5 * np.pi * s), 0.75)
            sigmas.append(found.face.sigmas)
    assert np.sqrt(np.mean(np.square(sigmas))) < 1.1


@pytest.mark.parametrize(
    "trick",
    [
        {},
        {"nod": 0.003},
        {"lean": 0.001},
        {"nod": 0.01, "bias": 0.07},
        {"lean": 0.003, "bias": 0.3},
        {"flap": -0.002, "ripple": 0.005, "hair": False},
        {"lamp": 0.002},
        {"lamp": 0.02, "bpm": 150},
        {"blood": -0.001},
        {"blood": 0.001, "delay_s": 0.21},
    ],
    ids=str,
)
def test_only_blood_in_step_with_the_colour_passes(trick):
    assert infrared_pulse(seen(**trick)).outcome == "unknown"


@pytest.mark.parametrize("daylight", [0.003, 0.03, 0.3])
@pytest.mark.parametrize("lamp", [0.0005, 0.002, 0.01])
@pytest.mark.parametrize(
    "curve",
    [stock, lambda light: light**1.5, lambda light: (light - 0.002).clip(0)],
    ids=["stock", "steep", "clipped"],
)
def test_no_tone_curve_lets_an_infrared_lamp_pass_for_a_pulse(curve, lamp, daylight):
    assert infrared_pulse(seen(lamp=lamp, daylight=daylight, curve=curve)).outcome == "unknown"


@pytest.mark.parametrize("lamp", [0.001, 0.002, 0.004])
def test_daylight_does_not_excuse_what_subtraction_leaves_of_a_fast_lamp(lamp):
    evidence = seen(lamp=lamp, bpm=170, daylight=1.0, hair=False, clothes=False)
    assert infrared_pulse(evidence).outcome == "unknown"


@pytest.mark.parametrize("lamp", [-0.003, -0.01, -0.03])
@pytest.mark.parametrize("where", [HAIR, CLOTHES, slice(HAIR.start, None)], ids=str)
def test_a_lamp_on_the_hair_or_the_clothes_is_not_regressed_into_the_skin(where, lamp):
    evidence = seen(lamp=lamp, lamp_on=where, ripple=0.005, clothes=where != HAIR, bpm=110)
    assert infrared_pulse(evidence).outcome == "unknown"


@pytest.mark.parametrize(("where", "lamp"), [(HAIR, -0.015), (slice(0, HAIR.stop), 0.005)], ids=str)
def test_what_the_dark_frames_miss_of_a_fast_lamp_is_taken_off_in_full(where, lamp):
    light = {"lamp": lamp, "lamp_on": where, "ripple": 0.003, "clothes": False, "bpm": 160}
    assert abs(np.mean([matched(seen(seed=seed, **light)).sigmas for seed in range(4)])) < 1


@pytest.mark.parametrize("seed", range(4))
def test_a_pulse_from_before_the_challenge_does_not_count(seed):
    """The colour camera's goes on, as it would under a lamp that keeps step with the wearer."""

    def challenged_late(**scene):
        evidence = seen(blood=0.002, seed=seed, **scene)
        return replace(evidence, challenge=replace(CHALLENGE, start_s=4.0))

    swapped = challenged_late(masked_s=3.9)
    assert matched(swapped).sigmas > LIMITS.min_sigmas
    finding = infrared_pulse(swapped)
    assert (finding.outcome, finding.limit) == ("unknown", LIMITS.challenge_sigmas)
    assert infrared_pulse(challenged_late()).outcome == "pass"


def test_a_fast_heart_passes_in_daylight():
    assert infrared_pulse(seen(blood=0.001, lamp=0.0003, bpm=150, daylight=0.3)).outcome == "pass"


def test_an_infrared_lamp_at_one_rate_makes_no_pulse_at_another():
    matcher, trial = MatchedFilter(series_of(seen(lamp=0.02, bpm=110))), Infrared()
    for hz, sign in itertools.product(np.arange(0.75, 3, 0.1), (1, -1)):
        trial.look(matcher, lambda t, w=2 * np.pi * hz * sign: 1.41 * np.sin(w * t), hz, 0)
    assert not trial.passed()


@pytest.mark.parametrize(
    ("scene", "cause"),
    [
        ({}, Cause.PULSING_LAMP),
        ({"blood": 0.002, "daylight": 0.03, "lamp": 0.015, "clothes": False}, Cause.PULSING_LAMP),
        ({"blood": 0.002, "daylight": 0.03, "lamp": -0.015, "clothes": False}, Cause.PULSING_LAMP),
        ({"blood": 0.0005, "ripple": 0.03, "flutter": 0.02, "hair": False}, Cause.LED_RIPPLE),
        (
            {"blood": 0.0005, "ripple": 0.03, "flutter": 0.02, "hair": False, "daylight": 0.5},
            Cause.DAYLIGHT,
        ),
        ({"blood": 0.001, "curve": lambda light: (light - 0.01).clip(0)}, Cause.NONLINEAR_CAMERA),
        *(({"blood": 0.003, "where": zone}, Cause.PARTIAL_PULSE) for zone in ZONES),
        ({"blood": 0.0015, "where": ZONES[0], "ripple": 0.003}, Cause.LED_RIPPLE),
    ],
)
def test_a_refusal_names_its_cause_and_condemns_nobody(scene, cause):
    finding = infrared_pulse(seen(**scene))
    assert (finding.outcome, finding.cause) == ("unknown", cause)


@pytest.mark.parametrize("ripple", [0, 0.005])
def test_a_jittering_head_is_not_taken_for_rippling_leds(ripple):
    series = series_of(seen(ripple=ripple))
    jitter = np.random.default_rng(0).normal(0, 0.02, (len(series.times_s), 1))
    lit = series.lit * np.exp(0.3 * jitter * (np.arange(PATCHES) < BLACK.start))
    lit[:, CLOTHES] *= np.exp(0.5 * jitter)
    moved = replace(series, lit=lit, poses=series.poses + jitter * np.eye(12)[4])
    assert MatchedFilter(moved).ripple == pytest.approx(ripple, abs=0.001)


def test_a_cap_or_a_fringe_over_the_forehead_is_tolerated():
    assert infrared_pulse(seen(blood=0.001, where=slice(0, ZONES[2].start))).outcome == "pass"


def test_a_forehead_that_the_colour_camera_finds_covered_does_not_dilute_the_pulse():
    bare = np.ones((SKIN.stop, CELLS))
    bare[FOREHEAD] = 0
    evidence = seen(blood=0.001, where=slice(0, ZONES[2].start), cells=bare)
    assert matched(evidence).amplitude == pytest.approx(0.001 / np.sqrt(2), rel=0.12)


def test_relaxed_passes_a_fainter_pulse_and_always_says_that_it_would():
    faint = next(
        blood
        for blood in np.arange(1e-4, 1e-3, 2e-5)
        if matched(seen(blood=blood)).sigmas > LIMITS.relaxed_sigmas
    )
    strict, relaxed = (infrared_pulse(seen(faint, setting=one)) for one in ("always", "relaxed"))
    assert (strict.outcome, strict.passes_relaxed, relaxed.outcome) == ("unknown", True, "pass")


@pytest.mark.parametrize("lost", [lambda row: row.at_s > END_S - 1, lambda row: not row.leds])
def test_without_skin_up_to_the_verdict_or_without_its_dark_frames_it_cannot_pass(lost):
    evidence = seen(blood=0.001)
    evidence.skin.rows = [row for row in evidence.skin.rows if not lost(row)]
    assert "did not keep the skin in sight" in infrared_pulse(evidence).detail


@pytest.mark.parametrize(
    ("setting", "role"), [("always", "required"), ("relaxed", "required"), ("never", None)]
)
@pytest.mark.parametrize("mode", ["full", "no_flash"])
def test_only_never_turns_it_off(setting, role, mode):
    (cue,) = (cue for cue in CUES if cue.name == "infrared_pulse")
    assert cue.role_in(mode, CheckSettings(infrared_pulse=setting)) == role
    assert cue.role_in(mode, CheckSettings()) == "required"


def test_daylight_on_clothes_that_our_leds_hardly_light_does_not_hide_the_pulse(models):
    verdict, _ = check_scene("live", 42000067, models, conditions=Conditions(rough=True))
    assert verdict.cues["infrared_pulse"].outcome == "pass"
