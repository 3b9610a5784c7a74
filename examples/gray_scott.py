"""Gray-Scott reaction-diffusion (Pearson 1993) as a system to explore. See docs/own-system.md."""

import numpy as np

RANGES = {"feed": (0.01, 0.07), "kill": (0.05, 0.068), "diffusion": (0.06, 0.12)}


class GrayScott:
    """The reaction u + 2v -> 3v converts u to v on a torus. The image shows v."""

    def __init__(self, size=64, steps=1500):
        self.size, self.steps = size, steps

    def sample(self, rng):
        rates = {name: rng.uniform(low, high) for name, (low, high) in RANGES.items()}
        return rates | {"drops": rng.random((rng.integers(1, 6), 2))}

    def mutate(self, parameters, rng):
        rates = {
            name: np.clip(rng.normal(parameters[name], (high - low) / 20), low, high)
            for name, (low, high) in RANGES.items()
        }
        return rates | {"drops": rng.normal(parameters["drops"], 0.03) % 1}

    def run(self, parameters):
        *_, last = self.frames(parameters)
        return last

    def frames(self, parameters):
        """Optional: with it, the app and `openended render` show a run in motion."""
        feed, kill, diffusion = (parameters[name] for name in RANGES)
        u, v = np.ones((self.size, self.size)), np.zeros((self.size, self.size))
        for drop in parameters["drops"]:
            rows, columns = ((int(at * self.size) + np.arange(6)) % self.size for at in drop)
            u[np.ix_(rows, columns)], v[np.ix_(rows, columns)] = 0.5, 0.25
        for step in range(self.steps + 1):
            if step % 15 == 0 or step == self.steps:
                # Rounding makes a pattern that has decayed exactly 0, which counts as dead.
                yield (2.5 * v).clip(0, 1).round(3)
            reaction = u * v * v
            u = u + 0.2 * compute_laplacian(u) - reaction + feed * (1 - u)
            v = v + diffusion * compute_laplacian(v) + reaction - (feed + kill) * v


def compute_laplacian(grid):
    row_padded, column_padded = (
        np.vstack([grid[-1], grid, grid[0]]),
        np.hstack([grid[:, -1:], grid, grid[:, :1]]),
    )
    return (
        row_padded[:-2] + row_padded[2:] + column_padded[:, :-2] + column_padded[:, 2:] - 4 * grid
    )
