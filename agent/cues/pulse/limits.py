"""The fixed limits of the `pulse` cue. No training moves them.

Amplitudes are of a sine in the green channel, as a share of its grey level.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class PulseLimits:
    # What is needed before a window is judged
    min_window_s: float = 2.5  # two beats of a slow heart
    min_fps: float = 11.5  # 12, less what uneven frame times take; slower, harmonics alias
    usable_levels: tuple[float, float] = (8.0, 250.0)  # outside them a cell is black or burnt out
    min_usable_skin: float = 0.25  # the share of cells within them
    edge_guard_s: float = 0.025  # a light of ours may switch this far from its planned time
    min_saturation: float = 1.5  # grey levels between two colours of the skin

    # Nuisance regression and weights
    blood_colour: tuple[float, float, float] = (0.42, 1.0, 0.62)  # how a beat darkens R, G and B
    movement_coupling: float = 0.05  # the change to expect from a move of one eye spacing or radian
    infrared_coupling: float = 0.005  # from our NIR LEDs, through the camera's IR-cut filter
    room_coupling: float = 2.0  # from the same change in the background
    ridge: float = 15.0  # in rows' worth of the signal's own variance
    fit_smoothing_s: float = 0.12
    drift_s: float = 2.0  # slower changes are no pulse
    pulse_speed: float = 0.03  # of the level, a second; changes no faster must not count as noise
    brief_variance_s: float = 0.25  # short enough to single out a jolt
    long_variance_s: float = 2.0
    long_variance_share: float = 0.2
    pooled_variance_s: float = 1.5
    pooled_variance_floor: float = 0.6  # of its median, so that no calm moment takes all the weight
    ramp_s: float = 0.25
    jaw_weight: float = 0.6  # lips, teeth and beards carry less pulse than their noise suggests

    # The spectral peak
    harmonic_share: float = 0.5  # a pulse is no sine: its second harmonic counts towards it
    wander_hz: float = 0.08  # how far a heart's rate strays within a window
    neighbourhood_hz: float = 1.5  # noise this near a peak tells what the peak would be by chance
    waveform_s: float = 4.0  # over which its amplitude and phase count as steady
    min_beats: float = 3.5  # in fewer, slow drift can pass for a slow heart
    min_beats_in_challenge: float = 2.5  # putting on a mask leaves a jolt that dies within fewer

    # Rejection rules. Shares are of the face's own pulse, and sigmas are of each one's own noise
    max_shrinkage: float = 2.5  # of the pulse, by weights that follow the noise
    sigmas: float = 2.5  # what a cross-check must show before it is held against a pulse
    min_in_room: float = 0.12  # with that many sigmas, a lamp
    max_in_room: float = 0.4  # one sigma included; a room lamp gives it a third or more
    max_in_eyes: float = 0.55  # nearer a lamp's 1 than a pulse's 0
    max_amplitude: float = 0.009  # over twice that of the strongest real pulse that we have
    max_off_colour: float = 0.6  # shading or tint; blood gives up to 0.5, and a green lamp 0.8
    max_explained: float = 0.6  # by movement and the room's light
    max_movement: float = 8.0  # over the amplitude; real faces give under 4, nod included
    movement_snr: float = 6.0  # of a peak in the head's movement
    min_in_zone: float = 0.3  # of the stronger zone
    zone_sigmas: float = 2.0
    min_in_challenge: float = 0.7  # of the whole window's amplitude
    min_at_end: float = 0.5  # the same for its last seconds, which are noisier
    end_s: float = 2.5

    # `fail`, and the advice that goes with `unknown`
    fail_after_s: float = 8.0
    weakest_pulse: float = 0.00022  # a third of the weakest real one that we have, as weighted
    lone_peak: float = 15.0  # one zone may hold the pulse of a face that is mostly covered
    min_whiteness: float = 0.6  # a sensor gives 0.8; a codec, which also erases pulses, under 0.2
    min_colour_noise: float = 0.1  # tint over shading; a tinted grey picture has next to none
    restless_speed: float = 0.15  # r.m.s., in eye spacings or radians a second


LIMITS = PulseLimits()
