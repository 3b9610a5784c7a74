"""Episodes for the walker's benchmarks.

The controllers are noisy copies of a gait, so that some episodes end in an early fall, some reach
the step limit and some cross the course. `python -m benchmarks.walker_episodes` times pickled
episodes from standard input; it uses only names that the released commit has too.
"""

import pickle
import sys
import time

import numpy as np

from openended import walker
from openended.neat import NeatSettings, Population, express

HIDDEN_NODES = 40

RNG = np.random.default_rng()
GAIT = walker.example_gait()
GAIT_WEIGHTS, GAIT_BIASES = GAIT.weights[0][0], GAIT.biases[0][0]

type Controllers = walker.DenseControllers | walker.GraphControllers


def sample_noise(count: int, *shape: int) -> np.ndarray:
    """Return normal noise whose standard deviation is log-uniform over the first axis."""
    deviations = np.exp(RNG.uniform(np.log(0.03), np.log(3), (count,) + (1,) * len(shape)))
    return deviations.astype(np.float32) * RNG.standard_normal((count, *shape), np.float32)


def sample_dense_controllers(count: int) -> walker.DenseControllers:
    """Return 24-40-40-4 networks that pass the gait through the nearly linear part of tanh."""
    shapes = [(24, HIDDEN_NODES), (HIDDEN_NODES, HIDDEN_NODES), (HIDDEN_NODES, 4)]
    weights = [0.03 * sample_noise(count, *shape) for shape in shapes]
    biases = [np.zeros((count, outputs), np.float32) for _, outputs in shapes]
    weights[0][:, :, :4] += 0.1 * (GAIT_WEIGHTS + sample_noise(count, 24, 4))
    biases[0][:, :4] += 0.1 * GAIT_BIASES
    weights[1] += np.eye(HIDDEN_NODES)
    weights[2] += 10 * np.eye(HIDDEN_NODES, 4)
    return walker.DenseControllers(weights, biases)


def sample_untrained_controllers(count: int) -> walker.DenseControllers:
    """Return 24-40-40-4 networks as the first generation of an evolution strategy has them."""
    shapes = [(24, HIDDEN_NODES), (HIDDEN_NODES, HIDDEN_NODES), (HIDDEN_NODES, 4)]
    return walker.DenseControllers(
        [RNG.normal(0, 0.1, (count, *shape)) for shape in shapes],
        [RNG.normal(0, 0.1, (count, outputs)) for _, outputs in shapes],
    )


def sample_graphs(count: int) -> walker.GraphControllers:
    """Return topologies that NEAT grew to 40 hidden nodes, with the gait on the direct links."""
    settings = NeatSettings(population=256)
    population, clock = Population.random(24, 4, settings, RNG), 0
    while (generation := population.breed(clock, RNG)).genomes.hidden_nodes.mean() < HIDDEN_NODES:
        population, clock = generation.select(RNG.random(settings.population)), clock + 1
    grown = walker.GraphControllers(*express(generation.genomes))
    batch = []
    for index in range(len(grown)):
        graph = grown.take([index])
        node_count = len(graph.bias)
        matrix = np.zeros((node_count, 24 + node_count))
        matrix[graph.target - 24, graph.source] = graph.weight
        matrix *= sample_noise(1)
        matrix[-4:, :24] += GAIT_WEIGHTS.T
        targets, sources = np.nonzero(matrix)
        starts = np.searchsorted(targets, np.arange(node_count + 1))
        bias = np.concatenate([graph.bias[:-4], GAIT_BIASES])
        links = starts, sources, matrix[targets, sources]
        batch.append(walker.GraphControllers([0, node_count], bias, *links))
    return walker.GraphControllers.concatenate(batch).take(RNG.integers(len(batch), size=count))


def sample_courses(count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return heights, from initial terrains to their seventh-generation descendants, and pushes."""
    heights = []
    for _ in range(16):
        terrain = walker.Terrain.first(RNG)
        for _ in range(8):
            heights.append(terrain.heights())
            terrain = terrain.mutate(RNG)
    return RNG.choice(np.array(heights, np.float32), count), RNG.uniform(-5, 5, count)


def time_paper_episodes(
    controllers: Controllers, heights: np.ndarray, pushes: np.ndarray
) -> tuple[float, walker.Episodes]:
    """Return the CPU seconds and the results of the episodes at the paper's 180 iterations."""
    options = {"settings": walker.WalkerSettings(velocity_iterations=180), "threads": 1}
    walker.evaluate(controllers.take([0]), heights[:1], pushes[:1], **options)
    start_time = time.process_time()
    episodes = walker.evaluate(controllers, heights, pushes, **options)
    return time.process_time() - start_time, episodes


if __name__ == "__main__":
    pickle.dump(time_paper_episodes(*pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
