from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager

import pytest

import openended
from tests.api.helpers import assert_equal_histories, create_arguments
from tests.imgep import systems

# A class that is loaded from a file cannot be pickled by reference.
ARGUMENTS = create_arguments(system=f"{systems.__file__}:UnstableDisc", batch_size=4)


@contextmanager
def open_dask_executor():
    from distributed import Client

    with Client(processes=False, dashboard_address=None, threads_per_worker=2) as client:
        yield client.get_executor()


@pytest.mark.parametrize(
    "open_executor",
    [lambda: ThreadPoolExecutor(3), lambda: ProcessPoolExecutor(2), open_dask_executor],
    ids=["threads", "processes", "dask"],
)
def test_executor_does_not_change_the_history(open_executor):
    with open_executor() as executor:
        history = openended.explore("frontier", executor=executor, **ARGUMENTS)
        assert executor.submit(abs, -1).result() == 1
    assert_equal_histories(history, openended.explore("frontier", **ARGUMENTS))


def test_executor_in_the_config_runs_the_rollouts(tmp_path):
    (tmp_path / "pool.py").write_text(
        "from concurrent.futures import ThreadPoolExecutor\n"
        "class Pool(ThreadPoolExecutor):\n"
        "    def submit(self, *arguments):\n"
        "        raise LookupError('submitted')\n"
    )
    config = {"holmes": {"executor": f"{tmp_path}/pool.py:Pool"}}
    with pytest.raises(LookupError, match="submitted"):
        openended.explore("random", **ARGUMENTS | {"config": config})
