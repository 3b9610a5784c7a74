"""Real jobs: edits during a run, GPU assignment, the cluster profile and use as a module."""

import os
import re
import shutil
import signal
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

import openended
from openended.imgep.history import History
from openended.storage.store import ResultStore
from tests.workflow.interruptions import read_contents
from tests.workflow.project import parse_job_blocks, parse_job_names, select_jobs, wait_until

RANDOM = "results/smoke/holmes/runs/random/seed-{}.h5"


class PausedWorkflows:
    """Snakemake runs whose jobs pause until `resume_jobs` is called."""

    def __init__(self, project, directory):
        self.project, self.directory, self.processes = project, directory, []
        self.system = shutil.copy(Path(__file__).with_name("systems.py"), directory)

    def build_settings(self, runs=70, **others):
        holmes = {"system": f"{self.system}:Waiting", "exploration": {"runs": runs}}
        return {"holmes": holmes, **others}

    def start_workflow(self, *arguments, jobs=1, env=None, **others):
        """Start Snakemake, and return when `jobs` jobs have paused."""
        arguments = self.project.build_snakemake_arguments(
            *arguments, **self.build_settings(**others)
        )
        process = self.project.start_module("snakemake", *arguments, env=env)
        self.processes.append(process)
        wait_until(lambda: len(self.list_paused_jobs()) >= jobs or process.poll() is not None)
        assert process.poll() is None, process.stdout.read()
        return process

    def list_paused_jobs(self):
        return list(self.directory.glob("job-*"))

    def resume_jobs(self):
        (self.directory / "go").touch()


@pytest.fixture
def paused(project, tmp_path):
    runs = PausedWorkflows(project, tmp_path)
    yield runs
    for process in runs.processes:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        process.stdout.close()


def test_change_from_another_working_directory_is_detected(project, paused, tmp_path):
    paused.resume_jobs()
    command = (project.directory / RANDOM.format(0), "--cores", 1)
    first_settings, second_settings = (
        paused.build_settings(runs, output=str(project.results)) for runs in (70, 80)
    )
    project.run_snakemake(*command, settings=first_settings)
    project.run_snakemake(*command, settings=second_settings, cwd=tmp_path)
    assert "A run will link" in project.run_snakemake(
        *command, "--dry-run", settings=first_settings
    )
    assert not parse_job_names(project.run_snakemake(*command, settings=first_settings))
    assert len(History(command[0])) == 70


@pytest.mark.parametrize(("addition", "refused"), [("# A comment.", False), ("EDITED = 1", True)])
def test_a_job_refuses_code_that_changed_after_snakemake_started(
    project, paused, addition, refused
):
    process = paused.start_workflow(RANDOM.format(0), RANDOM.format(1), "--cores", 1)
    with project.edit_files("src/openended/lenia/rule.py", edit=lambda text: f"{text}{addition}\n"):
        paused.resume_jobs()
        output = process.communicate()[0]
    assert ("rule.py was edited after the workflow started" in output) == refused
    assert (len(list(project.results.glob("holmes/runs/random/*.h5"))) < 2) == refused


def test_editing_a_sibling_module_of_a_user_system_reruns_its_explorations(project, paused):
    system, target = Path(paused.system), RANDOM.format(0)
    system.write_text(f"{system.read_text()}\n\ndef later():\n    import helper\n")
    system.with_name("helper.py").write_text("VALUE = 1\n")
    paused.resume_jobs()
    project.run_snakemake(target, "--cores", 1, settings=paused.build_settings())
    with project.edit_files(system.with_name("helper.py")):
        assert project.list_planned_jobs(target, **paused.build_settings())


def test_a_users_data_file_is_tracked_and_must_not_change_during_a_run(project, paused):
    system = Path(paused.system)
    data = system.with_name("data.txt")
    data.write_text("1")
    system.write_text(f"{system.read_text()}\nWaiting.data_files = [{str(data)!r}]\n")
    process = paused.start_workflow(RANDOM.format(0), RANDOM.format(1), "--cores", 1)
    data.write_text("2")
    paused.resume_jobs()
    assert "data file was edited after the workflow started" in process.communicate()[0]
    assert not list(project.results.glob("holmes/runs/random/*.h5"))


def test_guided_trees_and_larger_budgets_start_from_stored_rollouts(project):
    target = "results/smoke/holmes/runs/holmes_slp/seed-0.h5"
    log = project.results / "logs/explore/holmes_slp/seed-0.log"
    project.run_snakemake(target, "--cores", 1, settings={"holmes": {"exploration": {"runs": 160}}})
    assert int(re.search(r"resuming at (\d+)/160", log.read_text())[1]) > 0
    project.run_snakemake(target, "--cores", 1)
    assert "resuming at 160/200" in log.read_text()
    expected = openended.explore("holmes_slp", scale="smoke", device="cpu", threads=1)
    np.testing.assert_equal(read_contents(project.directory / target), read_contents(expected.path))


def test_cuda_without_a_gpu_stops_before_any_job(project):
    output = project.run_reproduce("--device", "cuda", env={"CUDA_VISIBLE_DEVICES": ""}, status=1)
    assert "no GPU is visible" in output
    assert "Traceback" not in output
    assert not parse_job_names(output)


@pytest.mark.parametrize("name", ["1e3", "l'été: 🌱 #1'"])
def test_output_option_is_used_verbatim(project, name):
    with ResultStore(project.directory / name).acquire_lock():
        output = project.run_reproduce("atep", "--output", name, status=1)
    assert f"output={name!r} is locked by process {os.getpid()}" in output


def test_jobs_are_distributed_across_local_gpus(project, paused, tmp_path):
    tool = tmp_path / "nvidia-smi"
    tool.write_text("#!/bin/sh\necho GPU-a; echo GPU-b; echo GPU-c\n")
    tool.chmod(0o755)
    env = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "CUDA_VISIBLE_DEVICES": "0,2"}
    targets = [f"results/smoke/holmes/runs/vae/seed-{seed}.h5" for seed in range(3)]
    process = paused.start_workflow(*targets, "--cores", 8, jobs=2, env=env, device="cuda")
    os.killpg(process.pid, signal.SIGKILL)
    assert sorted(job.name.rpartition("-")[2] for job in paused.list_paused_jobs()) == ["0", "2"]
    assert len(parse_job_names(process.stdout.read())) == 2


@pytest.mark.parametrize(
    ("partition", "device", "gpus"),
    [("all", "auto", True), ("all", "cpu", False), ("", "auto", False), ("", "cuda", True)],
)
def test_cluster_profile_requests_gpus_only_for_gpu_jobs(project, partition, device, gpus):
    def set_gpu_partition(text):
        return text.replace('gpu_partition: ""', f"gpu_partition: {partition}")

    profile = "workflow/profiles/slurm"
    with project.edit_files(f"{profile}/config.yaml", edit=set_gpu_partition):
        output = project.run_snakemake("-n", "--profile", profile, settings={"device": device})
    jobs = parse_job_blocks(output)
    on_gpu = {job for job, block in jobs.items() if re.search(r"\bgpu=1", block)}
    # Left to "auto", the walker takes a GPU only if the `cuda` extra is installed.
    walkers = select_jobs(jobs, "evolve")
    assert on_gpu - walkers == (
        select_jobs(jobs, "explore_learned", "vae_space") if gpus else set()
    )
    if device != "auto":
        assert on_gpu & walkers == (walkers if gpus else set())
    moved = {job for job, block in jobs.items() if "slurm_partition=all" in block}
    assert moved == (on_gpu if partition else set())
    assert all("mem_mb=" in block and "runtime=" in block for block in jobs.values())


def test_the_workflow_works_as_a_module(project, tmp_path):
    host = tmp_path / "host"
    host.mkdir()
    (host / "Snakefile").write_text(
        "module papers:\n"
        f"    snakefile: {str(project.directory / 'workflow/Snakefile')!r}\n"
        "    config: {'scale': 'smoke', 'output': 'papers'}\n"
        "use rule * from papers as papers_*\n"
        "rule mine:\n"
        "    input: 'papers/holmes/runs/random/seed-0.h5'\n"
        "    output: 'mine.h5'\n"
        "    shell: 'cp {input} {output}'\n"
    )
    project.run_module("snakemake", "mine", "--cores", 1, cwd=host)
    assert len(History(host / "mine.h5")) == 200
    planned = parse_job_names(project.run_module("snakemake", "papers_all", "--dry-run", cwd=host))
    expected = project.list_planned_jobs() - {"explore_fixed seed=0 variant=random"}
    assert planned - {"papers_all"} == {f"papers_{job}" for job in expected}
