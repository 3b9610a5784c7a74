import os

import numpy as np
import pytest

from tests.workflow.interruptions import EXIT_CODES, JOBS, create_job, read_contents, run_attempt


@pytest.mark.parametrize("seed", range(int(os.environ.get("KILL_ROUNDS", 1))))
@pytest.mark.parametrize("name", JOBS)
def test_a_job_resumed_after_each_kind_of_termination_equals_an_uninterrupted_one(
    name, tmp_path, seed
):
    rng = np.random.default_rng([seed, JOBS.index(name)])
    job = create_job(name, tmp_path)
    expected, out = tmp_path / "expected.h5", tmp_path / "interrupted" / "run.h5"
    code, check_count = run_attempt(job, expected, save_interval=10**9)
    assert code == 0

    for termination in rng.permutation(list(EXIT_CODES)).tolist():
        save_interval = int(rng.integers(2, max(3, check_count // 8)))
        code, _ = run_attempt(
            job,
            out,
            save_interval=save_interval,
            termination=termination,
            delay_fraction=rng.random(),
        )
        assert code == EXIT_CODES[termination]
        assert not out.exists()

    code, remaining_count = run_attempt(job, out, save_interval=10**9)
    assert code == 0
    assert remaining_count <= check_count - len(EXIT_CODES), "each attempt must have kept some work"
    np.testing.assert_equal(read_contents(out), read_contents(expected))
    assert list(out.parent.iterdir()) == [out]
