"""POET with CMA-ES as the optimizer of every environment. It needs ``pip install cmaes``."""

from cmaes import CMA

import openended


class CmaEs:
    """Adapts `cmaes.CMA`, a minimizer, to the protocol `openended.poet.Optimizer`."""

    def __init__(self, parameters, seed):
        self.cma = CMA(parameters, sigma=0.3, seed=seed, population_size=32)

    @property
    def solution(self):
        return self.cma.mean

    def ask(self):
        return [self.cma.ask() for _ in range(self.cma.population_size)]

    def tell(self, candidates, returns):
        self.cma.tell(list(zip(candidates, -returns, strict=True)))


if __name__ == "__main__":
    # The network of "fbt" has no hidden layer, which leaves 100 parameters to optimize.
    history = openended.evolve("fbt", agent=CmaEs, scale="smoke", out="cma.h5", watch=print)
    print(history)
