"""SHA-256 digests of files, cached so that an unchanged result is read only once."""

import hashlib
from contextlib import suppress
from functools import cache
from pathlib import Path

from openended.storage.files import create_token

# Smaller files are hashed every time, which also covers two writes within one clock tick.
_MIN_CACHED_BYTES = 2**20


def compute_digest(path: Path, *, persist: bool = False) -> str:
    """Return the SHA-256 of the content of `path`.

    A cached digest is valid while the size, inode, modification time and status change time of the
    file are unchanged. Every write changes the last one, even a write by `cp -p`.

    Args:
        persist: Also cache the digest for other processes, in a hidden file beside `path`.
    """
    status = path.stat()
    if status.st_size < _MIN_CACHED_BYTES:
        return _hash_file(path)
    signature = f"{status.st_size} {status.st_ino} {status.st_mtime_ns} {status.st_ctime_ns}"
    cache_file = path.with_name(f".{path.name}.sha256")
    with suppress(OSError, ValueError):
        cached_signature, digest = cache_file.read_text().splitlines()
        if cached_signature == signature and len(digest) == 64:
            return digest
    digest = _hash_file_once(path, signature)
    if persist:
        with suppress(OSError):  # A read-only results directory can still be inspected.
            temporary = cache_file.with_name(f"{cache_file.name}-{create_token()}")
            temporary.write_text(f"{signature}\n{digest}\n")
            temporary.replace(cache_file)
    return digest


@cache
def _hash_file_once(path: Path, signature: str) -> str:
    return _hash_file(path)


def _hash_file(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
