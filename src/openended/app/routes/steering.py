"""Routes that report and control a running exploration."""

from typing import Any

from fastapi import APIRouter
from pydantic import BaseModel, Field

from openended.app.live import LiveGuide


class ControlUpdate(BaseModel, extra="forbid"):
    """New values for the controls; omitted fields are left unchanged."""

    scores: dict[str, float] | None = None
    paused: bool | None = None
    pause_at_splits: bool | None = Field(default=None, alias="pauseAtSplits")


def create_steering_router(guide: LiveGuide) -> APIRouter:
    router = APIRouter()

    @router.get("/contents")
    def list_contents() -> dict[str, Any]:
        entries = [{"page": "exploration", "key": "live"}]
        return {"title": "Live", "entries": entries, "unreadable": []}

    @router.get("/live")
    def get_status() -> dict[str, Any]:
        return guide.get_status()

    @router.post("/live")
    def update_controls(update: ControlUpdate) -> dict[str, Any]:
        if update.scores is not None:
            guide.update_scores(update.scores)
        if update.pause_at_splits is not None:
            guide.pause_at_splits = update.pause_at_splits
        if update.paused is not None:
            guide.set_paused(update.paused)
        return guide.get_status()

    return router
