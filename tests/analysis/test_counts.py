import csv

import numpy as np
import pytest
from typer.testing import CliRunner

import openended
from openended import behavior
from openended.analysis.holmes.counts import count_bins
from openended.base.errors import InputError
from openended.cli import app
from openended.goal_spaces.fixed import write_space


@pytest.fixture(scope="module")
def history():
    return openended.explore("random", scale="smoke", threads=1)


def test_count_command_accepts_both_space_file_formats(history, tmp_path):
    features = [behavior.statistics_features(pattern) for pattern in history.patterns]
    space = behavior.fit_pca(features)
    np.savez(unnamed_space_path := tmp_path / "bare.npz", size=history.size, **space.to_state())
    parts = {"projection": space.to_state()}
    write_space(fitted := tmp_path / "fitted.h5", "statistics", history.size, "{}", parts)
    arguments = [
        "count",
        history.path,
        "--space",
        unnamed_space_path,
        "--space",
        fitted,
        "--bins",
        4,
    ]
    printed = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout

    cells = np.floor(4 * space(features)).clip(-1, 4)
    subsets = cells, cells[history.categories == 1], cells[history.categories == 2]
    expected = [str(len(set(map(tuple, subset)))) for subset in subsets]
    rows = csv.DictReader(printed.splitlines())
    assert [[row[name] for name in ("space", "all", "slp", "tlp")] for row in rows] == [
        [str(unnamed_space_path), *expected],
        [str(fitted), *expected],
    ]


def test_invalid_space_file_raises_an_error_with_its_path(history, tmp_path):
    np.savez(tmp_path / "narrow.npz", **behavior.fit_scaling(np.eye(3)).to_state())
    np.savez(tmp_path / "authors.npz", **behavior.fit_scaling(np.eye(17)).to_state())
    for path, message in {
        tmp_path / "authors.npz": "expected pattern size 256, got 32",
        tmp_path / "narrow.npz": "got 3 features",
        tmp_path / "missing.npz": "missing.npz",
        history.path: "analytic space",
    }.items():
        with pytest.raises(InputError, match=message):
            list(count_bins([history.path], [path], 20))
