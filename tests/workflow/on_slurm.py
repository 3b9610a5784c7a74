"""The workflow through its SLURM profile. `make test-slurm` runs this on a one-node cluster."""

import subprocess
from pathlib import Path

import numpy as np
import pytest

from tests.workflow.interruptions import read_contents
from tests.workflow.project import Project, wait_until

HISTORY = "holmes/runs/random/seed-0.h5"
SLOW_SYSTEM = f"{Path(__file__).with_name('systems.py')}:Slow"
PROFILE = "workflow/profiles/slurm"
# This cluster keeps no accounts, and nobody else waits for its controller.
OPTIONS = (
    *("--profile", PROFILE, "--jobs", 4, "--slurm-status-command", "squeue"),
    *("--slurm-init-seconds-before-status-checks", 2, "--seconds-between-status-checks", 2),
)


def create_project(tmp_path, account='""', partition="cpu", gpu_partition="gpu"):
    """Return a copy whose profile is filled in as docs/clusters.md says."""
    project = Project.create_copy(tmp_path / "mon projet été")
    names = {"slurm_account": account, "slurm_partition": partition, "gpu_partition": gpu_partition}
    profile = project.directory / PROFILE / "config.yaml"
    for name, value in names.items():
        profile.write_text(profile.read_text().replace(f'{name}: ""', f"{name}: {value}"))
    return project


@pytest.fixture
def project(tmp_path):
    return create_project(tmp_path)


def list_slurm_jobs(project, fields=("Comment", "State", "Partition", "tres-per-job")):
    """Return the `fields` of each of the project's SLURM jobs, oldest first."""
    columns = ",".join(f"{field}:.400|" for field in ("WorkDir", *fields))
    command = ["squeue", "--noheader", "--states=all", "--sort=i", f"--Format={columns}"]
    lines = subprocess.check_output(command, text=True).splitlines()
    rows = [[field.strip() for field in line.split("|")[:-1]] for line in lines]
    return [row[1:] for row in rows if row[0] == str(project.directory)]


def test_names_in_the_profile_reach_slurm_as_they_are_written(tmp_path):
    project = create_project(tmp_path, account=4711, partition="all", gpu_partition="")
    settings = {"device": "auto", "atep": {"only": ["nt"], "loop": {"iterations": 2}}}
    targets = ("holmes/runs/vae/seed-0.h5", "atep/claims.csv", "atep/figures/figure_02.png")
    project.run_snakemake(*(f"results/smoke/{t}" for t in targets), *OPTIONS, settings=settings)
    jobs = list_slurm_jobs(project, ("Comment", "State", "Account", "Partition", "tres-per-job"))
    assert any("atep_summary" in name for name, *_ in jobs), "one is a group of jobs"
    assert {tuple(fields) for _, *fields in jobs} == {("COMPLETED", "4711", "all", "N/A")}


def test_a_job_that_preemption_cancels_is_requeued_and_resumes(project):
    settings = {"holmes": {"system": SLOW_SYSTEM}}
    arguments = project.build_snakemake_arguments(f"results/smoke/{HISTORY}", *OPTIONS, **settings)
    with project.start_module("snakemake", *arguments, env={"SECONDS_PER_RUN": "0.15"}) as process:
        try:
            wait_until(lambda: any(project.results.glob("store/**/state.h5")))
            subprocess.check_call(["srun", "--partition=urgent", "--exclusive", "true"])
            output = process.communicate(timeout=600)[0]
        finally:
            process.kill()
    assert process.returncode == 0, output
    assert "Requeued SLURM job" in output
    assert list_slurm_jobs(project, ("State", "RestartCnt")) == [["COMPLETED", "1"]]
    assert "resuming at" in (project.results / "logs/explore/random/seed-0.log").read_text()


def test_job_resumes_after_timeout(project):
    target, settings = HISTORY, {"holmes": {"system": SLOW_SYSTEM}}
    # 200 runs take 110 seconds, and SLURM enforces the limit up to half a minute late.
    project.run_snakemake(
        *(f"cluster/{target}", *OPTIONS, "--set-resources", "explore_fixed:runtime=1"),
        *("--max-threads", 1),
        settings={**settings, "output": "cluster"},
        env={"SECONDS_PER_RUN": "0.55"},
    )
    *stopped, last = (state for _, state, _, _ in list_slurm_jobs(project))
    assert (set(stopped), last) == ({"TIMEOUT"}, "COMPLETED")
    assert (
        "resuming at" in (project.directory / "cluster/logs/explore/random/seed-0.log").read_text()
    )

    project.run_snakemake(f"local/{target}", "--cores", 1, settings={**settings, "output": "local"})
    resumed, uninterrupted = (
        read_contents(project.directory / output / target) for output in ("cluster", "local")
    )
    np.testing.assert_equal(resumed, uninterrupted)


def test_the_smoke_workflow_runs_and_training_gets_gpus(project):
    local_jobs = project.list_planned_jobs()
    # The GPUs are fake, so with "auto" the jobs that get one still compute on the CPU.
    project.run_snakemake(*OPTIONS, settings={"device": "auto"}, env={"OMP_WAIT_POLICY": "passive"})
    assert not project.list_planned_jobs()

    jobs = list_slurm_jobs(project)
    assert 70 < len(jobs) < len(local_jobs), "small jobs are grouped"
    for name, state, partition, gpus in jobs:
        assert state == "COMPLETED", name
        assert (partition == "gpu") == gpus.endswith("gpu:1"), name
        if not name.startswith("rule_evolve"):  # It takes a GPU if the `cuda` extra is installed.
            trains = name.startswith(("rule_explore_learned", "rule_vae_space"))
            assert (partition == "gpu") == trains, name
