import json

import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from openended.base.errors import InputError
from openended.storage import hdf5
from openended.storage.patterns import (
    copy_patterns,
    create_patterns,
    iterate_pattern_batches,
    read_patterns,
    write_patterns,
)

texts = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), max_size=8)
leaves = st.one_of(
    st.integers(-(2**63), 2**63 - 1),
    st.floats(),
    st.booleans(),
    texts,
    st.lists(texts).map(lambda items: np.array(items, dtype=str)),
    arrays.arrays(st.sampled_from(["f2", "f8", "i1", "u8", "?"]), arrays.array_shapes(min_side=0)),
)
names = st.text("abc01", min_size=1, max_size=3)
trees = st.dictionaries(names, st.recursive(leaves, lambda inner: st.dictionaries(names, inner)))


@pytest.fixture
def written(tmp_path):
    path = tmp_path / "résultat 1.h5"
    with hdf5.create_file(path, "sample", seed=3) as file:
        file["values"] = np.arange(10_000)
    return path


@given(trees)
def test_a_state_is_read_back_unchanged(tree):
    with h5py.File("memory", "w", driver="core", backing_store=False) as file:
        hdf5.write_state(file, tree)
        np.testing.assert_equal(hdf5.read_state(file), tree)


def test_plain_h5py_reads_the_provenance_attributes(written):
    with h5py.File(written) as file:
        assert (file.attrs["format_version"], file.attrs["seed"]) == (hdf5.FORMAT_VERSION, 3)
        assert json.loads(file.attrs["versions"])["numpy"] == np.__version__


@pytest.mark.parametrize("mode", ["r", "r+"])
def test_open_file_and_h5py_can_open_same_file_concurrently(written, mode):
    with h5py.File(written, mode), hdf5.open_file(written, "sample") as file:
        assert file["values"][7] == 7
    with hdf5.open_file(written, "sample"), h5py.File(written, mode) as file:
        assert file["values"][7] == 7


def test_failed_write_preserves_old_file_and_removes_temporary_file(written):
    before = written.read_bytes()
    with pytest.raises(ZeroDivisionError), hdf5.create_file(written, "sample") as file:
        file["values"] = 1 / 0
    assert written.read_bytes() == before
    assert list(written.parent.iterdir()) == [written]


def truncate_file(path):
    path.write_bytes(path.read_bytes()[:5000])


def write_foreign_file(path):
    h5py.File(path, "w").close()


def set_attribute(**attributes):
    def corrupt_file(path):
        with h5py.File(path, "r+") as file:
            file.attrs.update(attributes)

    return corrupt_file


@pytest.mark.parametrize(
    ("corrupt_file", "message"),
    [
        (lambda path: path.unlink(), "no such file"),
        (lambda path: path.write_text("a,b\n"), "not an HDF5 file"),
        (truncate_file, "truncated"),
        (write_foreign_file, "openended did not write"),
        (set_attribute(format_version=hdf5.FORMAT_VERSION + 1), "newer .* upgrade"),
        (set_attribute(kind="other"), "of kind 'other'; expected 'sample'"),
    ],
)
def test_invalid_file_error_reports_path_and_cause(written, corrupt_file, message):
    corrupt_file(written)
    with pytest.raises(InputError, match=message) as error, hdf5.open_file(written, "sample"):
        pass
    assert written.name in str(error.value)


def test_pattern_copy_is_lossless_in_any_row_order(tmp_path):
    # Noise does not compress, and zeros do: chunks of both kinds must copy.
    patterns = np.random.default_rng(0).random((6, 16, 16)).astype(np.float16)
    patterns[::2] = 0
    with hdf5.create_file(tmp_path / "patterns.h5", "sample") as file:
        source, target = file.create_group("source"), file.create_group("target")
        write_patterns(create_patterns(source, 6, 16), 0, patterns)
        copy_patterns(source, [5, 0, 3], create_patterns(target, 3, 16), 0)
        np.testing.assert_array_equal(read_patterns(target), patterns[[5, 0, 3]])
        np.testing.assert_array_equal(read_patterns(source, [4, 1, 1]), patterns[[4, 1, 1]])
        np.testing.assert_array_equal(np.concatenate([*iterate_pattern_batches(source)]), patterns)
