"""Each kind of agent learns on the first environment of a POET run.

Episodes last 40 steps, which takes a fraction of a second for each run. The thresholds were chosen
on seeds 100 to 105, where ES went from a mean score of -2.9 to 2.0, and NEAT from 0.4 to 2.9
against 1.9 for random search.
"""

import numpy as np

import openended

SEEDS = range(6)
ITERATION_COUNT = 60
POPULATION_SIZE = 64


def train_agents(method, directory, iteration_count=ITERATION_COUNT, population=POPULATION_SIZE):
    """Return the champion's scores, shaped (seeds, iteration_count)."""
    atep = {
        "loop": {"iterations": iteration_count, "reproduction_interval": 1000, "pushes": "fixed"},
        "walker": {"max_steps": 40},
        "es": {"population": population, "initial_deviation": 0.1, "weight_decay": 0},
        "neat": {"population": population, "survivors": 6},
    }
    options = {"scale": "quick", "config": {"atep": atep}, "device": "cpu", "threads": 1}
    histories = (
        openended.evolve(method, seed=seed, out=directory / f"{seed}.h5", **options)
        for seed in SEEDS
    )
    return np.array([history.scores[:, 0] for history in histories])


def test_es_agent_improves_its_score(tmp_path):
    scores = train_agents("epoet20", tmp_path)
    # ES keeps no elite, so its score fluctuates between iterations.
    final_score = np.median(scores[:, -10:], axis=1).mean()
    assert final_score > 1
    assert final_score - scores[:, 0].mean() > 2


def test_neat_agent_beats_random_search_with_equal_budget(tmp_path):
    scores = train_agents("nt", tmp_path / "neat")
    # An elite's score rises even without heredity, so the baseline is the best of one generation.
    random_scores = train_agents("nt", tmp_path / "random", 1, POPULATION_SIZE * ITERATION_COUNT)
    assert scores[:, -1].mean() - scores[:, 0].mean() > 1
    assert scores[:, -1].mean() > random_scores.mean()
