"""Comparisons of the routed layers and of a whole batch with plain PyTorch, for any back end."""

import math

import numpy as np
import torch
from scipy import ndimage
from torch.nn import functional
from torch.overrides import TorchFunctionMode

from openended.representation import layers
from openended.representation.augmentation import augment_images
from openended.representation.kernels.protocol import Routing

from .factories import create_observations, create_perturbed_model
from .reference import ReferenceTree

MODULE_INDICES = [2, 0, 2]
TOLERANCES = {torch.float32: 1e-4, torch.bfloat16: 2e-2}


def assert_close(actual, expected, tolerance=1e-4):
    """Assert equality to within `tolerance` times the largest expected value."""
    actual, expected = (torch.as_tensor(x).detach().cpu().double() for x in (actual, expected))
    assert actual.shape == expected.shape
    assert (actual - expected).abs().max() <= tolerance * expected.abs().max()


def create_tensors(*shapes):
    """Return random tensors whose values bfloat16 holds exactly."""
    generator = torch.Generator().manual_seed(0)
    return [torch.randn(shape, generator=generator).bfloat16().float() for shape in shapes]


def assert_same_function(routed, plain, inputs, device, dtype):
    """Compare outputs and gradients. Only the first input has type `dtype`."""
    routing = Routing(torch.tensor(MODULE_INDICES, device=device), 3)
    first, *others = (x.to(device, copy=True).requires_grad_() for x in inputs)
    actual = routed(routing, first.to(dtype), *others)
    exact_inputs = [x.double().requires_grad_() for x in inputs]
    x, *weights = exact_inputs
    expected = torch.stack(
        [plain(i, x[i], *(w[m] for w in weights)) for i, m in enumerate(MODULE_INDICES)]
    )
    assert_close(actual, expected, TOLERANCES[dtype])
    (direction,) = create_tensors(expected.shape)
    gradients = torch.autograd.grad(actual, [first, *others], direction.to(actual))
    expected_gradients = torch.autograd.grad(expected, exact_inputs, direction.double())
    for pair in zip(gradients, expected_gradients, strict=True):
        assert_close(*pair, TOLERANCES[dtype])


def check_convolution(
    fine, coarse, rows, columns, transposed, relu, device="cpu", dtype=torch.float32
):
    def apply_reference_layer(_, x, weight, bias):
        convolve = functional.conv_transpose2d if transposed else functional.conv2d
        y = convolve(x.permute(2, 0, 1), weight.permute(0, 3, 1, 2), bias, 2, 1).permute(1, 2, 0)
        return y.relu() if relu else y

    def apply_routed_layer(routing, x, *weights):
        options = {"transposed": transposed, "final_relu": relu}
        return layers.apply_convolutions(x, weights, routing, **options)

    shape = (rows, columns, coarse) if transposed else (2 * rows, 2 * columns, fine)
    bias_shape = (3, fine if transposed else coarse)
    inputs = create_tensors((3, *shape), (3, coarse, 4, 4, fine), bias_shape)
    assert_same_function(apply_routed_layer, apply_reference_layer, inputs, device, dtype)


def check_linear(rows, inputs, outputs, relu, device="cpu"):
    def apply_reference_layer(_, x, weight, bias):
        y = functional.linear(x, weight, bias)
        return y.relu() if relu else y

    def apply_routed_layer(routing, x, weight, bias):
        return layers.apply_linear(x, weight, bias, routing, relu=relu)

    tensors = create_tensors((3, rows, inputs), (3, outputs, inputs), (3, outputs))
    assert_same_function(apply_routed_layer, apply_reference_layer, tensors, device, torch.float32)


def check_cross_entropy(scale, device="cpu"):
    images = torch.from_numpy(create_observations(3, (2, 20, 36)))

    def apply_reference_layer(index, logits):
        target = images[index].double()
        return functional.binary_cross_entropy_with_logits(scale * logits, target, reduction="sum")

    def apply_routed_layer(_, logits):
        return layers.compute_cross_entropy(scale * logits, images.to(device))

    inputs = create_tensors(images.shape)
    assert_same_function(apply_routed_layer, apply_reference_layer, inputs, device, torch.float32)


def check_warp(periodic, device="cpu"):
    rng = np.random.default_rng(0)
    images = rng.random((3, 2, 20, 36), dtype=np.float32)
    matrices = (rng.normal(size=(3, 2, 3)) * [1, 1, 15]).astype(np.float32)
    tensors = [torch.tensor(array, device=device) for array in (images, matrices)]
    actual = layers.get_backend(tensors[0]).warp_images(*tensors, periodic)
    rows, columns = np.indices(images.shape[2:])
    mode = "grid-wrap" if periodic else "nearest"
    for image, matrix, result in zip(images, matrices, actual, strict=True):
        positions = np.tensordot(matrix, [columns, rows, np.ones_like(rows)], 1)[::-1]
        expected = [ndimage.map_coordinates(x, positions, order=1, mode=mode) for x in image]
        assert_close(result, np.array(expected))


class ReluMonitor(TorchFunctionMode):
    """Records the smallest nonzero magnitude among the inputs of the differentiated ReLUs."""

    min_magnitude = math.inf

    def __torch_function__(self, function, types, arguments=(), options=None):
        if function is torch.Tensor.relu and arguments[0].requires_grad:
            values = arguments[0].detach()
            self.min_magnitude = min(self.min_magnitude, float(values[values != 0].abs().min()))
        return function(*arguments, **options or {})


def check_batch(name, shape, laterals, count=24, **options):
    """Compare the loss and all gradients of one augmented batch with those of `ReferenceTree`."""
    patterns = create_observations(count, shape)
    model = create_perturbed_model(name, patterns, **options)
    source = model.load_patterns(patterns)
    trainer = model.create_trainer(source)
    reference = ReferenceTree(model)
    for module in reference.modules.values():
        module.double()

    def compute_reference_loss(draws):
        images = source.gather_images(draws.indices.flatten())
        images = augment_images(images, draws.warps.flatten(0, 1), periodic=True)
        return reference.compute_loss(images.double(), draws.noise.double())

    # The gradient jumps where a ReLU's input crosses zero, so none may be within rounding of it.
    batch, smooth_draws = trainer.sample_draws(np.arange(count), np.random.default_rng(0), True), []
    for index in range(count):
        with ReluMonitor() as monitor:
            compute_reference_loss(batch.select_range([index]))
        smooth_draws += [index] * (monitor.min_magnitude > 2e-6)
    assert len(smooth_draws) > count / 2
    batch = batch.select_range(smooth_draws)
    expected_loss = compute_reference_loss(batch)
    expected_loss.backward()

    parts = [part for part in model.network.stack.parts if (part == "connections") == laterals]
    results, gradients = trainer.evaluate_batch(batch, parts, torch.float32)
    assert_close(results[1].mean(), expected_loss, 1e-5)

    for part, rows in zip(parts, gradients, strict=True):
        for gradient, module in zip(rows, reference.modules.values(), strict=True):
            for key, key_shape in model.network.architecture.parameter_shapes[part].items():
                actual, gradient = gradient.tensor_split([np.prod(key_shape)])
                expected = module.weights[key.replace(".", "_")].grad
                if expected is None:  # A frozen module, or a leaf without images.
                    assert not actual.any()
                else:
                    expected = expected.permute(0, 2, 3, 1) if expected.ndim == 4 else expected
                    assert_close(actual.view(key_shape), expected, 1e-3)
