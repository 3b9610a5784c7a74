"""Each loss against its definition, computed one image at a time in float64."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import integrate, special, stats
from scipy.spatial.distance import cosine

from openended.representation import losses

SEEDS, BATCHES = st.integers(0, 10**6), st.integers(2, 7)


def join_columns(*arrays):
    return torch.from_numpy(np.concatenate(arrays, axis=1))


def test_kl_divergence_matches_numerical_integral():
    mean, log_variance = np.random.default_rng(0).normal(size=(2, 3, 2))
    x = np.linspace(-25, 25, 20001)[:, None, None]
    posterior = stats.norm(mean, np.exp(log_variance / 2))
    integrand = posterior.pdf(x) * (posterior.logpdf(x) - stats.norm.logpdf(x))
    expected = integrate.trapezoid(integrand, x, axis=0).sum(1)
    assert_allclose(
        losses.compute_kl_divergence(join_columns(mean, log_variance)), expected, rtol=1e-6
    )


@given(SEEDS, BATCHES, st.floats(0, 10))
def test_decomposed_kl_matches_stratified_estimator(seed, batch, beta):
    mean, log_variance, noise = np.random.default_rng(seed).normal(size=(3, batch, 4))
    deviation = np.exp(log_variance / 2)
    z = mean + deviation * noise
    n, m = 4000, batch - 1
    expected = []
    for i in range(batch):
        weights = np.full(batch, 1 / m)
        weights[i], weights[(i + 1) % batch] = 1 / n, (n - m) / (n * m)
        densities = stats.norm.pdf(z[i], mean, deviation)
        aggregate, marginals = weights @ densities.prod(1), weights @ densities
        information = np.log(densities[i].prod() / aggregate)
        correlation = np.log(aggregate / marginals.prod())
        dimension_wise = np.log(marginals / stats.norm.pdf(z[i])).sum()
        expected.append(information + beta * correlation + dimension_wise)

    codes = join_columns(mean, log_variance)
    assert_allclose(losses.sample_posterior(codes, join_columns(noise)), z)
    assert_allclose(losses.compute_decomposed_kl(codes, join_columns(z), beta), expected, atol=1e-4)


@pytest.mark.parametrize("batch", [1, 2, 128])
def test_equal_posteriors_have_no_total_correlation(batch):
    codes = torch.tensor([0.3, -1.0, 0.5, -0.2]).repeat(batch, 1)
    z = join_columns(np.random.default_rng(0).normal(size=(batch, 2)))
    assert_allclose(
        losses.compute_decomposed_kl(codes, z, 10),
        losses.compute_decomposed_kl(codes, z, 0),
        atol=1e-4,
    )


@given(SEEDS, BATCHES)
def test_triplet_loss(seed, batch):
    anchors, positives = np.random.default_rng(seed).normal(size=(2, batch, 3))
    expected = [
        max(0, cosine(anchor, positives[i]) - cosine(anchor, positives[i - 1]) + 1)
        for i, anchor in enumerate(anchors)
    ]
    assert_allclose(
        losses.compute_triplet_loss(join_columns(anchors), join_columns(positives)),
        expected,
        atol=1e-9,
    )


@given(SEEDS, BATCHES)
def test_simclr_loss(seed, batch):
    views = np.random.default_rng(seed).normal(size=(2 * batch, 5))
    terms = []
    for i, view in enumerate(views):
        scores = np.array([1 - cosine(view, other) for other in views]) / 0.1
        terms.append(special.logsumexp(np.delete(scores, i)) - scores[i - batch])
    loss = losses.compute_simclr_loss(join_columns(views[:batch]), join_columns(views[batch:]))
    assert_allclose(loss.mean(), np.mean(terms) / (2 * batch), atol=1e-9)
