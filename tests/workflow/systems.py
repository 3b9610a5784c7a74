"""Users' systems whose jobs take time, and no CPU."""

import os
import sys
import time
from pathlib import Path

import numpy as np


class Slow:
    size = 32

    def sample(self, rng):
        return {"level": rng.random()}

    def mutate(self, parameters, rng):
        return self.sample(rng)

    def run(self, parameters):
        time.sleep(float(os.environ.get("SECONDS_PER_RUN", 0)))
        return np.eye(self.size) * parameters["level"]


class Waiting(Slow):
    """Each job creates a file named after its process and GPU, then waits for the file `go`."""

    def __init__(self):
        directory, deadline = Path(__file__).parent, time.monotonic() + 600
        if sys.argv[0].endswith("explore.py"):
            (directory / f"job-{os.getpid()}-on-{os.environ.get('CUDA_VISIBLE_DEVICES')}").touch()
            while not (directory / "go").exists() and time.monotonic() < deadline:
                time.sleep(0.05)
