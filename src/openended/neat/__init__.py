"""NEAT (Stanley and Miikkulainen, 2002) on arrays, with the operators that ATEP uses.

Networks use tanh, start fully connected without hidden nodes, and may be recurrent among their
hidden nodes. An innovation number derives from the generation and a hash of the change, so equal
changes align in all populations of a run, and a genome can move between them. One generation is::

    generation = population.breed(clock, rng)
    networks = neat.express(generation.genomes)  # walker.GraphControllers(*networks) runs them
    population = generation.select(fitness)
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
