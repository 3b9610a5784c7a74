"""A NumPy implementation of the controllers' forward pass, as an oracle for the compiled one."""

import numpy as np

from openended.walker import DenseControllers


def create_reference_policy(controller):
    """Return a function from observation to action for a batch of one controller."""

    def evaluate_dense_network(values):
        for weight, bias in zip(controller.weights, controller.biases, strict=True):
            values = np.tanh(values @ weight[0] + bias[0])
        return values

    def evaluate_graph(observation):
        slots[:24] = observation
        for node, bias in enumerate(controller.bias):
            links = slice(*controller.link_start[node : node + 2])
            total = controller.weight[links] @ slots[controller.source[links]]
            slots[24 + node] = np.tanh(bias + total)
        return slots[-4:].copy()

    if isinstance(controller, DenseControllers):
        return evaluate_dense_network
    slots = np.zeros(24 + len(controller.bias))
    return evaluate_graph
