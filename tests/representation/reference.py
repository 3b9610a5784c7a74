"""The networks and their losses in plain PyTorch, module by module.

They are the oracle of the tests and the peer of `benchmarks/training.py`.
"""

import math

import torch
from torch import nn
from torch.nn import functional

from openended.representation import losses

from .factories import get_module_weights


class ReferenceModule(nn.Module):
    """A module of Table 4 or 5, with a copy of the weights of module `name` of `model`."""

    def __init__(self, model, name):
        super().__init__()
        rows, columns = model.observation_shape[-2:]
        self.depth = math.floor(math.log2(min(rows, columns) / 4))
        self.bottleneck = rows // 2**self.depth, columns // 2**self.depth
        self.weights = nn.ParameterDict()
        for key, tensor in get_module_weights(model, name).items():
            standard = tensor.permute(0, 3, 1, 2) if tensor.ndim == 4 else tensor
            self.weights[key.replace(".", "_")] = standard.flatten().clone().view(standard.shape)

    def get_layer(self, name):
        return self.weights[f"{name}_weight"], self.weights.get(f"{name}_bias")

    def apply_dense(self, name, x):
        return functional.linear(x, *self.get_layer(name))

    def add_lateral(self, name, x, parent):
        if parent is None or f"{name}_weight" not in self.weights:
            return x
        weight = self.get_layer(name)[0]
        if name == "recon":
            return x + weight * parent[name]
        if name == "gfi":
            return x + self.apply_dense(name, parent[name]).relu()
        return x + functional.conv2d(parent[name], weight[:, :, None, None]).relu()

    def encode(self, x, parent=None):
        activations = {}
        for index in range(self.depth):
            x = functional.conv2d(x, *self.get_layer(f"conv{index}"), stride=2, padding=1).relu()
            if index + 1 == self.depth // 2:
                x = activations["lf"] = self.add_lateral("lf", x, parent)
        x = self.apply_dense("encode0", x.permute(0, 2, 3, 1).flatten(1)).relu()
        return self.apply_dense("code", self.apply_dense("encode1", x).relu()), activations

    def decode(self, z, parent=None):
        x = self.add_lateral("gfi", self.apply_dense("decode0", z).relu(), parent)
        activations = {"gfi": x}
        x = self.apply_dense("decode2", self.apply_dense("decode1", x).relu()).relu()
        x = x.reshape(len(z), *self.bottleneck, -1).permute(0, 3, 1, 2).contiguous()
        for index in range(self.depth):
            layer = self.get_layer(f"deconv{index}")
            x = functional.conv_transpose2d(x, *layer, stride=2, padding=1)
            if index + 1 < self.depth:
                x = x.relu()
            if index + 1 == self.depth - self.depth // 2:
                x = activations["lfi"] = self.add_lateral("lfi", x, parent)
        return activations | {"recon": self.add_lateral("recon", x, parent)}


class ReferenceTree:
    """A copy of a model's modules and boundaries."""

    def __init__(self, model):
        self.settings = model.settings
        self.kl_scale = math.prod(model.observation_shape) / 256**2
        self.modules = {name: ReferenceModule(model, name) for name in model.modules}
        self.boundaries = {
            name: model.network.boundaries[node.index]
            for name, node in model.network.nodes.items()
            if not node.is_leaf
        }

    def iterate_leaves(self, images, noise, name="0", indices=None, parent=None):
        """Yield each leaf's name with the indices, means, logits and losses of its images."""
        indices = torch.arange(len(images), device=images.device) if indices is None else indices
        module, is_leaf = self.modules[name], name not in self.boundaries
        with torch.set_grad_enabled(is_leaf):
            codes, activations = module.encode(images, parent)
            mean, log_variance = codes.chunk(2, dim=1)
            z = mean + noise[indices, -1 if is_leaf else len(name) - 1] * (log_variance / 2).exp()
            activations |= module.decode(z, parent)
        if is_leaf:
            logits = activations["recon"]
            pixels = functional.binary_cross_entropy_with_logits(logits, images, reduction="none")
            kl = -0.5 * (1 + log_variance - mean**2 - log_variance.exp()).sum(1)
            loss = pixels.sum((1, 2, 3)) + self.settings.beta * self.kl_scale * kl
            yield name, indices, mean, logits, loss
            return
        point, normal = self.boundaries[name]
        sides = (z - point) @ normal > 0
        for side in (0, 1):
            if (is_routed := sides == side).any():
                inherited = {key: value[is_routed] for key, value in activations.items()}
                yield from self.iterate_leaves(
                    images[is_routed], noise, f"{name}{side}", indices[is_routed], inherited
                )

    def compute_loss(self, images, noise):
        """Return the batch's mean loss. For a contrastive one, a draw's two views are adjacent."""
        root, objective = self.modules["0"], self.settings.objective
        if objective == "vae":
            return sum(x.sum() for *_, x in self.iterate_leaves(images, noise)) / len(images)
        codes, _ = root.encode(images)
        if objective == "triplet":
            return losses.compute_triplet_loss(codes[::2], codes[1::2]).mean()
        if objective == "simclr":
            projected = root.apply_dense("head1", root.apply_dense("head0", codes).relu())
            return losses.compute_simclr_loss(projected[::2], projected[1::2]).mean()
        mean, log_variance = codes.chunk(2, dim=1)
        z = mean + noise[:, 0] * (log_variance / 2).exp()
        logits = root.decode(z)["recon"]
        pixels = functional.binary_cross_entropy_with_logits(logits, images, reduction="sum")
        divergence = losses.compute_decomposed_kl(codes, z, self.settings.beta).mean()
        return pixels / len(z) + self.kl_scale * divergence
