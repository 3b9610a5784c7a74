"""A check that an HDF5 file does not make the app serve the contents of another file."""

from collections.abc import Collection, Iterable
from pathlib import Path

import h5py

from openended.base.errors import InputError
from openended.storage import hdf5


def check_self_contained(
    path: Path, groups: Iterable[str] = ("/",), excluded: Collection[str] = ()
) -> None:
    """Raise `InputError` if `groups` of the file at `path` contain a link or an external dataset.

    Args:
        groups: HDF5 paths of the groups to check recursively.
        excluded: Names of subgroups whose members are not checked.
    """
    with hdf5.open_file(path, None) as file:
        pending = [file[name] for name in groups]
        visited = set(pending)
        while pending:
            group = pending.pop()
            for name in group:
                is_link = not isinstance(group.get(name, getlink=True), h5py.HardLink)
                if is_link or _is_external_dataset(member := group[name]):
                    raise InputError(
                        f"{path.name} is not a valid history: {name!r} is a link or stores its "
                        "data in another file"
                    )
                if isinstance(member, h5py.Group) and not (name in excluded or member in visited):
                    visited.add(member)
                    pending.append(member)


def _is_external_dataset(member: h5py.HLObject) -> bool:
    return isinstance(member, h5py.Dataset) and bool(member.external or member.is_virtual)
