"""The controllers' forward pass.

`memory` is a second pack. It holds an accumulator, the value slots (observations, then nodes) and,
for dense networks, a copy of the parameters, so that they are loaded as vectors.
"""

from typing import NamedTuple

import numpy as np

from openended.base.jit import jit_function, jit_inline
from openended.base.simd import fma, get_lane, get_lane_count
from openended.walker.controllers import ACTIONS, OBSERVATIONS, Controllers, DenseControllers
from openended.walker.physics.arithmetic import tanh
from openended.walker.physics.numeric import ZERO, Array, State
from openended.walker.physics.state import ACTION, EPISODE, OBSERVATION, RUNNING

_SUM, _SLOTS = 0, 1
_NODES = _SLOTS + OBSERVATIONS


class Networks(NamedTuple):
    """Dense or graph controllers in one structure, so one compiled kernel handles both.

    The arrays of the other kind are empty. `parameters` has a row for each dense network: layer by
    layer, the biases and then the weights. `nodes` is the node count of the largest network.
    """

    nodes: int
    widths: Array
    parameters: Array
    node_start: Array
    bias: Array
    link_start: Array
    source: Array
    weight: Array


def flatten_controllers(controllers: Controllers) -> Networks:
    # Unsigned indices remove Numba's negative-index wraparound from the inner loop.
    indices, floats = np.zeros(0, np.uint64), np.zeros(0, np.float32)
    if isinstance(controllers, DenseControllers):
        layers = zip(controllers.biases, controllers.weights, strict=True)
        rows = [array.reshape(len(array), -1) for layer in layers for array in layer]
        widths = np.array(controllers.widths)
        graph = indices, floats, indices, np.zeros(0, np.int32), floats
        return Networks(int(widths.sum()), widths, np.concatenate(rows, axis=1), *graph)
    return Networks(
        int(np.diff(controllers.node_start).max()),
        np.zeros(0, np.int64),
        np.zeros((len(controllers), 0), np.float32),
        controllers.node_start.view(np.uint64),
        controllers.bias,
        controllers.link_start.view(np.uint64),
        controllers.source,
        controllers.weight,
    )


def get_memory_size(networks: Networks) -> int:
    return int(_NODES + networks.nodes + networks.parameters.shape[1])


@jit_inline
def load_network(memory: State, networks: Networks, episode: int) -> None:
    """Zero one lane of `memory` and copy network `episode` to it: each node's bias and weights."""
    parameter = _NODES + networks.nodes
    for field in range(parameter):
        memory[field] = ZERO
    start, rows = 0, 1 + OBSERVATIONS
    for layer in range(len(networks.widths)):
        width = networks.widths[layer]
        for node in range(width):
            for row in range(rows):
                memory[parameter] = networks.parameters[episode, start + row * width + node]
                parameter += 1
        start, rows = start + rows * width, 1 + width


@jit_inline
def _evaluate_dense_networks(pack: State, memory: State, networks: Networks) -> None:
    parameter = _NODES + networks.nodes
    inputs, outputs = _SLOTS, _NODES
    for layer in range(len(networks.widths)):
        stop = outputs + networks.widths[layer]
        for node in range(outputs, stop):
            total = memory[parameter]
            for source in range(inputs, outputs):
                parameter += 1
                total = fma(memory[parameter], memory[source], total)
            parameter += 1
            memory[node] = total
        for node in range(outputs, stop):
            memory[node] = tanh(memory[node])
        inputs, outputs = outputs, stop
    for action in range(ACTIONS):
        pack[ACTION + action] = memory[inputs + action] * pack[RUNNING]


@jit_inline
def _get_node_range(walker: State, networks: Networks) -> tuple[int, int]:
    """Return the index of a walker's first node and its node count, 0 if it is not running."""
    episode = int(walker[EPISODE])
    first, stop = np.int64(networks.node_start[episode]), np.int64(networks.node_start[episode + 1])
    return first, stop - first if walker[RUNNING] > ZERO else 0  # type: ignore[return-value]


@jit_inline
def _evaluate_graph_networks(pack: State, memory: State, networks: Networks) -> None:
    max_node_count = 0
    for lane in range(get_lane_count(pack)):
        max_node_count = max(max_node_count, _get_node_range(get_lane(pack, lane), networks)[1])
    for position in range(max_node_count):
        # The sums are scalar because each lane has its own links. The tanh is vectorized.
        for lane in range(get_lane_count(pack)):
            first, count = _get_node_range(get_lane(pack, lane), networks)
            if position < count:
                lane_memory, node = get_lane(memory, lane), np.uint64(first + position)
                total = networks.bias[node]
                stop = networks.link_start[node + np.uint64(1)]
                for link in range(networks.link_start[node], stop):
                    total = fma(
                        networks.weight[link], lane_memory[_SLOTS + networks.source[link]], total
                    )
                lane_memory[_SUM] = total
        memory[_NODES + position] = tanh(memory[_SUM])
    for lane in range(get_lane_count(pack)):
        walker, lane_memory = get_lane(pack, lane), get_lane(memory, lane)
        count = _get_node_range(walker, networks)[1]
        if count:
            for action in range(ACTIONS):
                walker[ACTION + action] = lane_memory[_NODES + count - ACTIONS + action]


@jit_function
def compute_actions(pack: State, memory: State, networks: Networks) -> None:
    """Set the ACTION fields of the running walkers from their observations."""
    for index in range(OBSERVATIONS):
        memory[_SLOTS + index] = pack[OBSERVATION + index]
    if len(networks.widths):
        _evaluate_dense_networks(pack, memory, networks)
    else:
        _evaluate_graph_networks(pack, memory, networks)
