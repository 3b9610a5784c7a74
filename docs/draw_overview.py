"""Draw the README's picture: ``python -m docs.draw_overview EXPLORATION.h5 POET_RUN.h5``."""

import sys
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from sklearn.cluster import KMeans

from openended import History
from openended.behavior import spectrum_features
from openended.figures.holmes.patterns import render_mosaic
from openended.poet.evaluator import EpisodeEvaluator
from openended.poet.history import PoetHistory
from openended.walker import render_frame

COLUMNS, WIDTH, WALKER_HEIGHT, FRAME_COUNT = 9, 1200, 190, 4


def select_typical_patterns(history, category):
    """Cluster the high-contrast patterns of `category` by spectrum, and return the centers."""
    patterns = history.read_patterns(np.flatnonzero(history.categories == category)[-800:])
    patterns = patterns[patterns.std(axis=(1, 2)) > 0.15]
    points = np.log1p([spectrum_features(pattern) for pattern in patterns])
    return patterns[KMeans(COLUMNS, random_state=0).fit_transform(points).argmin(axis=0)]


def render_discoveries(history):
    patterns = np.concatenate([select_typical_patterns(history, category) for category in (1, 2)])
    image = render_mosaic(patterns, 2, COLUMNS)
    height = round(WIDTH * image.shape[0] / image.shape[1])
    return cv2.resize(image, (WIDTH, height), interpolation=cv2.INTER_AREA)


def render_walk(history):
    """Return frames of an episode on the solved environment with the largest height range."""
    solved = [
        index for index, environment in enumerate(history.environments) if environment.solved >= 0
    ]
    index = max(solved, key=lambda index: np.ptp(history.environments[index].heights))
    environment, evaluator = (
        history.environments[index],
        EpisodeEvaluator(history.settings.walker, "cpu", 1),
    )
    (episode,) = evaluator.record_episodes(
        [history.best_agents[index].controller], [environment.course]
    )
    steps = np.linspace(0.2, 0.95, FRAME_COUNT) * len(episode.poses)
    size = (WIDTH // FRAME_COUNT, WALKER_HEIGHT)
    frames = [render_frame(environment.heights, episode.poses[int(step)], size) for step in steps]
    for frame in frames:
        frame[:4] = 255
    for frame in frames[:-1]:
        frame[:, -4:] = 255
    return np.hstack(frames)


if __name__ == "__main__":
    image = np.vstack(
        [render_discoveries(History(sys.argv[1])), render_walk(PoetHistory.load(sys.argv[2]))]
    )
    Image.fromarray(image).save(Path(__file__).with_name("overview.jpg"), quality=88)
