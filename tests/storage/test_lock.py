import errno
import fcntl
import os
import socket
import subprocess
import sys

import pytest

from openended.base.errors import InputError
from openended.storage.lock import LockedError, OutputLock

# The forked child stands for a worker of a process pool that outlives its parent.
HOLDER = """
import os, sys
from openended.storage.lock import OutputLock

with OutputLock(sys.argv[1]):
    if not os.fork():
        print("locked", flush=True)
    sys.stdin.read()
"""


def test_lock_reports_holder_and_is_released_when_holder_is_killed(tmp_path):
    out = tmp_path / "run.h5"
    command = [sys.executable, "-c", HOLDER, out]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        with pytest.raises(LockedError) as error:
            OutputLock(out)
        expected = f"out='{out}' is locked by process {holder.pid} on {socket.gethostname()}"
        assert str(error.value) == expected
        holder.kill()
        holder.wait()
        OutputLock(out).release_lock()
    assert list(tmp_path.iterdir()) == []


def test_lock_in_with_block_is_not_reentrant_for_equivalent_paths(tmp_path):
    (tmp_path / "alias").symlink_to(".")
    with OutputLock(tmp_path / "run.h5"), pytest.raises(LockedError, match=str(os.getpid())):
        OutputLock(tmp_path / "alias" / "run.h5")
    assert OutputLock(tmp_path / "run.h5").is_held


def test_a_lock_outside_a_with_block_is_replaced_by_the_same_process(tmp_path):
    first, second = OutputLock(tmp_path / "run.h5"), OutputLock(tmp_path / "run.h5")
    assert (first.is_held, second.is_held) == (False, True)


@pytest.mark.parametrize("directory", ["file", "/proc"])
def test_an_unwritable_directory_is_an_input_error(directory, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match=f"cannot write to the directory .*{directory}"):
        OutputLock(tmp_path / directory / "run.h5")


def test_a_file_system_without_locks_is_usable(tmp_path, monkeypatch):
    def refuse_lock(*arguments):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(fcntl, "flock", refuse_lock)
    assert OutputLock(tmp_path / "run.h5").is_held
