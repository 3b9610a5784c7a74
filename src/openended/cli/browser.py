"""Entry points that serve the browser app from the command line."""

import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from openended.api.history import History
from openended.app.catalog import Catalog
from openended.app.live import LiveGuide
from openended.base.errors import InputError
from openended.config.systems import load_system

try:
    from openended.app.application import create_live_app, create_viewer_app
    from openended.app.server import run_server
except ModuleNotFoundError as error:
    raise InputError(
        f"the browser app requires the extra 'app' ({error}); install it with: "
        "pip install fastapi uvicorn"
    ) from None


def serve_app(path: Path, port: int, system: str | None) -> None:
    """Serve the history or results directory at `path` until Ctrl-C."""
    catalog = Catalog(path)
    catalog.preload_kernels()
    application = create_viewer_app(catalog, load_system(system) if system else None)
    with run_server(application, port) as url:
        _wait_for_interrupt(url)


def serve_live_exploration(
    explore: Callable[..., History], output_path: Path, port: int, system: str | None
) -> None:
    """Call `explore` with a `LiveGuide`, then serve the finished history until Ctrl-C."""
    guide = LiveGuide(output_path, notify=lambda message: print(message, url, flush=True))
    with run_server(create_live_app(guide, load_system(system) if system else None), port) as url:
        guide.mark_finished(explore(guide=guide, watch=guide.watch))
        _wait_for_interrupt(url)


def _wait_for_interrupt(url: str) -> None:
    with suppress(KeyboardInterrupt):
        print(f"Open {url}\nCtrl-C stops the app.", flush=True)
        threading.Event().wait()
