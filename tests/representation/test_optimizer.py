"""Both forms of the row-wise Adam against one `torch.optim.Adam` for each row."""

import numpy as np
import pytest
import torch

from openended.representation.optimizer import PartState, update_masked_rows, update_selected_rows

from .oracle_checks import assert_close, create_tensors


def create_state(rows):
    return PartState(torch.zeros(2, *rows.shape), torch.zeros(len(rows), dtype=torch.float64))


@pytest.mark.parametrize("update", [update_selected_rows, update_masked_rows])
def test_masked_row_updates_match_torch_adam(update):
    (rows,) = create_tensors((3, 50))
    state, expected = create_state(rows), [row.clone().requires_grad_() for row in rows]
    optimizers = [torch.optim.Adam([row], lr=0.01, weight_decay=0.1) for row in expected]
    for step in range(40):
        is_reached = torch.tensor([True, step % 3 == 1, False])
        update(rows, rows.cos() * is_reached[:, None], state, is_reached, 0.01, 0.1)
        for index in is_reached.nonzero()[:, 0]:
            expected[index].grad = expected[index].detach().cos()
            optimizers[index].step()
    assert_close(rows, torch.stack(expected), 1e-5)
    assert torch.equal(rows[2], expected[2])
    assert state.step_counts.tolist() == [40, 13, 0]
    assert not state.moments[:, 2].any()


def test_unused_weights_decay_to_zero_without_becoming_denormal():
    rows = torch.linspace(-0.1, 0.1, 50)[None]
    state = create_state(rows)
    for _ in range(2500):
        update_selected_rows(rows, torch.zeros_like(rows), state, torch.tensor([True]), 1e-3, 1e-5)
        values = np.abs(np.append(state.moments, rows))
        assert not ((values > 0) & (values < np.finfo(np.float32).tiny)).any()
    assert not rows.any()
