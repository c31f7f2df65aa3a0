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
    min_saturation: float = 1.5  # grey levels between two colours of the skin

    # Nuisance regression and weights
    blood_colour: tuple[float, float, float] = (0.42, 1.0, 0.62)  # how a beat darkens R, G and B
    movement_coupling: float = 0.05  # the change to expect from a move of one eye spacing or radian
    infrared_coupling: float = 0.005  # from our NIR LEDs, through the camera's IR-cut filter
    room_coupling: float = 0.7  # from the same change in the background
    ridge: float = 20.0  # in rows' worth of the signal's own variance
    fit_smoothing_s: float = 0.12
    pulse_speed: float = 0.02  # of the level, a second; changes no faster must not count as noise
    fit_memory_s: float = 10.0
    brief_s: float = 0.25  # a row's noise is measured over this, which singles out a jolt,
    long_s: float = 2.0  # and over this. Slower changes are no pulse
    long_share: float = 0.2
    pooled_variance_floor: float = 2.0  # of its median, so that no calm moment takes all the weight
    jaw_weight: float = 0.6  # lips, teeth and beards carry less pulse than their noise suggests

    # The spectral peak
    own_noise_hz: float = 0.6  # over which the patches' own noise is smoothed
    harmonic_share: float = 0.5  # a pulse is no sine: its second harmonic counts towards it
    wander_hz: float = 0.08  # how far a heart's rate strays within a window
    neighbourhood_hz: float = 2.5  # noise this near a peak tells what the peak would be by chance
    waveform_s: float = 3.0  # over which its amplitude and phase count as steady
    min_beats: float = 3.5  # in fewer, slow drift can pass for a slow heart

    # Rejection rules. Shares are of the face's own pulse, and sigmas are of each one's own noise
    sigmas: float = 2.5  # what a witness must show before it is held against a pulse
    max_in_room: float = 0.12
    max_in_eyes: float = 0.55  # nearer a lamp's 1 than a pulse's 0
    max_amplitude: float = 0.009  # over twice that of the strongest real pulse that we have
    max_off_colour: float = 0.6  # tint, or less shading; blood gives 0.3, and a green lamp 0.8
    max_shading: float = 1.5  # a heartbeat's nod adds some, and a white lamp far more
    max_movement: float = 8.0  # over the amplitude; real faces give under 4, nod included
    movement_snr: float = 6.0  # of a peak in the head's movement
    beside_hz: float = 0.4  # on each side of that peak
    min_in_challenge: float = 0.5  # of the amplitude before it
    challenge_sigmas: float = 2.8

    # CFrPPG
    cfrppg_lambda: float = 20.0
    cfrppg_gamma: float = 0.4
    spill: float = 0.1  # of its response, that bare skin lends to the zones round it
    spread_sigmas: float = 2.6
    sure_spread: float = 0.5  # under this by its error, the pulse is partial and not merely noisy
    other_hue: float = 0.15  # natural log; a covering that differs so from skin is no disguise

    # Why there is none
    absent_after_s: float = 8.0
    weak_pulse: float = 0.0006  # a picture that rules out this one looks like a mask's
    weakest_pulse: float = 0.00022  # and this one, `fail`: a third of the weakest real one we have
    min_whiteness: float = 0.75  # of the noise, for `fail`: a codec lowers it, and erases pulses
    codec_whiteness: float = 0.67  # compressed real clips give up to 0.63
    lamp_snr: float = 20.0  # in the room and on the face at once; real clips give up to 9
    zone_snr: float = 13.0  # whole masks give up to 10 in their best zone
    min_colour_noise: float = 0.1  # tint over shading; a tinted grey picture has next to none
    restless_speed: float = 0.13  # in eye spacings or radians a second


LIMITS = PulseLimits()
