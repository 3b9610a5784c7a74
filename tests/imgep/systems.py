import numpy as np


class Disc:
    """A system that draws a disc with the given center and radius."""

    def sample(self, rng):
        return {"center": rng.uniform(10, 22, 2), "radius": rng.uniform(2, 6)}

    def mutate(self, parameters, rng):
        return {
            "center": np.clip(parameters["center"] + rng.normal(0, 1, 2), 0, 31),
            "radius": np.clip(parameters["radius"] + rng.normal(0, 1), 0, 30),
        }

    def run(self, parameters):
        rows, columns = np.indices((32, 32)) - np.reshape(parameters["center"], (2, 1, 1))
        return np.clip(parameters["radius"] - np.hypot(rows, columns), 0, 1)


class ColorDisc(Disc):
    """A red disc beside a blue one, in an image that is not square."""

    observation_shape = (3, 32, 48)

    def run(self, parameters):
        image = np.zeros(self.observation_shape)
        image[0, :, :32] = image[2, :, 16:] = super().run(parameters)
        return image


class UnstableDisc(Disc):
    """Fails for a quarter of the sampled radii, and reports the radius as a feature."""

    def run(self, parameters):
        return super().run(parameters) * (np.nan if parameters["radius"] < 3 else 1)

    def compute_features(self, parameters, frames):
        return {"radius": parameters["radius"], "mass": frames.sum()}


def compute_moments(patterns):
    """Return the mass and the mean row of each pattern."""
    profiles = patterns.sum(axis=-1).reshape(len(patterns), -1)
    masses = profiles.sum(axis=1)
    rows = (profiles * np.arange(profiles.shape[1])).sum(axis=1) / (masses + 1)
    return np.stack([masses, rows], axis=1)
