"""Running the rollouts yourself, here on a simulated instrument. See docs/ask-tell.md."""

import numpy as np

import openended


class Instrument:
    """Describes the parameters and the images. It needs no `run` method."""

    observation_shape = (24, 24)

    def sample(self, rng):
        return {"width": rng.uniform(1, 4)}

    def mutate(self, parameters, rng):
        return {"width": rng.normal(parameters["width"], 0.5)}


def measure_image(parameters):
    """Return an image, or None if the measurement fails."""
    if parameters["width"] < 1.2:
        return None
    return np.exp(-np.square(np.indices((24, 24)) - 12).sum(axis=0) / parameters["width"] ** 2)


if __name__ == "__main__":
    explorer = openended.create_explorer("frontier", system=Instrument, scale="smoke", out="lab.h5")
    while not explorer.finished:
        for proposal in reversed(explorer.ask(8)):  # The order of the results is arbitrary.
            explorer.tell(proposal.index, measure_image(proposal.parameters))
    history = explorer.write_history()
    print(len(history), "rollouts, of which", history.failed.sum(), "failed")
