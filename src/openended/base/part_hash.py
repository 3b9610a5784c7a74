"""The code hash of a job that loads one user-defined part by reference."""

from pathlib import Path

from openended.base.fingerprint import compute_code_hash
from openended.base.object_fingerprint import hash_data_files
from openended.base.user_code import find_reference_file, load_instance


def compute_part_hash(script: Path, reference: str, setting: str) -> str:
    """Hash `script` and the source and data files of `reference`; errors name `setting`."""
    source_hash = compute_code_hash(script, find_reference_file(reference, setting))
    return source_hash + hash_data_files(load_instance(reference, setting))
