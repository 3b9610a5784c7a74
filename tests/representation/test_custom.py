"""Users' encoders and losses, and the network as a `torch.nn.Module`."""

import copy

import pytest
import torch
from numpy.testing import assert_allclose, assert_equal
from torch import nn
from torch.nn import functional

from openended import InputError

from .factories import create_observations, create_perturbed_model, create_small_model

SHAPE = (3, 16, 24)
PATTERNS = create_observations(40, SHAPE)


def create_encoder(shape, code_size):
    layers = nn.Conv2d(shape[0], 4, 3, 2), nn.BatchNorm2d(4), nn.ReLU(), nn.Dropout(), nn.Flatten()
    return nn.Sequential(*layers, nn.LazyLinear(code_size))


def create_model(name, **options):
    return create_small_model(name, observation_shape=SHAPE, **options)


@pytest.mark.parametrize("name", ["vae", "simclr"])
def test_custom_encoder_learns_and_resumes_bit_for_bit(name):
    generator_state = torch.get_rng_state()
    model, resumed, restored = (create_model(name, encoder=create_encoder) for _ in range(3))
    initial_codes = model.encode(PATTERNS)
    first, *_ = model.fit(PATTERNS, 1, validation=PATTERNS)
    resumed.load_state(model.state())
    *_, last = model.fit(PATTERNS, 10, validation=PATTERNS)
    resumed.fit(PATTERNS, 10)
    restored.load_snapshot(model.snapshot())

    assert last.validation < first.validation
    assert abs(model.encode(PATTERNS) - initial_codes).max() > 0.1
    assert_equal(resumed.state(), model.state())
    assert_equal(restored.encode(PATTERNS), model.encode(PATTERNS))
    assert torch.equal(torch.get_rng_state(), generator_state)


def test_equivalent_custom_loss_matches_default_loss():
    def compute_elbo(images, logits, mean, log_variance):
        pixels = functional.binary_cross_entropy_with_logits(logits, images, reduction="none")
        kl = 0.5 * (mean**2 + log_variance.exp() - 1 - log_variance).sum(1)
        return (pixels.sum((1, 2, 3)) + kl * images[0].numel() / 256**2).mean()

    default, custom = create_model("vae"), create_model("vae", loss=compute_elbo)
    expected, actual = ([r.loss for r in model.fit(PATTERNS, 3)] for model in (default, custom))
    assert_allclose(actual, expected, rtol=1e-4)


def test_custom_contrastive_loss_is_minimized():
    model = create_model("triplet_clr", loss=lambda first, second: (first - second).square().sum(1))
    records = model.fit(PATTERNS, 10)
    assert records[-1].loss < records[0].loss / 2


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("holmes", {"encoder": create_encoder}, "encoder: expected a monolithic model"),
        ("vae", {"encoder": "resnet"}, "encoder: expected a function"),
        ("vae", {"encoder": lambda *_: None}, "encoder: expected a torch.nn.Module"),
        ("vae", {"encoder": lambda *_: nn.Flatten()}, r"shape \(2, 32\)"),
        ("vae", {"encoder": lambda *a: create_encoder(*a)[:-1]}, r"shape \(2, 32\)"),
        ("vae", {"loss": lambda images, *_: images}, r"loss: expected a tensor of shape \(\)"),
        ("simclr", {"loss": lambda first, _: first.detach().sum()}, "loss: .* no gradient"),
    ],
)
def test_invalid_encoder_or_loss_is_rejected(name, options, message):
    with pytest.raises(InputError, match=message):
        create_model(name, **options).fit(PATTERNS, 1)


def test_network_works_with_pytorch_tools():
    network = create_perturbed_model("holmes", PATTERNS).network
    images, clone = torch.from_numpy(PATTERNS), copy.deepcopy(network)
    optimizer = torch.optim.SGD(network.parameters(), lr=0.01)
    losses = []
    for _ in range(2):
        optimizer.zero_grad()
        losses.append(functional.mse_loss(network(images).logits.sigmoid(), images))
        losses[-1].backward()
        optimizer.step()
    assert losses[1] < losses[0]
    clone.load_state_dict(network.state_dict())
    assert torch.equal(clone(images).logits, network(images).logits)
