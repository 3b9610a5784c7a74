"""A rule of your own for selecting the rollout to mutate. See docs/own-parts.md."""

import numpy as np

import openended
from openended.imgep import ParentChoice


class FarthestFromCenter:
    """Holds a tournament of five rollouts, which the one farthest from their mean wins."""

    def select_parent(self, niche, journal, rng):
        rows = rng.integers(len(niche.runs), size=5)
        distances = np.linalg.norm(niche.points[rows] - niche.points[rows].mean(axis=0), axis=1)
        return ParentChoice(niche.runs[rows[distances.argmax()]])

    def sample_strength(self, rng):
        return None  # The system's default mutation.


if __name__ == "__main__":
    history = openended.explore("frontier", selection=FarthestFromCenter, scale="smoke")
    print(history.spec.strategy.selection)
