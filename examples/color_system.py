"""A system with color images that are neither square nor periodic. See docs/own-system.md."""

import numpy as np

import openended


class ColorWaves:
    """Each color channel is a plane wave that fades towards the top of the image."""

    observation_shape = (3, 32, 48)  # Channels, rows, columns.
    periodic = False
    rotation_invariant = False

    def sample(self, rng):
        return {"frequencies": rng.uniform(-4, 4, size=(3, 2))}

    def mutate(self, parameters, rng):
        return {"frequencies": rng.normal(parameters["frequencies"], 0.5)}

    def run(self, parameters):
        positions = np.indices((32, 48)) / 32
        phases = np.einsum("cd,dyx->cyx", parameters["frequencies"], positions)
        return np.sin(np.pi * phases) ** 2 * positions[0]


if __name__ == "__main__":
    history = openended.explore("vae", system=ColorWaves, scale="smoke", out="color.h5")
    print(history.patterns.shape)
