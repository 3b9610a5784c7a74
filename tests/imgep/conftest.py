import pytest

import openended


@pytest.fixture(scope="package")
def holmes():
    return openended.explore("holmes", scale="smoke", seed=5, threads=1)
