"""The motion of a localized pattern over consecutive frames on a torus.

Every feature is computed from the frames' row and column sums, the mass profiles.
"""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from openended.base.errors import InputError
from openended.metrics.arrays import add_channel_axis, validate_grid

MOTION_FEATURE_NAMES = ("speed", "turning_rate", "period", "mass_change", "net_speed")

# The length of the mean resultant vector below which a profile has no meaningful center.
_MIN_CONCENTRATION = 0.1
# In cells per frame. The heading of a slower pattern is rounding noise.
_MIN_SPEED_FOR_HEADING = 1e-3
# Velocities are averaged over this many frames, so that jitter does not count as turning.
_SMOOTHING_FRAMES = 4
# Shapes are compared after a Gaussian blur of this many cells, which removes lattice aliasing.
_BLUR_DEVIATION = 1.0
# The relative standard deviation below which a shape counts as constant.
_MIN_SHAPE_VARIATION = 0.01
# A shape recurs at a lag whose squared distance is below this fraction of the mean at shorter lags.
_RECURRENCE_THRESHOLD = 0.1

type _FloatArray = NDArray[np.float64]


def motion_features(frames: Iterable[ArrayLike]) -> _FloatArray:
    """Return the features in `MOTION_FEATURE_NAMES` for consecutive `frames`: shape (5,).

    - ``speed``: the mean distance that the center of mass moves, in cells per frame.
    - ``turning_rate``: the magnitude of the mean change of heading, in radians per frame.
    - ``period``: the number of frames after which the shape recurs, up to translation. It is 0 if
      the shape is constant, or does not recur within two thirds of the frames.
    - ``mass_change``: the last mass minus the first, divided by the larger of the two.
    - ``net_speed``: the length of the total displacement, in cells per frame.

    The features do not depend on the pattern's position on the torus. A pattern that is spread
    evenly along an axis has no center, and no velocity, along that axis.

    Args:
        frames: At least 2 arrays in [0, 1], all of one shape: (rows, columns) or (channels, rows,
            columns). They are read one at a time, so a generator needs little memory.
    """
    return compute_profile_motion(*_compute_mass_profiles(frames))


def compute_profile_motion(row_sums: _FloatArray, column_sums: _FloatArray) -> _FloatArray:
    """Return the `motion_features` of frames with the given mass profiles.

    Args:
        row_sums: Shape (frames, channels, rows), with at least 2 frames.
        column_sums: Shape (frames, channels, columns).
    """
    profiles = row_sums, column_sums
    centers, displacements = zip(
        *(_track_center(axis.sum(axis=1)) for axis in profiles), strict=True
    )
    velocities = displacements[1] + 1j * displacements[0]
    period = _find_period(
        np.hstack([*map(_compute_centered_spectra, profiles, centers, strict=True)])
    )
    first_mass, last_mass = row_sums[[0, -1]].sum(axis=(1, 2))
    mass_change = (last_mass - first_mass) / (max(first_mass, last_mass) or 1)
    speed, turning_rate = np.abs(velocities).mean(), _compute_turning_rate(velocities)
    return np.array([speed, turning_rate, period, mass_change, abs(velocities.mean())])


def _compute_mass_profiles(frames: Iterable[ArrayLike]) -> tuple[_FloatArray, _FloatArray]:
    """Return the sums along each axis: (frames, channels, rows) and (frames, channels, columns)."""
    if not isinstance(frames, Iterable):
        raise InputError(f"frames: expected a sequence of arrays, got {frames!r:.80}")
    row_sums, column_sums, expected_shape = [], [], None
    for index, frame in enumerate(frames):
        grid = add_channel_axis(validate_grid(f"frames[{index}]", frame))
        if grid.shape != (expected_shape := expected_shape or grid.shape):
            raise InputError(
                f"frames[{index}]: expected the shape {expected_shape}, got {grid.shape}"
            )
        row_sums.append(np.einsum("cyx->cy", grid))
        column_sums.append(np.einsum("cyx->cx", grid))
    if len(row_sums) < 2:
        raise InputError(f"frames: expected at least 2 frames, got {len(row_sums)}")
    return np.array(row_sums), np.array(column_sums)


def _track_center(profiles: _FloatArray) -> tuple[_FloatArray, _FloatArray]:
    """Return the center of mass of each of the (frames, side) `profiles`, and its displacements."""
    side = profiles.shape[1]

    def wrap_offsets(offsets: _FloatArray) -> _FloatArray:
        return np.asarray((offsets + side / 2) % side - side / 2)

    masses = profiles.sum(axis=1, keepdims=True)
    weights, positions = profiles / np.where(masses > 0, masses, 1), np.arange(side)
    resultants = (weights * np.exp(2j * np.pi / side * positions)).sum(axis=1)
    # The circular mean selects where to cut the torus. The centroid of the unrolled profile then
    # does not depend on the size of the grid.
    centers = np.angle(resultants) * side / (2 * np.pi)
    centers += (weights * wrap_offsets(positions - centers[:, None])).sum(axis=1)
    has_center = np.abs(resultants) >= _MIN_CONCENTRATION
    displacements = wrap_offsets(np.diff(centers)) * (has_center[1:] & has_center[:-1])
    return centers * has_center, displacements


def _compute_turning_rate(velocities: NDArray[np.complex128]) -> float:
    """Return the mean angle between consecutive smoothed `velocities`, weighted by their speeds."""
    if len(velocities) < 2:
        return 0
    width = min(_SMOOTHING_FRAMES, len(velocities) - 1)
    smoothed = np.lib.stride_tricks.sliding_window_view(velocities, width).mean(axis=1)
    turn = (smoothed[1:] * smoothed[:-1].conj()).mean()
    return float(abs(np.angle(turn))) if abs(turn) >= _MIN_SPEED_FOR_HEADING**2 else 0


def _compute_centered_spectra(profiles: _FloatArray, centers: _FloatArray) -> _FloatArray:
    """Return a row per frame: the spectra of its blurred `profiles`, translated by -`centers`."""
    frequencies = 2 * np.pi * np.fft.rfftfreq(profiles.shape[2])
    filters = np.exp(1j * centers[:, None] * frequencies - (_BLUR_DEVIATION * frequencies) ** 2 / 2)
    spectra = np.ascontiguousarray(np.fft.rfft(profiles) * filters[:, None])
    return spectra.reshape(len(profiles), -1).view(np.float64)


def _find_period(shapes: _FloatArray) -> int:
    """Return the first lag at which the rows of `shapes` recur, or 0.

    This is the normalized difference function of YIN (de Cheveigne and Kawahara 2002).
    """
    count, deviations = len(shapes), shapes - shapes.mean(axis=0)
    energies = np.square(deviations).sum(axis=1)
    if energies.sum() <= _MIN_SHAPE_VARIATION**2 * np.square(shapes).sum():
        return 0
    power = (np.abs(np.fft.rfft(deviations, 2 * count, axis=0)) ** 2).sum(axis=1)
    lags = np.arange(1, min(2 * count // 3 + 2, count))
    pair_energies = energies.cumsum()[count - 1 - lags] + energies[::-1].cumsum()[count - 1 - lags]
    distances = (pair_energies - 2 * np.fft.irfft(power)[lags]) / (count - lags)
    is_close = distances < _RECURRENCE_THRESHOLD * distances.cumsum() / lags
    periods = lags[:-1][is_close[:-1] & (distances[:-1] <= distances[1:])]
    return int(periods[0]) if len(periods) else 0
