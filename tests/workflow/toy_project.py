"""A copy of the workflow in `toy/`, which runs through Snakemake or through its own scheduler."""

import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from openended.base.project import get_project_directory
from tests.workflow.fork_server import run_forked

ROOT = get_project_directory()
PRELOAD = ("openended.base.script", "openended.storage.checkpoint", "openended.storage.planner")
SNAKEMAKE = ("snakemake", "--cores", "1")


class ToyProject:
    def __init__(self, directory, *, use_snakemake):
        self.directory = shutil.copytree(Path(__file__).with_name("toy"), directory)
        self.results = directory / "results"
        self.use_snakemake = use_snakemake
        self.settings, self.offset = {"gain": 1, "steps": 2}, 0
        (directory / "scripts" / "__init__.py").touch()
        shutil.copy(ROOT / "scripts" / "run_job.py", directory / "scripts")
        for name in ("profiles", "rules"):
            (directory / name).symlink_to(ROOT / "workflow" / name)
        self.change_settings()

    def change_settings(self, **changes):
        self.settings |= changes
        (self.directory / "settings.json").write_text(json.dumps(self.settings))

    def edit_code(self, *, offset=0, revision=0):
        """Change the code hash of `simulate`. Only `offset` changes its results."""
        self.offset, script = offset, self.directory / "scripts" / "simulate.py"
        line = f"OFFSET = {offset}{' + 0' * revision}"
        script.write_text(re.sub("^OFFSET = .*", line, script.read_text(), flags=re.M))

    def get_history_path(self, seed):
        return self.results / "runs" / f"seed-{seed}.h5"

    def run_workflow(self, *flags, expected_codes=(0,), **variables):
        """Return the output of one run with the environment `variables`."""
        command = SNAKEMAKE if self.use_snakemake else ("scheduler",)
        preload = ("snakemake.cli", "snakemake.api", *PRELOAD) if self.use_snakemake else PRELOAD
        code, output = run_forked(
            [*command, *flags], cwd=self.directory, env=self._build_env(variables), preload=preload
        )
        assert code in expected_codes, output
        return output

    def start_snakemake(self, **variables):
        return subprocess.Popen(
            [sys.executable, "-m", *SNAKEMAKE],
            cwd=self.directory,
            env=self._build_env(variables),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    def run_shell(self, command):
        env = self._build_env({})
        return subprocess.run(command, shell=True, env=env, capture_output=True, text=True)

    def assert_table_is_current(self):
        """Compare the table with the formula of `simulate`, which stands for a clean rebuild."""
        gain, steps = self.settings["gain"], range(self.settings["steps"])
        expected = [str([gain * step + seed + self.offset for step in steps]) for seed in (0, 1)]
        assert (self.results / "table.csv").read_text().splitlines() == expected

    def list_history_digests(self, subdirectory="."):
        paths = (self.results / subdirectory).rglob("seed-?.h5")
        return {hashlib.sha256(path.read_bytes()).hexdigest() for path in paths if path.exists()}

    def _build_env(self, variables):
        return {
            **os.environ,
            "PATH": os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()]),
            "PYTHONPATH": os.pathsep.join([str(self.directory), str(ROOT / "src")]),
            **{name: str(value) for name, value in variables.items()},
        }
