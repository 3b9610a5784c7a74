"""Routes for an exploration's tree, maps, rollouts and exports."""

import base64
import math
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Response
from fastapi.responses import JSONResponse

from openended.api.replay import get_replay_unavailable_reason, load_explored_system
from openended.app.exploration_view import ExplorationView
from openended.app.exports import export_rollouts
from openended.app.routes.responses import create_download_response, create_thumbnail_response
from openended.app.selection import DISPLAY_CLASSES, RolloutFilter, get_leaf
from openended.app.thumbnails import build_sprite_sheet, encode_png, write_image
from openended.imgep.protocols import System
from openended.imgep.replay import RolloutReplay


def _parse_filter(
    classes: str = ",".join(DISPLAY_CLASSES),
    feature: str = "",
    minimum: float = -math.inf,
    maximum: float = math.inf,
) -> RolloutFilter:
    feature_ranges = ((feature, minimum, maximum),) if feature else ()
    return RolloutFilter(frozenset(classes.split(",")) - {""}, feature_ranges)


_FilterQuery = Annotated[RolloutFilter, Depends(_parse_filter)]


def create_exploration_router(
    open_view: Callable[[str], ExplorationView], system: System | None
) -> APIRouter:
    """Create the router; `open_view` resolves a key, and `system` replays a custom system."""
    router = APIRouter(prefix="/exploration/{key}")
    replay_lock = threading.Lock()  # A custom system need not be thread-safe.

    @router.get("/summary")
    def get_summary(key: str) -> Response:
        view = open_view(key)
        history = view.history
        summary = {
            "variant": history.variant,
            "seed": history.seed,
            "system": history.spec.system,
            "failure": history.failure,
            "rolloutCount": len(history),
            "shape": history.observation_shape,
            "featureRanges": view.compute_feature_ranges(),
            "version": history.path.stat().st_mtime if history.path.exists() else 0,
            "scores": history.feedback[max(history.feedback)] if history.feedback else {},
            "newestNodes": view.node_names[-2:],
            "nodes": view.describe_nodes(),
        }
        return JSONResponse(summary)

    @router.get("/samples")
    def get_samples(key: str, rollout_filter: _FilterQuery) -> Response:
        return JSONResponse(open_view(key).select_samples(rollout_filter))

    @router.get("/preview.png")
    def get_preview(key: str) -> Response:
        return Response(encode_png(open_view(key).build_preview()), media_type="image/png")

    @router.get("/nodes/{node}/rollouts")
    def list_rollouts(key: str, node: str, rollout_filter: _FilterQuery) -> Response:
        view = open_view(key)
        rollouts = rollout_filter.select_rollouts(view.history, node)
        return JSONResponse(
            {"rollouts": rollouts.tolist(), "categories": view.categories[rollouts].tolist()}
        )

    @router.get("/nodes/{node}/map")
    def get_map(key: str, node: str, rollout_filter: _FilterQuery) -> Response:
        return JSONResponse(open_view(key).compute_map(node, rollout_filter))

    @router.get("/nodes/{node}/export.{suffix}")
    def export_node(
        key: str, node: str, suffix: Literal["json", "csv"], rollout_filter: _FilterQuery
    ) -> Response:
        history = open_view(key).history
        rollouts = rollout_filter.select_rollouts(history, node).tolist()
        return create_download_response(
            suffix, lambda path: export_rollouts(history, rollouts, path)
        )

    @router.get("/rollouts/{rollout}/pattern.png")
    def get_thumbnail(key: str, rollout: int) -> Response:
        return create_thumbnail_response(open_view(key).history.read_patterns([rollout])[0])

    @router.get("/rollouts/{rollout}")
    def get_details(key: str, rollout: int) -> dict[str, Any]:
        view = open_view(key)
        history, parameters = view.history, view.history.parameters(rollout)
        features = {name: float(array[rollout]) for name, array in history.features.items()}
        return {
            "parameters": parameters,
            "features": {name: value for name, value in features.items() if math.isfinite(value)},
            "category": int(view.categories[rollout]),
            "leaf": get_leaf(history, rollout),
            "goalLeaf": str(history.goal_leaves[rollout]),
            "ancestors": history.ancestry(rollout)[:-1],
            "children": (history.parents == rollout).nonzero()[0].tolist(),
            "replayUnavailableReason": "This rollout failed, so it has no pattern."
            if history.failed[rollout]
            else get_replay_unavailable_reason(history, system),
        }

    @router.get("/rollouts/{rollout}/replay")
    def replay_rollout(key: str, rollout: int) -> dict[str, Any]:
        history = open_view(key).history
        replay = RolloutReplay(history, rollout, load_explored_system(history, system))
        with replay_lock:
            sheet, frame_indices = build_sprite_sheet(replay)
        return {
            "spriteSheet": f"data:image/png;base64,{base64.b64encode(encode_png(sheet)).decode()}",
            "frameIndices": frame_indices,
            "matchesStored": replay.matches_stored,
        }

    @router.get("/rollouts/{rollout}/export.{suffix}")
    def export_rollout(
        key: str, rollout: int, suffix: Literal["json", "csv", "png", "gif", "mp4"]
    ) -> Response:
        history = open_view(key).history

        def write_file(path: Path) -> None:
            if suffix in ("json", "csv"):
                export_rollouts(history, [rollout], path)
            elif suffix == "png":
                write_image(path, history.read_patterns([rollout]), history.size)
            else:
                with replay_lock:
                    replay = RolloutReplay(history, rollout, load_explored_system(history, system))
                    write_image(path, replay, history.size)

        return create_download_response(suffix, write_file)

    return router
