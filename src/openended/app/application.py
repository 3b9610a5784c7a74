"""The two ASGI applications: one for finished histories and one for a running exploration."""

from pathlib import Path
from typing import Any

from fastapi import APIRouter, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles

from openended.app.catalog import Catalog
from openended.app.live import LiveGuide
from openended.app.routes.explorations import create_exploration_router
from openended.app.routes.poet import create_poet_router
from openended.app.routes.steering import create_steering_router
from openended.app.routes.study import create_study_router
from openended.base.errors import InputError
from openended.imgep.protocols import System


def create_viewer_app(catalog: Catalog, system: System | None = None) -> FastAPI:
    """Create the app for the files of `catalog`; `system` replays rollouts of a custom system."""
    contents_router = APIRouter()

    @contents_router.get("/contents")
    def list_contents() -> dict[str, Any]:
        entries, unreadable_files = catalog.scan_files()
        return {"title": catalog.root.name, "entries": entries, "unreadable": unreadable_files}

    return _create_app(
        contents_router,
        create_exploration_router(catalog.open_exploration, system),
        create_poet_router(catalog.open_poet_history),
        create_study_router(catalog.open_study),
    )


def create_live_app(guide: LiveGuide, system: System | None = None) -> FastAPI:
    """Create the app that displays and steers the exploration to which `guide` is attached."""
    return _create_app(
        create_steering_router(guide), create_exploration_router(lambda key: guide.view, system)
    )


def _create_app(*routers: APIRouter) -> FastAPI:
    application = FastAPI(openapi_url=None)

    @application.exception_handler(InputError)
    def report_input_error(request: Request, error: InputError) -> JSONResponse:
        return JSONResponse({"detail": str(error)}, 400)

    @application.exception_handler(RequestValidationError)
    def report_invalid_request(request: Request, error: RequestValidationError) -> JSONResponse:
        first = error.errors()[0]
        detail = f"{first['loc'][-1]}: {first['msg'].lower()}; got {first['input']!r:.80}"
        return JSONResponse({"detail": detail}, 400)

    @application.exception_handler(OSError)
    def report_file_error(request: Request, error: OSError) -> JSONResponse:
        detail = f"a file is damaged or inaccessible: {error.strerror or error}"
        return JSONResponse(
            {"detail": f"{detail} ({error.filename})" if error.filename else detail}, 400
        )

    # Starlette re-raises the exception after this handler, so uvicorn logs its traceback.
    @application.exception_handler(Exception)
    def report_unexpected_error(request: Request, error: Exception) -> JSONResponse:
        detail = f"the server raised {type(error).__name__}: {error}; see its terminal for details"
        return JSONResponse({"detail": detail}, 500)

    for router in routers:
        application.include_router(router, prefix="/api")
    application.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
    return application
