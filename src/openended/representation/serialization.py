"""Conversion of a network to and from arrays: with optimizer state, or encoders only."""

import numpy as np
import torch
from torch import Tensor

from openended.base.errors import InputError
from openended.representation.architecture import ENCODER, LATERALS
from openended.representation.boundary import Boundary
from openended.representation.network import ROOT, Network, Node
from openended.representation.optimizer import Adam
from openended.storage.hdf5 import StateDict

_METADATA_KEYS = {"order", "born", "boundary", "recent_losses", "adam"}


def serialize_modules(network: Network, optimizer: Adam | None) -> StateDict:
    """Return one entry per module; without `optimizer`, only the state needed for encoding.

    A frozen module's entry never changes again.
    """
    entries: StateDict = {}
    for node in network.nodes.values():
        tensors = _get_stored_tensors(network, node, is_complete=optimizer is not None)
        entry = entries[node.name] = {"order": node.index, "born": node.created_epoch}
        entry |= {name: _copy_to_host(tensor) for name, tensor in tensors.items()}
        if not node.is_leaf:
            entry["boundary"] = _copy_to_host(network.boundaries[node.index])
        elif optimizer is not None:
            entry |= {"recent_losses": np.array(node.recent_losses), "adam": {}}
            for part, row in tensors.items():
                state = optimizer.get_state(part)
                entry["adam"][part] = {
                    "moments": _copy_to_host(state.moments[:, node.index, : len(row)]),
                    "steps": int(state.step_counts[node.index]),
                }
    return entries


def deserialize_modules(
    template: Network, entries: StateDict, *, is_complete: bool
) -> tuple[Network, Adam]:
    """Return a new network with the architecture and device of `template`, and its optimizer.

    Raises:
        InputError: `entries` are not one complete tree, or come from another architecture.
    """
    parents = [name for name, entry in entries.items() if "boundary" in entry]
    expected = {ROOT, *(name + side for name in parents for side in "01")}
    if entries.keys() != expected:
        raise InputError(
            f"stored modules are not one tree: expected {sorted(expected)}, got {sorted(entries)}"
        )
    if parents and not template.architecture.model.tree:
        raise InputError(
            "stored modules come from a model with other settings: "
            "expected tree: false, got tree: true"
        )
    network = Network(template.architecture, template.device)
    for name, entry in sorted(entries.items(), key=lambda item: item[1]["order"]):
        network.add_node(name, int(entry["born"]), None)
    optimizer = Adam(network.stack)

    for name, node in network.nodes.items():
        entry, tensors = entries[name], _get_stored_tensors(network, node, is_complete)
        if (found := entry.keys() - _METADATA_KEYS) != tensors.keys():
            raise InputError(
                f"stored module {name} comes from a model with other settings: expected the "
                f"weights {sorted(tensors)}, got {sorted(found)}"
            )
        for key, tensor in tensors.items():
            _load_array(tensor, entry[key])
        if name in parents:
            network.freeze_node(node, Boundary(*np.array(entry["boundary"])))
        elif is_complete:
            node.recent_losses = entry["recent_losses"].tolist()
            for part, row in tensors.items():
                state, stored = optimizer.get_state(part), entry["adam"][part]
                _load_array(state.moments[:, node.index, : len(row)], stored["moments"])
                state.step_counts[node.index] = int(stored["steps"])
    return network, optimizer


def _get_stored_tensors(network: Network, node: Node, is_complete: bool) -> dict[str, Tensor]:
    """Return views of the parameters of `node`, without padding. The root has no connections."""
    rows = {
        part: parameter.detach()[node.index, : network.architecture.count_parameters(part)]
        for part, parameter in network.stack.parts.items()
        if part != LATERALS or node.name != ROOT
    }
    if is_complete:
        return rows
    tensors = {ENCODER: rows[ENCODER]}
    if LATERALS in rows and "lf" in network.architecture.model.connections:
        tensors["lf"] = network.stack.split_parameters(())["lf.weight"][node.index]
    return tensors


def _copy_to_host(tensor: Tensor) -> np.ndarray:
    return tensor.to("cpu", copy=True).numpy()


def _load_array(target: Tensor, stored: np.ndarray) -> None:
    if np.shape(stored) != target.shape:
        raise InputError(
            f"stored weights come from a model with other settings: expected shape "
            f"{tuple(target.shape)}, got {np.shape(stored)}"
        )
    target.copy_(torch.from_numpy(np.array(stored, dtype=np.float32)))
