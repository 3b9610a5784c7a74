"""Does in one process what Snakemake does with the Snakefile beside it, and far faster."""

import json
import runpy
import sys
from functools import partial
from pathlib import Path

from scripts.faults import install_kill_hook

from openended.base.fingerprint import compute_code_hash
from openended.base.script import has_equal_settings
from openended.storage.jobs import run_job
from openended.storage.planner import RerunPlanner
from openended.storage.records import JobSpec
from openended.storage.store import ResultStore

SETTINGS = json.dumps(json.loads(Path("settings.json").read_text()))
HISTORIES = ("runs/seed-0.h5", "runs/seed-1.h5")


def get_script(rule_name):
    return Path(f"scripts/{rule_name}.py")


def describe_job(rule_name, wildcards):
    code = compute_code_hash(get_script(rule_name), exclude=["openended.base.script"])
    if rule_name == "table":
        return JobSpec(rule_name=rule_name, code=code, inputs=HISTORIES, outputs=["table.csv"])
    return JobSpec(
        rule_name=rule_name,
        wildcards=wildcards,
        code=code,
        settings={"settings": SETTINGS},
        outputs=[HISTORIES[int(wildcards["seed"])]],
        is_stored=True,
        budget=("settings", "steps"),
    )


def call_script(rule_name, options):
    sys.argv = [str(get_script(rule_name)), *options]
    runpy.run_path(sys.argv[0], run_name="__main__")


def run_workflow(flags):
    store = ResultStore(Path("results"))
    mode = "touch" if "--touch" in flags else "inspect" if "--dry-run" in flags else "run"
    if mode != "inspect":
        store.start_run()
    planner = RerunPlanner(
        store,
        mode,
        describe_job,
        lambda job: "--forceall" in flags,
        lambda job, recorded: has_equal_settings(get_script(job.rule_name), job.settings, recorded),
    )
    jobs = [(describe_job("table", {}), ["--histories", *(f"results/{h}" for h in HISTORIES)])]
    for seed in "01":
        options = ["--settings", SETTINGS, "--seed", seed]
        jobs.append((describe_job("simulate", {"seed": seed}), options))
    outdated = [(job, options) for job, options in jobs if not planner.is_current(job)]
    if not outdated:
        print("Nothing to be done")
    for job, options in reversed(outdated if mode == "run" else []):
        output = store.root / job.outputs[0]
        output.unlink(missing_ok=True)
        run_job(store, job, partial(call_script, job.rule_name), [*options, "--out", str(output)])


if __name__ == "__main__":
    install_kill_hook()
    run_workflow(sys.argv[1:])
