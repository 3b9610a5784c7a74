"""A copy of the project, to run the real workflow in and to edit."""

import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import yaml

from openended.base.project import get_project_directory
from tests.workflow.fork_server import run_forked

_PARTS = ("Snakefile", "config", "envs", "examples", "profiles", "scripts", "src", "workflow")
_PRELOAD = ("h5py", "pydantic.main", "snakemake.api", "snakemake.cli")
_TARGET_RULES = {"all", "default", "holmes", "atep"}


@dataclass(frozen=True)
class Project:
    directory: Path

    @classmethod
    def create_copy(cls, directory):
        """Times and `__pycache__` are copied too, so that Numba compiles nothing twice."""
        directory.mkdir(parents=True)
        for part in _PARTS:
            source = get_project_directory() / part
            (shutil.copytree if source.is_dir() else shutil.copy2)(source, directory / part)
        return cls(directory)

    @property
    def results(self):
        return self.directory / "results" / "smoke"

    def start_module(self, module, *arguments, cwd=None, env=None):
        """Start ``python -m module`` on this copy's library, with stderr merged into stdout."""
        return subprocess.Popen(
            [sys.executable, "-m", module, *map(str, arguments)],
            cwd=cwd or self.directory,
            env=self._build_env(env),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    def run_module(self, module, *arguments, status=0, cwd=None, env=None):
        """Return the output of ``python -m module``, which must exit with `status`."""
        exit_code, output = run_forked(
            [module, *arguments],
            cwd=cwd or self.directory,
            env=self._build_env(env),
            preload=_PRELOAD,
        )
        assert exit_code == status, output[-5000:]
        return output

    def _build_env(self, variables):
        env = {**os.environ, "PYTHONPATH": str(self.directory / "src"), **(variables or {})}
        env.pop("PYTHONDONTWRITEBYTECODE", None)
        return env

    def run_reproduce(self, *arguments, **options):
        command = ("reproduce", "--scale", "smoke", "--device", "cpu", "--cores", 2)
        return self.run_module("openended.cli", *command, *arguments, **options)

    def build_snakemake_arguments(self, *arguments, **settings):
        config = self.directory / "settings.yaml"
        config.write_text(yaml.safe_dump({"scale": "smoke", "device": "cpu", **settings}))
        return (*arguments, "--snakefile", self.directory / "Snakefile", "--configfile", config)

    def run_snakemake(self, *arguments, settings=None, **options):
        arguments = self.build_snakemake_arguments(*arguments, **(settings or {}))
        return self.run_module("snakemake", *arguments, **options)

    def list_planned_jobs(self, *arguments, cwd=None, **settings):
        """Return the names of the jobs that a dry run lists."""
        return parse_job_names(
            self.run_snakemake(*arguments, "--dry-run", settings=settings, cwd=cwd)
        )

    @contextmanager
    def edit_files(self, *files, edit=lambda text: f"{text}\nEDITED = True\n"):
        """Apply `edit` to the text of `files`, then restore their content and times."""
        paths = [self.directory / file for file in files]
        before = [(path.read_bytes(), path.stat()) for path in paths]
        try:
            for path in paths:
                path.write_text(edit(path.read_text("utf-8")), "utf-8")
            yield
        finally:
            for path, (content, stat) in zip(paths, before, strict=True):
                path.write_bytes(content)
                os.utime(path, ns=(stat.st_atime_ns, stat.st_mtime_ns))


def parse_job_blocks(output):
    """Map job names such as "explore_learned seed=0 variant=vae" to what Snakemake printed."""
    blocks = {}
    for rule, block in re.findall(r"^ *(?:local)?rule (\w+):\n((?: +\S.*\n)+)", output, re.M):
        if rule not in _TARGET_RULES:
            wildcards = re.search(r"wildcards: (.*)", block)
            blocks[" ".join([rule, *sorted(wildcards[1].split(", ") if wildcards else [])])] = block
    return blocks


def parse_job_names(output):
    return set(parse_job_blocks(output))


def select_jobs(jobs, *patterns):
    """Return the jobs with all words of any pattern. Each pattern must match at least one job."""
    found = [{job for job in jobs if set(p.split()) <= set(job.split())} for p in patterns]
    assert all(found), patterns
    return set().union(*found)


def wait_until(condition, timeout=300):
    deadline = time.monotonic() + timeout
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)
