import h5py

from openended.storage import hdf5


def read_contents(path, *, without=()):
    """Read every dataset and attribute of an HDF5 file, for `np.testing.assert_equal`."""
    with h5py.File(path) as file:
        return {name: value for name, value in hdf5.read_state(file).items() if name not in without}
