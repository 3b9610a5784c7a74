"""Exploring Lenia in a goal space of your own. See docs/own-parts.md."""

import numpy as np

import openended


def compute_mass_and_roughness(patterns):
    """Map (n, rows, columns) patterns to (n, 2) points."""
    roughness = np.abs(np.diff(patterns, axis=-1)).mean(axis=(1, 2))
    return np.stack([patterns.mean(axis=(1, 2)), roughness], axis=1)


if __name__ == "__main__":
    history = openended.explore("frontier", goal_space=compute_mass_and_roughness, scale="smoke")
    print(history.points.shape)
