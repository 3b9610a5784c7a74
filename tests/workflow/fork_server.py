"""Runs Python programs in forks of one process that has already imported the slow libraries."""

import atexit
import importlib
import json
import os
import runpy
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path


def run_forked(arguments, *, cwd, env, preload):
    """Return the exit code and output of ``python -m ARGUMENTS``, with `preload` imported."""
    server = _start_server(preload)
    with tempfile.NamedTemporaryFile("r", encoding="utf-8") as output:
        request = [list(map(str, arguments)), str(cwd), env, output.name]
        print(json.dumps(request), file=server.stdin, flush=True)
        return int(server.stdout.readline()), output.read()


@cache
def _start_server(preload):
    command = [sys.executable, "-P", __file__, *preload]
    server = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    atexit.register(server.communicate)
    return server


def _serve_requests():
    for module in sys.argv[1:]:
        importlib.import_module(module)
    for line in sys.stdin:
        if not (pid := os.fork()):
            return _run_request(*json.loads(line))
        print(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), flush=True)
    return None


def _run_request(arguments, cwd, env, output_path):
    os.setsid()
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    with Path(output_path).open("a") as output, Path(os.devnull).open() as no_input:
        for descriptor, stream in enumerate((no_input, output, output)):
            os.dup2(stream.fileno(), descriptor)
    sys.stdout.reconfigure(line_buffering=True)
    sys.path[:0] = [cwd, *filter(None, env.get("PYTHONPATH", "").split(os.pathsep))]
    sys.argv, sys.orig_argv = arguments, [sys.executable, "-m", *arguments]
    runpy.run_module(arguments[0], run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    _serve_requests()
