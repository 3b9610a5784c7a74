"""A small walking controller for examples, tests and benchmarks."""

from openended.walker.controllers import DenseControllers

# Found by CMA-ES on this simulator, over terrains no steeper than 1 in 6. One row per observation.
_WEIGHTS = (
    (0.79, -0.38, 2.11, -0.47),
    (-0.07, -1.49, 0.48, -0.84),
    (0.62, 0.12, -0.10, 1.52),
    (1.44, -1.28, -0.26, -0.49),
    (-0.66, 0.04, -1.10, 0.88),
    (-1.98, -0.06, -1.10, 1.08),
    (0.17, -3.44, -2.46, 0.10),
    (-0.58, 0.73, 1.02, 0.28),
    (-0.37, -0.34, 0.28, 0.30),
    (0.69, 2.81, -0.87, 0.38),
    (0.96, 0.20, 0.30, -0.68),
    (-0.14, 0.06, -0.46, -2.82),
    (0.39, 0.45, -0.31, -0.34),
    (0.00, -0.06, -1.92, -0.76),
    (-0.85, -0.20, 0.00, 0.41),
    (-1.59, -0.18, -0.07, 0.18),
    (-0.50, -0.44, -1.20, -0.65),
    (0.27, -1.25, -1.09, 0.35),
    (1.14, -0.53, -1.06, 0.78),
    (0.06, 0.04, 0.96, -0.44),
    (0.04, -0.40, 0.46, 0.64),
    (-0.93, 0.16, 0.17, 0.82),
    (-1.31, -1.20, 0.09, -1.06),
    (0.38, 0.31, 0.70, -1.16),
)
_BIASES = (-0.87, -0.07, -0.94, 1.05)


def example_gait() -> DenseControllers:
    """Return one network without hidden nodes that crosses level ground and gentle slopes."""
    return DenseControllers([[_WEIGHTS]], [[_BIASES]])
