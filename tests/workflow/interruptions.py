"""Running each kind of long job in a child process, and terminating that process."""

import multiprocessing
import os
import resource
import signal
import threading
import time
from functools import partial

from openended.analysis.holmes import vae_space
from openended.analysis.holmes.reference import write_sets
from openended.analysis.holmes.settings import SetSettings
from openended.api.explorer import run_exploration
from openended.api.parts import ExplorerInputs
from openended.base.errors import exit_on_user_error
from openended.base.interrupts import terminate_on_sigint
from openended.config.load import load_config
from openended.config.poet_parts import create_parts
from openended.poet.evolve import run_poet
from openended.storage import hdf5
from openended.storage.checkpoint import Checkpoint

EXIT_CODES = {
    "SIGKILL": -signal.SIGKILL,
    "SIGKILL while saving": -signal.SIGKILL,
    "SIGTERM": -signal.SIGTERM,
    "SIGINT": -signal.SIGINT,
    "full disk": 1,
}
JOBS = ("random", "reference", "holmes", "vae", "pretraining", "epoet20", "sbt")

# Forked from a process that has done the imports, an attempt takes a fraction of a second to start.
_PROCESSES = multiprocessing.get_context("forkserver")
_PROCESSES.set_forkserver_preload([__name__, "openended.lenia.system", "openended.poet.neat_agent"])


def create_job(name, directory):
    """Return a function of `out` that does what the job's workflow script does."""
    holmes = {
        "pretraining": {"epochs": 30},
        "exploration": {"runs": 400 if name == "random" else 200},
    }
    config = load_config({"scale": "smoke", "holmes": holmes})
    if name in config.atep.methods:
        method = config.atep.methods[name]
        parts = create_parts(method, config.atep)
        return partial(
            run_poet, method, config.atep, parts, name=name, seed=0, device="cpu", threads=1
        )
    if name == "pretraining":
        sets = [directory / f"{part}.h5" for part in ("fitting", "pretraining", "probe")]
        run_exploration(config.holmes.create_exploration_spec("random", 0), directory / "source.h5")
        sizes = SetSettings(fitting=20, training=32, validation=20, probe=20, balanced=False)
        write_sets([directory / "source.h5"], sizes, *sets)
        spec = config.holmes.create_pretraining_spec("beta_vae")
        return partial(vae_space.fit_space, spec, sets[1], sets[0], device="cpu", threads=1)
    references = config.holmes.reference_specs
    spec = (
        references["spectrum-0"]
        if name == "reference"
        else config.holmes.create_exploration_spec(name, 0)
    )
    return partial(run_exploration, spec, inputs=ExplorerInputs(device="cpu"))


def run_attempt(job, out, *, save_interval, termination=None, delay_fraction=0.0):
    """Return the exit code of `job` and its number of calls of `is_save_due`.

    Every `save_interval`th call returns True. `termination` happens after the first save, at
    `delay_fraction` of the time until the second.
    """
    check_count = _PROCESSES.Value("i", 0, lock=False)
    process = _PROCESSES.Process(
        target=_run_job, args=(job, out, save_interval, termination, delay_fraction, check_count)
    )
    process.start()
    process.join()
    return process.exitcode, check_count.value


def _run_job(job, out, save_interval, termination, delay_fraction, check_count):
    signal.signal(signal.SIGINT, signal.default_int_handler)
    times = []

    def is_save_due(checkpoint):
        check_count.value += 1
        times.append(time.monotonic())
        if termination and check_count.value == save_interval + 1:
            _schedule_termination(
                termination, delay_fraction * save_interval * (times[-1] - times[-2])
            )
        if termination in signal.Signals.__members__ and check_count.value > 2 * save_interval:
            time.sleep(60)  # However fast this machine is, the job must not finish.
            raise AssertionError(f"{termination} did not end the job")
        return check_count.value % save_interval == 0

    Checkpoint.is_save_due = is_save_due
    with exit_on_user_error(), terminate_on_sigint():
        job(out=out)


def _schedule_termination(termination, delay):
    if termination == "full disk":
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))
    elif termination == "SIGKILL while saving":
        write_state = hdf5.write_state

        def write_state_and_kill_process(group, state):
            write_state(group, state)
            if group.name.startswith("/state"):
                os.kill(os.getpid(), signal.SIGKILL)

        hdf5.write_state = write_state_and_kill_process
    else:
        threading.Timer(delay, os.kill, (os.getpid(), signal.Signals[termination])).start()


def read_contents(path):
    with hdf5.open_file(path, None) as file:
        return hdf5.read_state(file)
