import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import openended
from openended.analysis.holmes.reference import sample_sets, write_sets
from openended.analysis.holmes.settings import SetSettings
from openended.base.errors import ResultError
from tests.hdf5_helpers import read_contents

sizes = st.integers(10, 40).map(lambda half: 2 * half)
SMALL = SetSettings(fitting=20, training=20, validation=20, probe=20)


@given(st.builds(SetSettings, fitting=sizes, training=sizes, validation=sizes, probe=sizes))
def test_sets_are_class_balanced_and_held_out_sets_are_disjoint(settings):
    categories = np.random.default_rng(0).choice(3, 2000, p=[0.36, 0.08, 0.56])
    sets = sample_sets(categories, settings)
    for name, rows in sets.items():
        half = getattr(settings, name) // 2
        assert np.bincount(categories[np.unique(rows)]).tolist() == [0, half, half]
    assert not set(sets["probe"]) & set(sets["validation"])
    assert not {*sets["probe"], *sets["validation"]} & {*sets["training"], *sets["fitting"]}


def test_insufficient_slps_error_names_the_setting():
    with pytest.raises(ResultError, match=r"need 30 SLPs.* gave 29\. Raise holmes\.reference\."):
        sample_sets(np.repeat([0, 1, 2], [50, 29, 50]), SMALL)


def test_stored_patterns_match_their_source_rollouts(tmp_path):
    histories = {
        name: openended.explore("random", scale="smoke", seed=seed, runs=300, out=tmp_path / name)
        for seed, name in enumerate("ab")
    }
    files = [tmp_path / f"{name}.h5" for name in ("fitting", "pretraining", "probe")]
    write_sets([history.path for history in histories.values()], SMALL, *files)
    fitting, pretraining, probe = map(read_contents, files)
    for stored_set in (fitting, pretraining["training"], pretraining["validation"], probe):
        assert set(stored_set["source"]) == {"a", "b"}
        for row, (source, run) in enumerate(
            zip(stored_set["source"], stored_set["run"], strict=True)
        ):
            np.testing.assert_array_equal(
                stored_set["patterns"][row], histories[source].patterns[run]
            )
            assert stored_set["category"][row] == histories[source].categories[run]
