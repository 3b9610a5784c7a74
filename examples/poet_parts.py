"""POET with a transfer rule and a terrain generator of your own, then a policy in Gymnasium."""

import gymnasium
import numpy as np

import openended
from openended import poet, walker


def transfer_best_champion(transfer_round):
    """Give every environment the agent whose champion has the highest mean return on it."""
    returns = transfer_round.evaluate_champions()  # (source, target)
    return transfer_round.copy_agents(dict(enumerate(returns.argmax(axis=0))))


class Waves:
    """Sine waves, whose amplitude and wavelength evolve."""

    def sample(self, rng):
        return {"amplitude": 0.0, "wavelength": 30.0}

    def mutate(self, parameters, rng):
        return {
            "amplitude": parameters["amplitude"] + rng.normal(0.1, 0.1),
            "wavelength": parameters["wavelength"] * rng.uniform(0.8, 1.1),
        }

    def compute_heights(self, parameters, point_count):
        distance = np.maximum(np.arange(point_count) - 20, 0)  # The start stays level.
        return parameters["amplitude"] * np.sin(2 * np.pi * distance / parameters["wavelength"])


if __name__ == "__main__":
    run = {
        "transfer": transfer_best_champion,
        "terrain": Waves,
        "scale": "smoke",
        "out": "waves.h5",
    }
    openended.evolve("fbt", iterations=10, **run)
    history = openended.evolve("fbt", iterations=20, extend=True, **run)

    policy = history.create_policy(-1)
    poet.export_policy(policy, "walker_policy.py")
    environment = gymnasium.make(
        "openended/Walker-v0",
        heights=history.environments[-1].heights,
        settings=walker.WalkerSettings(max_steps=200),
    )
    observation, _ = environment.reset(seed=0)
    policy.reset()
    total, done = 0.0, False
    while not done:
        observation, reward, terminated, truncated, _ = environment.step(policy(observation))
        total, done = total + reward, terminated or truncated
    print(f"{history}\nReturn of the newest environment's agent: {total:.1f}")
