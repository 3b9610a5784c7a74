"""A video of one run's champions, side by side on their own environments."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from openended.analysis.atep.labels import get_label
from openended.base.sampling import select_evenly_spaced
from openended.figures.video import publish_video
from openended.poet.evaluator import EpisodeEvaluator, RecordedEpisode
from openended.poet.history import PoetHistory
from openended.poet.records import NONE
from openended.walker.render import render_frame

_COLUMNS = 2
_TILE_SIZE = (480, 270)
# Every second step of 0.02 s gives real time at 25 frames a second.
_STRIDE, _FPS = 2, 25


def publish_champion_video(history: PoetHistory, path: Path, scale: str) -> None:
    """Write the video to `path` with the suffixes .mp4 and .html."""
    indices = select_evenly_spaced(np.arange(len(history.environments)), _COLUMNS**2).tolist()
    environments = [history.environments[index] for index in indices]
    episodes = EpisodeEvaluator(history.settings.walker, "cpu", 1).record_episodes(
        [history.best_agents[index].controller for index in indices],
        [environment.course for environment in environments],
    )
    captions = [
        f"Environment {index}, {'not ' * (environment.solved == NONE)}solved: "
        f"score {episode.score:.0f}"
        for index, environment, episode in zip(indices, environments, episodes, strict=True)
    ]
    # With fresh pushes, a stored score is not that of the recorded push.
    mismatch_count = sum(
        not history.settings.has_fresh_pushes
        and not np.isclose(episode.score, history.best_agents[index].score)
        for index, episode in zip(indices, episodes, strict=True)
    )
    warning = (
        f" {mismatch_count} of these replays score differently from the run, on other hardware."
    )
    publish_video(
        path,
        render_frames([environment.heights for environment in environments], episodes, captions),
        fps=_FPS,
        title=f"{get_label(history.name)}: champions on their own environments",
        caption=f"Scale: {scale}. Seed {history.seed}. Environments evenly spread over the run's "
        f"{len(history.environments)}, each with its solver or else its last champion, in "
        f"real time. On this course a score of {history.settings.thresholds.solved:.0f} solves an "
        f"environment.{warning if mismatch_count else ''}",
    )


def render_frames(
    grounds: Sequence[np.ndarray], episodes: Sequence[RecordedEpisode], captions: Sequence[str]
) -> Iterator[NDArray[np.uint8]]:
    """Yield frames with one tile for each episode. A finished episode keeps its last pose."""
    width, height = _TILE_SIZE
    rows, columns = -(-len(episodes) // _COLUMNS), min(len(episodes), _COLUMNS)
    for step in range(0, max(len(episode.poses) for episode in episodes) + _STRIDE - 1, _STRIDE):
        frame = np.full((rows * height, columns * width, 3), 255, np.uint8)
        for index, (ground, episode, text) in enumerate(
            zip(grounds, episodes, captions, strict=True)
        ):
            pose = episode.poses[min(step, len(episode.poses) - 1)]
            tile = render_frame(ground, pose, (width - 2, height - 2))
            cv2.putText(
                tile, text, (8, 20), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (34,) * 3, 1, cv2.LINE_AA
            )
            top, left = index // _COLUMNS * height, index % _COLUMNS * width
            frame[top + 1 : top + height - 1, left + 1 : left + width - 1] = tile
        yield frame
