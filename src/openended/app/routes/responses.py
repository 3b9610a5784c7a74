"""HTTP responses that several routers return."""

import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
from fastapi import Response

from openended.app.thumbnails import encode_png


def create_thumbnail_response(pattern: np.ndarray) -> Response:
    """Return `pattern` as a cacheable PNG; its URL must include the version of the source file."""
    return Response(
        encode_png(pattern), 200, {"Cache-Control": "private, max-age=86400"}, "image/png"
    )


def create_download_response(suffix: str, write_file: Callable[[Path], None]) -> Response:
    """Call `write_file` with a temporary path that ends in `suffix`, and return its contents."""
    with tempfile.TemporaryDirectory(prefix="openended-") as directory:
        write_file(path := Path(directory, f"export.{suffix}"))
        return Response(path.read_bytes(), media_type="application/octet-stream")
