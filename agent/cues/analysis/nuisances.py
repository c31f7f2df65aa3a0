"""What changes the skin's light at 850 nm, besides blood: movement, and the LEDs themselves."""

from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np

from agent.cues.analysis.ridge import Ridge
from agent.cues.analysis.skin_series import SkinSeries
from agent.perception.eye.skin import CLOTHES, HAIR
from drivers.arrays import Reals


@dataclass(frozen=True)
class Limits:
    """The change of light to expect from a unit of each nuisance, as ridge regression needs."""

    pair: float = 0.3
    warming: float = 0.004  # in the slowest cosine; the others have less
    slow_waves: float = 0.001  # of the blood itself, in every slow cosine
    slow_hz: float = 0.4
    pair_drift_hz: float = 0.3
    unequal: float = 0.15  # a patch against its zone
    hair: float = 0.03
    clothes: float = 0.2
    size: float = 0.1  # beyond the inverse square
    shift: float = 0.1
    turn: float = 0.4
    # A move, and a turn, change the light of each pair in its own way.
    pair_by_move: float = 0.07
    pair_by_turn: float = 0.3
    # What regression may leave of a unit of rocking: in size, two shifts, roll and two turns.
    left_of_rocking: tuple[float, ...] = (0.3, 0.045, 0.045, 0.045, 0.45, 0.45)


LIMITS = Limits()


def of_leds(series: SkinSeries) -> Reals:
    """Each pair's level, and slow drift."""
    times_s, pairs = series.times_s, series.pairs
    drift = _each_by_each(pairs, _slow(times_s, LIMITS.pair_drift_hz)) / 2
    return np.column_stack([LIMITS.pair * pairs, _slow(times_s, LIMITS.slow_hz), drift])


def reference_patches(zones: Reals) -> Reals:
    """Sums of patches that show movement and little pulse: columns of weights, like `zones`."""
    each = np.eye(len(zones))
    # A pulse darkens a zone's patches together. A shift or a turn changes them unequally.
    unequal = np.hstack([each[:, zone > 0] - zone[:, None] for zone in zones.T])
    return np.hstack([LIMITS.unequal * unequal, LIMITS.hair * each[:, HAIR]])


def of_movement(series: SkinSeries) -> Reals:
    poses, pairs = (part - part.mean(axis=0) for part in (series.poses, series.pairs))
    wide, tall = poses[:, :2].T
    moves = *poses[:, 4:6].T, *(3 * poses[:, 10:].T), 3 * (wide + tall)  # shifts, turns and size
    return np.column_stack(
        [
            LIMITS.size * (wide + tall),
            LIMITS.shift * poses[:, 2:6],
            LIMITS.turn * (wide - tall),
            LIMITS.turn * poses[:, 6:],
            *(LIMITS.turn * a * b for a, b in combinations_with_replacement(moves, 2)),
            LIMITS.pair_by_move * _each_by_each(pairs, poses[:, :6]),
            LIMITS.pair_by_turn * _each_by_each(pairs, poses[:, 6:]),
        ]
    )


def reference_clothes(levels: Reals, skin: Reals, others: Ridge) -> Reals:
    """Weights of the cells that follow the skin's ripple best. A moving edge follows it badly."""
    weights = np.zeros(levels.shape[1])
    weights[CLOTHES] = (others.rest(levels[:, CLOTHES] - skin[:, None]).var(axis=0) + 1e-12) ** -2
    return np.asarray(LIMITS.clothes * weights / max(weights.sum(), 1e-12))


def left_of_rocking(series: SkinSeries) -> Reals:
    """For each way in which a head can rock, the light that regression may fail to take out."""
    wide, tall, shear, skew, across, down, *_, yaw, pitch = series.poses.T
    ways = np.column_stack([(wide + tall) / 2, across, down, shear - skew, yaw, pitch])
    return np.asarray((ways - ways.mean(axis=0)) * LIMITS.left_of_rocking)


def _slow(times_s: Reals, up_to_hz: float) -> Reals:
    seconds = times_s[-1] - times_s[0]
    turns = np.arange(1, int(2 * up_to_hz * seconds) + 1)
    waves = np.cos(np.pi * np.outer((times_s - times_s[0]) / seconds, turns))
    return np.asarray(waves * (LIMITS.warming / turns**2 + LIMITS.slow_waves))


def _each_by_each(some: Reals, others: Reals) -> Reals:
    return np.asarray((some[:, :, None] * others[:, None]).reshape(len(some), -1))
