"""Descriptors, classes, CKA and binning beside plain code: ``python -m benchmarks.measures``.

The patterns are final frames of fresh random runs. Everything runs on one thread.
"""

from itertools import combinations_with_replacement

import numpy as np
from scipy import ndimage
from threadpoolctl import threadpool_limits

from benchmarks.harness import measure_cpu_seconds, report_comparison
from openended.behavior import FEATURES
from openended.lenia import Lenia, LeniaSettings, classify
from openended.metrics import cka_matrix, diversity_curve
from tests.behavior import oracle

ORACLES = {
    "spectrum": oracle.compute_spectrum,
    "elliptical": oracle.compute_elliptical_features,
    "statistics": oracle.compute_statistics,
}


def compare_functions(work, unit, ours, peer, theirs, cases):
    """Report the rates of `ours` and `theirs` on the argument tuples in `cases`."""

    def measure_rate(function):
        return len(cases) / measure_cpu_seconds(lambda: [function(*case) for case in cases])

    if len(cases) > 1:
        ours(*cases[0]), theirs(*cases[0])
    report_comparison(work, unit, measure_rate(ours), peer, measure_rate(theirs))


def label_connected_components(final, previous, radius):
    """Label connected components, without the classifier's link radius, wrapping and winding."""
    for frame in (final, previous):
        np.bincount(ndimage.label(frame >= 0.1)[0].ravel(), frame.ravel())


def compute_pairwise_cka(encodings):
    centered = [x - x.mean(axis=0) for x in encodings]
    return [np.square(x.T @ y).sum() for x, y in combinations_with_replacement(centered, 2)]


def count_bins_with_set(points, bins):
    seen, curve = set(), []
    for cell in np.digitize(points, np.linspace(0, 1, bins + 1)).tolist():
        seen.add(tuple(cell))
        curve.append(len(seen))
    return curve


def compare_on_patterns(settings, count, rng):
    system, grid = Lenia(settings), f"{settings.size}x{settings.size}"
    samples = [system.sample(rng) for _ in range(count)]
    runs = [(*system.run(parameters)[::-1], parameters["R"]) for parameters in samples]
    classify(np.eye(8), np.eye(8), 2)
    peer = "SciPy's labelling of touching cells"
    compare_functions(
        f"Classifier, {grid}", "runs/s", classify, peer, label_connected_components, runs
    )
    finals = [(run[0].astype(np.float64),) for run in runs]
    for name, features in FEATURES.items():
        work = f"{name.capitalize()} descriptor, {grid}"
        compare_functions(work, "patterns/s", features, "plain NumPy", ORACLES[name], finals)


def main() -> None:
    rng = np.random.default_rng()
    with threadpool_limits(1):
        compare_on_patterns(LeniaSettings(), 200, rng)
        compare_on_patterns(LeniaSettings(size=64, R=(2, 6)), 500, rng)
        for width, repeats in ((16, 5), (368, 1)):
            work = f"CKA between 49 stages, 3000x{width}"
            cases = [(rng.normal(size=(49, 3000, width)),) for _ in range(repeats)]
            compare_functions(
                work, "matrices/s", cka_matrix, "pair by pair", compute_pairwise_cka, cases
            )
        for runs in (5000, 50_000):
            cases = [(rng.normal(0.5, 0.1, (runs, 8)), 20) for _ in range(10)]
            work = f"Diversity curve, {runs} runs"
            compare_functions(
                work, "curves/s", diversity_curve, "a set of tuples", count_bins_with_set, cases
            )


if __name__ == "__main__":
    main()
