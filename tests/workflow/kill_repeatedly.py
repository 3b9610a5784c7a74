"""Kill one job many times in a row, and compare its result with an uninterrupted run's.

    python -m tests.workflow.kill_repeatedly --job holmes --kills 1000

It takes minutes, so it is not part of the test suite. Each attempt is a fork of this process, which
has already run the job once, and receives SIGKILL after a random delay.
"""

import multiprocessing
import os
import signal
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np

from openended.base.script import run_script
from openended.storage.checkpoint import Checkpoint
from tests.workflow.interruptions import create_job, read_contents

PHASES = ("loading", "computing", "saving", "writing the result")


class PacedJob:
    """Saves at most `save_limit` checkpoints in total, which spreads the kills over the job."""

    def __init__(self, job, out):
        self.job, self.out = job, out
        self.save_count = multiprocessing.RawValue("i", 0)
        self.phase = multiprocessing.RawValue("i", 0)

    def run_until_killed(self, save_limit, rng):
        """Return the phase in which the attempt was killed."""
        kill_phase, delay = rng.choice(3, p=[0.1, 0.4, 0.5]), rng.exponential(0.01)
        reader, writer = os.pipe()
        if not (pid := os.fork()):
            try:
                self._run_attempt(save_limit, kill_phase, writer)
            finally:
                os._exit(1)
        os.close(writer)
        os.read(reader, 1)
        os.close(reader)
        time.sleep(delay)
        os.kill(pid, signal.SIGKILL)
        assert os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == -signal.SIGKILL
        return PHASES[self.phase.value]

    def _run_attempt(self, save_limit, kill_phase, pipe):
        save_state, call_count = Checkpoint.save_state, 0

        def enter_phase(phase):
            self.phase.value = phase
            is_on_schedule = self.save_count.value >= save_limit - 1
            if phase == 3 or (phase >= kill_phase and is_on_schedule):
                os.write(pipe, b"1")

        def is_save_due(checkpoint):
            nonlocal call_count
            call_count += 1
            enter_phase(1)
            if call_count > 2 and self.save_count.value >= save_limit:
                os.write(pipe, b"1")
            return call_count > 1 and self.save_count.value < save_limit

        def save_and_count(checkpoint, state):
            enter_phase(2)
            save_state(checkpoint, state)
            self.save_count.value += 1
            enter_phase(1)

        def block_final_rename(event, arguments):
            if event == "os.rename" and Path(arguments[1]) == self.out:
                enter_phase(3)
                signal.pause()

        Checkpoint.is_save_due, Checkpoint.save_state = is_save_due, save_and_count
        sys.addaudithook(block_final_rename)
        sys.stderr = Path(os.devnull).open("w")  # noqa: SIM115
        enter_phase(0)
        self.job(out=self.out)


def run_uninterrupted(job, out):
    """Run `job` without saving, and return how many checkpoints it could have saved."""
    calls = []
    Checkpoint.is_save_due = lambda checkpoint: bool(calls.append(None))
    job(out=out)
    return len(calls)


def main(job: str = "holmes", kills: int = 1000, seed: int = 0) -> None:
    rng = np.random.default_rng(seed)
    with tempfile.TemporaryDirectory() as name:
        expected, out = Path(name, "expected.h5"), Path(name, "killed", "run.h5")
        function = create_job(job, Path(name))
        step_count = run_uninterrupted(function, expected)
        paced = PacedJob(function, out)
        phases = Counter(
            paced.run_until_killed(index * step_count // kills, rng) for index in range(kills)
        )
        remaining_count = run_uninterrupted(function, out)
        assert remaining_count < step_count / 10, "the attempts must have done most of the work"
        np.testing.assert_equal(read_contents(out), read_contents(expected))
        assert list(out.parent.iterdir()) == [out]
    print(f"{job}: identical after {kills} kills, while {dict(phases)}")
    print(f"The last attempt did {remaining_count} of {step_count} steps.")


if __name__ == "__main__":
    run_script(main)
