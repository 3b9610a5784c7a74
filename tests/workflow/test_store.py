"""The result store, case by case, on the toy workflow."""

import json
import os
import shutil
import signal
import stat
from contextlib import suppress

import h5py
import pytest
from typer.testing import CliRunner

from openended.cli import app
from openended.storage.digests import compute_digest
from openended.storage.store import ResultStore, is_store_directory, is_stored_result
from tests.workflow.project import wait_until
from tests.workflow.toy_project import ToyProject


@pytest.fixture
def toy(tmp_path):
    """The toy workflow after one run by its fast scheduler."""
    project = ToyProject(tmp_path / "toy", use_snakemake=False)
    project.run_workflow()
    return project


@pytest.fixture
def snakemake_toy(tmp_path):
    return ToyProject(tmp_path / "toy", use_snakemake=True)


def count_computed_steps(project, *flags):
    output = project.run_workflow(*flags)
    project.assert_table_is_current()
    return output.count("computed step")


def run_prune(project, *options, answer=None):
    return CliRunner().invoke(app, ["prune", str(project.results), *options], input=answer)


def convert_to_released_layout(project):
    """Leave regular files, and records with the fields that version 0.1 wrote."""
    for seed in (0, 1):
        path = project.get_history_path(seed)
        path.resolve().replace(path)
        params = [repr("0123456789abcdef"), repr(json.dumps(project.settings))]
        record = {"record_format_version": 6, "params": params, "input": []}
        (project.results / f"records/runs/{path.name}.json").write_text(json.dumps(record))
    shutil.rmtree(project.results / "store")


def test_an_output_is_a_link_to_a_read_only_file_in_the_store(toy, tmp_path):
    link = toy.get_history_path(0)
    assert not link.stat().st_mode & (stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH)
    assert is_stored_result(link)
    assert is_store_directory(toy.results / "store")
    (tmp_path / "outside.h5").symlink_to(link)
    assert not is_stored_result(tmp_path / "outside.h5")


def test_reverting_settings_reuses_stored_entries(snakemake_toy):
    for gain, expected_steps in [(1, 4), (2, 4)]:
        snakemake_toy.change_settings(gain=gain)
        assert count_computed_steps(snakemake_toy) == expected_steps
    snakemake_toy.change_settings(gain=1)
    assert "rule simulate" not in snakemake_toy.run_workflow()
    snakemake_toy.assert_table_is_current()

    assert count_computed_steps(snakemake_toy, "--forcerun", "results/runs/seed-1.h5") == 2
    assert len(list(snakemake_toy.results.glob("store/runs/seed-1/*/seed-1.h5"))) == 3


def test_the_command_in_a_log_reruns_the_job_unless_its_code_was_edited(snakemake_toy):
    toy = snakemake_toy
    toy.run_workflow("results/runs/seed-0.h5", FAIL_AT="start", expected_codes=[1])
    command = (
        (toy.results / "logs/seed-0.log").read_text().splitlines()[0].removeprefix("Command: ")
    )
    toy.edit_code(offset=1)
    assert "was edited after this command was logged" in toy.run_shell(command).stderr
    toy.edit_code(offset=0)
    assert toy.run_shell(command).returncode == 0
    assert count_computed_steps(toy) == 2


def test_the_database_backend_does_not_bypass_the_records(snakemake_toy):
    snakemake_toy.run_workflow()
    snakemake_toy.change_settings(gain=2)
    output = snakemake_toy.run_workflow("--dry-run", "--persistence-backend", "db")
    assert output.count("rule simulate") == 2


def test_failed_rerun_keeps_previous_result_usable_and_unpruned(toy):
    toy.edit_code(offset=5)
    toy.run_workflow(FAIL_AT="start", expected_codes=[1])
    assert "Unused directories: 0" in run_prune(toy, "--yes").output
    toy.edit_code(offset=0)
    assert count_computed_steps(toy) == 0


def test_a_job_that_fails_after_writing_its_output_loses_no_work(toy):
    """SLURM treats a job that ends between its time limit and the kill in the same way."""
    toy.change_settings(gain=2)
    toy.run_workflow(FAIL_AT="end", expected_codes=[1])
    assert count_computed_steps(toy) == 2


def test_larger_budget_extends_entry_with_next_smaller_budget(toy):
    for changes, expected_steps in [
        ({"steps": 5}, 3),
        ({"steps": 7}, 2),
        ({"steps": 4}, 2),
        ({"steps": 8, "gain": 2}, 8),
    ]:
        toy.change_settings(**changes)
        assert count_computed_steps(toy) == 2 * expected_steps
    toy.edit_code(offset=1)
    toy.change_settings(steps=9)
    assert count_computed_steps(toy) == 2 * 9


@pytest.mark.parametrize("output", ["runs/seed-0.h5", "table.csv"])
def test_an_unknown_file_is_moved_into_the_store_with_a_message(toy, output):
    path = toy.results / output
    path.unlink()
    path.write_text("my own work")
    toy.run_workflow("--dry-run")
    assert path.read_text() == "my own work"
    message = toy.run_workflow()
    (moved,) = toy.results.glob(f"store/**/found-*/{path.name}")
    assert moved.read_text() == "my own work"
    assert f"Saved results/{output} in {moved.parent.relative_to(toy.directory)}" in message
    toy.assert_table_is_current()


def test_a_stored_file_that_was_overwritten_in_place_is_computed_again(toy):
    target = toy.get_history_path(0)
    target.chmod(0o644)
    shutil.copy2(toy.get_history_path(1), target)
    toy.run_workflow("--touch")
    assert count_computed_steps(toy) == 2


def test_mtime_preserving_write_invalidates_cached_digest(tmp_path):
    path = tmp_path / "large.h5"
    path.write_bytes(bytes(2**20))
    before, status = compute_digest(path, persist=True), path.stat()
    while path.stat().st_ctime_ns == status.st_ctime_ns:
        path.write_bytes(b"\1" * 2**20)
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert compute_digest(path) != before


@pytest.mark.parametrize("excluded", [(), ("store",), ("records",)])
@pytest.mark.parametrize("keep_links", [True, False])
def test_a_copied_results_directory_needs_no_computation(toy, keep_links, excluded):
    original = toy.results.rename(toy.directory / "original")
    ignore = shutil.ignore_patterns(*excluded)
    shutil.copytree(original, toy.results, keep_links, ignore, copy_function=shutil.copy)
    has_only_dangling_links = keep_links and "store" in excluded
    assert count_computed_steps(toy) == (4 if has_only_dangling_links else 0)


def test_touch_accepts_other_code_but_not_other_settings(toy):
    toy.edit_code(revision=1)
    toy.run_workflow("--touch")
    assert "Nothing to be done" in toy.run_workflow()
    toy.change_settings(gain=2)
    assert "--touch did not accept results/runs/seed-0.h5" in toy.run_workflow("--touch")
    assert count_computed_steps(toy) == 4


@pytest.mark.parametrize("runs_first", [False, True])
def test_released_directory_is_migrated_without_data_loss(toy, runs_first):
    convert_to_released_layout(toy)
    toy.get_history_path(0).chmod(0o644)
    with h5py.File(toy.get_history_path(0), "r+") as file:
        file.attrs["settings"] = '{"gain": 1}'  # As if `steps` had been added later.
    released = toy.list_history_digests()
    if runs_first:
        toy.run_workflow(FAIL_AT="start", expected_codes=[1])
    toy.run_workflow("--touch")
    assert count_computed_steps(toy) == 0
    assert toy.list_history_digests("runs") == toy.list_history_digests("store") == released


def test_touch_does_not_accept_a_released_history_of_another_seed(toy):
    convert_to_released_layout(toy)
    toy.get_history_path(0).unlink()
    shutil.copy2(toy.get_history_path(1), toy.get_history_path(0))
    toy.run_workflow("--touch")
    assert count_computed_steps(toy) == 2


@pytest.mark.parametrize("pause_point", ["step 0", "step 1", "table"])
def test_stale_job_does_not_replace_a_newer_result(snakemake_toy, pause_point):
    toy, flag = snakemake_toy, snakemake_toy.directory / "paused"
    with toy.start_snakemake(PAUSE_AT=pause_point) as first:
        try:
            wait_until(flag.exists)
            refusal = toy.run_workflow(expected_codes=[1])
            assert f"output='results' is locked by process {first.pid} on" in refusal
            first.kill()
            first.wait()
            toy.change_settings(gain=2)
            toy.run_workflow()
            flag.unlink()
            assert "Stopped: a newer workflow run" in first.stdout.read()
        finally:
            with suppress(ProcessLookupError):
                os.killpg(first.pid, signal.SIGKILL)
    toy.assert_table_is_current()
    assert "Nothing to be done" in toy.run_workflow()
    finished = list(toy.results.glob("store/runs/*/*/seed-?.h5"))
    assert len(finished) == {"step 0": 2, "step 1": 3, "table": 4}[pause_point]


def test_prune_lists_sizes_and_deletes_only_unused_entries_after_confirmation(toy):
    toy.change_settings(gain=2)
    toy.run_workflow()
    checkpoint = toy.results / "runs" / "seed-0.h5.checkpoint-0123456789abcdef-01234567"
    checkpoint.mkdir()
    (checkpoint / "state.h5").write_bytes(bytes(7000))
    (toy.results / "mine.checkpoint-500").mkdir()
    assert "Unused directories: 2" in run_prune(toy, "--dry-run").output
    for options, answer in [((), "n\n"), ((), ""), (("--dry-run", "--yes"), None)]:
        listing = run_prune(toy, "--checkpoints", *options, answer=answer).output
        assert f"7.0 kB  {checkpoint}  (checkpoint of unfinished work)" in listing
        assert "Unused directories: 3" in listing
        assert len(toy.list_history_digests()) == 4
    assert "Deleted" in run_prune(toy, answer="y\n").output
    assert toy.list_history_digests() == toy.list_history_digests("runs")
    assert checkpoint.exists()
    run_prune(toy, "--checkpoints", "--yes")
    assert not checkpoint.exists()
    assert (toy.results / "mine.checkpoint-500").exists()
    assert "Nothing to be done" in toy.run_workflow()


def test_prune_keeps_every_version_of_a_file_that_study_answers_may_refer_to(toy):
    toy.change_settings(gain=2)
    toy.run_workflow()
    (toy.results / "runs" / "answers-0123456789ab.json").touch()
    assert "Unused directories: 0" in run_prune(toy, "--yes").output


def test_new_entry_with_smaller_budget_does_not_invalidate_checkpoint(toy):
    toy.change_settings(steps=9)
    toy.run_workflow(FAIL_AT="step 7", expected_codes=[1])
    toy.change_settings(steps=3)
    toy.run_workflow()
    toy.change_settings(steps=9)
    assert count_computed_steps(toy) == (9 - 8) + (9 - 3)


def test_prune_refuses_a_directory_that_is_in_use_or_holds_no_results(toy):
    with ResultStore(toy.results).acquire_lock():
        assert "is locked by process" in str(run_prune(toy, "--yes").exception)
    shutil.rmtree(toy.results / "records")
    assert "is not a results directory" in str(run_prune(toy, "--yes").exception)
