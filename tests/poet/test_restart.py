import pytest

from tests.poet.factories import create_loop
from tests.poet.fakes import create_fake_context


@pytest.mark.parametrize(
    ("scores", "restart_after", "expected_step_counts"),
    [
        ([24] * 5, 2, [1, 2, 1, 2, 1]),
        ([25, 0, 0, 0, 0], 2, [1, 2, 3, 4, 1]),
        ([0, 25, 0, 25, 0], 2, [1, 2, 3, 4, 5]),
        ([200, 0, 0, 0, 0], 2, [1, 2, 3, 4, 5]),
        ([0] * 5, None, [1, 2, 3, 4, 5]),
    ],
)
def test_first_agent_is_restarted_after_a_period_below_the_criterion(
    monkeypatch, scores, restart_after, expected_step_counts
):
    context = create_fake_context(
        monkeypatch,
        lambda *_: scores[loop.state.iteration],
        loop={"restart_after": restart_after, "validation_interval": 1},
        es={"population": 2},
    )
    loop, step_counts = create_loop("epoet20", context.settings), []
    for _ in scores:
        loop.run_iteration()
        step_counts.append(loop.state.pairs[0].agent.step_count)
    assert step_counts == expected_step_counts
