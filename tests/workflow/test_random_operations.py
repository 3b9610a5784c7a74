"""Seeded random sequences of edits, runs, kills and file operations on the toy workflow.

No finished history may disappear, and every successful run must leave the table of a clean rebuild.
Set SEQUENCE_ROUNDS to multiply the number of sequences.
"""

import os
import random
import shutil
import signal
import time

import pytest

from tests.workflow.toy_project import ToyProject

ROUNDS = int(os.environ.get("SEQUENCE_ROUNDS", 1))


class RandomUser:
    """With `uses_touch`, code edits change no result, since --touch declares exactly that."""

    def __init__(self, project, seed, *, uses_touch):
        self.project, self.rng, self.uses_touch = project, random.Random(seed), uses_touch

    def change_settings(self):
        self.project.change_settings(**{self.rng.choice(["gain", "steps"]): self.rng.randint(1, 3)})

    def edit_code(self):
        offset = 0 if self.uses_touch else 100 * self.rng.randrange(2)
        self.project.edit_code(offset=offset, revision=self.rng.randrange(2))

    def copy_history(self):
        """Put any finished history at an output path, as a file or a link, with its old time."""
        if sources := sorted(self.project.results.glob("*/runs/seed-?/*/seed-?.h5")):
            source, target = self.rng.choice(sources), self._choose_history_path()
            target.parent.mkdir(exist_ok=True)
            target.unlink(missing_ok=True)
            shutil.copy2(source, target) if self.rng.randrange(2) else target.symlink_to(source)

    def write_foreign_file(self):
        path = self._choose_output_path()
        if path.exists():
            path.unlink()
            path.write_bytes(self.rng.randbytes(8))

    def change_modification_time(self):
        if (path := self._choose_output_path()).exists():
            timestamp = time.time() + self.rng.choice([-1e6, 0, 1e6])
            os.utime(path, (timestamp, timestamp), follow_symlinks=False)

    def delete_output(self):
        self._choose_output_path().unlink(missing_ok=True)

    def delete_records(self):
        shutil.rmtree(self.project.results / "records", ignore_errors=True)

    def run_with_fault(self):
        fault = self.rng.choice([{"FAIL_AT": "start"}, {"FAIL_AT": "end"}, {}, {}, {}, {}])
        flags = self.rng.choice([[], [], ["--forceall"], ["--touch"] * self.uses_touch])
        fault = fault or {"KILL_AT": self.rng.randint(1, 45)}
        self._run_without_loss(*flags, expected_codes=(0, 1, -signal.SIGKILL), **fault)

    def run_touch(self):
        self._run_without_loss("--touch" if self.uses_touch else "--dry-run")

    def run_to_completion(self):
        self._run_without_loss()
        self.project.assert_table_is_current()
        assert "Nothing to be done" in self._run_without_loss("--dry-run")

    def perform_operation(self):
        operations = [
            *[self.change_settings, self.run_with_fault, self.run_to_completion] * 3,
            *[self.edit_code, self.copy_history] * 2,
            *[self.write_foreign_file, self.change_modification_time, self.delete_output],
            *[self.delete_records, self.run_touch],
        ]
        stored, operation = self.project.list_history_digests("store"), self.rng.choice(operations)
        print(operation.__name__)
        operation()
        assert stored <= self.project.list_history_digests("store")

    def _run_without_loss(self, *flags, **options):
        before = self.project.list_history_digests()
        output = self.project.run_workflow(*flags, **options)
        assert before <= self.project.list_history_digests()
        assert "Traceback" not in output, output
        return output

    def _choose_history_path(self):
        return self.project.get_history_path(self.rng.randrange(2))

    def _choose_output_path(self):
        return self.rng.choice([self._choose_history_path(), self.project.results / "table.csv"])


@pytest.mark.parametrize(
    ("use_snakemake", "operation_count", "seed"),
    [
        *((False, 60, seed) for seed in range(2 * ROUNDS)),
        *((True, 16, 2 * seed + 1) for seed in range(ROUNDS)),
    ],
)
def test_random_operations_preserve_histories_and_keep_table_current(
    tmp_path, use_snakemake, operation_count, seed
):
    project = ToyProject(tmp_path / "toy", use_snakemake=use_snakemake)
    user = RandomUser(project, seed, uses_touch=seed % 4 in (1, 2))
    user.run_to_completion()
    for _ in range(operation_count):
        user.perform_operation()
    user.run_to_completion()
