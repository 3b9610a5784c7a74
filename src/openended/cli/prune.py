"""The listing and confirmation of `openended prune`."""

import sys
from collections.abc import Callable
from pathlib import Path

from rich.filesize import decimal as format_size

from openended.base.errors import InputError
from openended.storage.lock import LockedError
from openended.storage.pruning import delete_directory, find_checkpoints, find_unused_entries
from openended.storage.store import RECORDS_DIRECTORY, ResultStore


def prune_results(results: Path, confirm: Callable[[], bool], *, checkpoints: bool) -> None:
    """Print the unused directories of `results`, and delete them if `confirm` returns True.

    Raises:
        InputError: `results` is not a results directory, or a workflow run is using it.
    """
    if not (results / RECORDS_DIRECTORY).is_dir():
        raise InputError(f"{results} is not a results directory: it has no {RECORDS_DIRECTORY}/")
    store = ResultStore(results)
    with store.acquire_lock():
        unused, unfinished = find_unused_entries(store), find_checkpoints(store)
        if checkpoints:
            unused = unfinished + unused
        elif unfinished:
            size = format_size(sum(item.byte_count for item in unfinished))
            print(
                f"Checkpoints are kept ({len(unfinished)}, {size}); --checkpoints lists them too."
            )
        for item in unused:
            print(f"{format_size(item.byte_count):>10}  {item.path}  ({item.description})")
        total = format_size(sum(item.byte_count for item in unused))
        print(f"Unused directories: {len(unused)}, {total} in total.")
        if not unused or not confirm():
            return
        freed_bytes = 0
        for item in unused:
            try:
                delete_directory(item)
                freed_bytes += item.byte_count
            except LockedError as error:
                print(f"Not deleted: {error}", file=sys.stderr)
        print(f"Deleted {format_size(freed_bytes)}.")
