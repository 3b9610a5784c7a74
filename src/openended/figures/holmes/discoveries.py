"""A figure of selected discoveries, and videos that replay them from their parameters."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from openended.analysis.holmes.discoveries import CLIPS_PER_VARIANT, Clips, replay_discoveries
from openended.analysis.holmes.selection import HIGHLIGHTS_PER_CLASS, tabulate_highlights
from openended.analysis.holmes.settings import CLASS_SPACES
from openended.figures.footer import describe_seeds
from openended.figures.holmes.patterns import CLASS_STYLES, describe_colors, render_mosaic
from openended.figures.output import publish_figure
from openended.figures.panels import draw_placeholder
from openended.figures.video import publish_video
from openended.imgep.history import History
from openended.imgep.protocols import System
from openended.storage.tables import write_csv

_TILE_PIXELS, _GAP_PIXELS, _HEADING_PIXELS = 128, 4, 24
_FPS = 25


def publish_highlights(explorations: Mapping[History, Path], path: Path, *, scale: str) -> None:
    """Write a row each of SLPs and TLPs from the variant "holmes", or else the last history."""
    by_variant = {history.variant: history for history in explorations}
    history = by_variant.get("holmes", list(explorations)[-1])
    publish_figure(
        path,
        tabulate_highlights(history, explorations[history]),
        partial(_draw_highlights, history=history),
        title=f"Discoveries of the explorer {history.variant}",
        scale=scale,
        note="A diverse set of the high-contrast patterns of each class. "
        + describe_colors(history.observation_shape),
    )


def publish_discovery_video(
    explorations: Mapping[History, Path], system: System, subset: str, path: Path, *, scale: str
) -> None:
    """Write a video of the class `subset`, with a row per history and its measures file."""
    table, clips = replay_discoveries(explorations, system, subset, _render_tile)
    caption = (
        f"{describe_seeds(table, scale)} For each explorer, the most diverse of 750 random sets of "
        f"its {subset.upper()}s (goal-directed rollouts first), from the initial state to the "
        f"final pattern. {describe_colors(next(iter(explorations)).observation_shape)}"
    )
    if mismatch_count := len(table) - table["replay_matches"].sum():
        caption += (
            f" {mismatch_count} of these replays end differently from the stored pattern: chaotic "
            "rules amplify the rounding of another CPU or build. The CSV file says which."
        )
    title = f"Discovered {subset.upper()}s"
    rows = [(_format_heading(history, row, subset), row) for history, row in clips.items()]
    frames = _render_frames(rows, footer=f"{title}. Scale: {scale}.")
    publish_video(path, frames, fps=_FPS, title=title, caption=caption)
    write_csv(path.with_suffix(".csv"), table)


def _draw_highlights(figure: Figure, table: pd.DataFrame, history: History) -> None:
    figure.set_size_inches(7.2, 2.7)
    for axes, subset in zip(figure.subplots(len(CLASS_SPACES)), CLASS_SPACES, strict=True):
        rollouts = table["run"][table["category"] == subset]
        axes.set_title(CLASS_STYLES[subset][0], loc="left")
        if rollouts.empty:
            reason = "failed" if history.failure else f"found no {subset.upper()}"
            draw_placeholder(axes, f"the exploration {reason}")
            continue
        axes.imshow(render_mosaic(history.read_patterns(rollouts), 1, HIGHLIGHTS_PER_CLASS))
        axes.set_axis_off()


def _format_heading(history: History, clips: Clips, subset: str) -> str:
    if history.failure:
        return f"{history.variant}: the exploration failed"
    if not clips:
        return f"{history.variant}: found no {subset.upper()}"
    return f"{history.variant}: rollouts {', '.join(map(str, clips))}"


def _render_tile(frame: np.ndarray) -> np.ndarray:
    image = render_mosaic(frame[None], 1, 1)
    return cv2.resize(image, (_TILE_PIXELS, _TILE_PIXELS), interpolation=cv2.INTER_AREA)


def _render_frames(rows: Sequence[tuple[str, Clips]], footer: str) -> Iterator[np.ndarray]:
    """Yield frames with each row's clips under its heading. The last frame repeats for a second."""
    pitch = _TILE_PIXELS + _GAP_PIXELS
    height = len(rows) * (_HEADING_PIXELS + pitch) + _HEADING_PIXELS
    frame = np.full((height, CLIPS_PER_VARIANT * pitch + _GAP_PIXELS, 3), 255, dtype=np.uint8)
    tiles = []
    for row_index, (heading, clips) in enumerate([*rows, (footer, {})]):
        top = row_index * (_HEADING_PIXELS + pitch) + _HEADING_PIXELS
        font = cv2.FONT_HERSHEY_SIMPLEX
        cv2.putText(frame, heading, (_GAP_PIXELS, top - 7), font, 0.5, (34,) * 3, 1, cv2.LINE_AA)
        tiles += [(top, _GAP_PIXELS + i * pitch, clip) for i, clip in enumerate(clips.values())]
    for step in range(max((len(clip) for *_, clip in tiles), default=0) + _FPS):
        for top, left, clip in tiles:
            if step < len(clip):
                frame[top : top + _TILE_PIXELS, left : left + _TILE_PIXELS] = clip[step]
        yield frame
