# How the records in the results directory decide which jobs Snakemake runs.
#
# Snakemake takes an output without its own metadata to be current, and never reads an output's
# content. So each job has the extra input `trigger`, a file that is newer than every output, and
# is marked `ancient` for the jobs that `RerunPlanner` finds current. No other input may be `ancient`:
# Snakemake would skip an outdated job whenever the job behind that input runs.
#
# Snakemake's between-workflow cache is not used, because its keys do not cover the code that a
# script imports. The default profile turns off Snakemake's lock and its own reasons to rerun.

import atexit
import inspect
import os
import shlex
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import SimpleNamespace

from openended.base.errors import exit_on_user_error
from openended.base.fingerprint import compute_code_hash
from openended.base.script import has_equal_settings
from openended.storage.files import create_token, write_atomically
from openended.storage.planner import RerunPlanner
from openended.storage.records import JobSpec
from openended.storage.store import ResultStore

RUN_JOB_SCRIPT = ROOT / "scripts" / "run_job.py"
STORE = ResultStore(RESULTS)
TRIGGER = Path(".snakemake/openended/record-is-out-of-date")
TRACKED_RULES = {}
JOBS_BY_OUTPUT = {}

# Before it starts a job, Snakemake deletes the job's outputs, which may be a newer run's.
if workflow.remote_exec and STORE.is_run_superseded():
    sys.exit(f"Stopped: a newer workflow run has started in {RESULTS}.")


def build_command(*options):
    """Return the shell command that runs `params.script` with `options` and writes the log."""
    return (
        f"python {quote_constant(RUN_JOB_SCRIPT)} --results={quote_constant(RESULTS)}"
        f" --job {{params.job:q}} {{params.script:q}} {' '.join(options)} 2>&1 | tee {{log:q}}"
    )


def quote_constant(value):
    """Quote `value` for a `shell` template, which in a `module` cannot refer to global names."""
    return shlex.quote(str(value)).replace("{", "{{").replace("}", "}}")


def build_job_params(script_name, *modules, hash_code=None):
    """Return the params `script`, `code` and `job` of a rule that runs `scripts/SCRIPT_NAME.py`.

    `code` is the hash of the script, of `modules` and of their imports, or else the result of
    `hash_code(script, wildcards)`. It is a function, so only the rules in use read their code.
    """
    script = ROOT / "scripts" / f"{script_name}.py"
    hash_code = hash_code or (lambda script, wildcards: compute_code_hash(script, *modules))
    return dict(
        script=script, code=lambda wildcards: hash_code(script, wildcards), job=serialize_job
    )


def track_rule(name, *, stored=False, budget=""):
    """Return the input function `trigger` of the rule `name`.

    With `stored`, the outputs are links into the store. `budget` is the dotted key path, starting
    with a parameter's name, of the setting that the script's `--extend-from` can increase.
    """
    TRACKED_RULES[name] = {"is_stored": stored, "budget": budget.split(".") if budget else ()}

    def get_trigger(wildcards):
        job = describe_job(name, dict(wildcards.items()))
        JOBS_BY_OUTPUT[RESULTS / job.outputs[0]] = job
        if not workflow.is_main_process or is_job_current(name, wildcards):
            return ancient(str(TRIGGER))
        trigger_time = TRIGGER.stat().st_mtime
        for path in (RESULTS / output for output in job.outputs):
            with suppress(OSError):
                if path.lstat().st_mtime >= trigger_time:  # Caused by clock skew.
                    os.utime(path, (trigger_time - 1,) * 2, follow_symlinks=False)
        return str(TRIGGER)

    return get_trigger


def is_job_current(name, wildcards):
    """Return whether the job is up to date; always False inside a cluster job's process."""
    job = describe_job(name, dict(wildcards.items()))
    return workflow.is_main_process and get_planner().is_current(job)


def serialize_job(wildcards, output):
    """Return the parameter `job` of a rule, which `scripts/run_job.py` reads."""
    return JOBS_BY_OUTPUT[Path(output[0])].model_dump_json(exclude_defaults=True)


def describe_job(name, wildcards):
    """Return the `JobSpec` of the rule `name` for the dict `wildcards`."""
    return _describe_job_once(name, tuple(sorted(wildcards.items())))


@cache
def _describe_job_once(name, wildcard_items):
    definition, wildcards = getattr(rules, name), dict(wildcard_items)
    # A prefix only saves work: the outputs are the same with and without it.
    ignored = [definition.input.get("trigger"), definition.input.get("prefix")]
    inputs = [item for item in definition.input if all(item is not other for other in ignored)]
    params = {
        key: value(SimpleNamespace(**wildcards)) if callable(value) else value
        for key, value in definition.params.items()
        # Functions of `input` or `output` return paths, which do not change a result.
        if not callable(value) or len(inspect.signature(value).parameters) == 1
    }
    return JobSpec(
        rule_name=name,
        wildcards=wildcards,
        code=params.pop("code"),
        script_hash=compute_code_hash(params["script"]),
        settings={key: str(value) for key, value in params.items() if not isinstance(value, Path)},
        inputs=expand_paths(inputs, wildcards),
        outputs=expand_paths(definition.output, wildcards),
        **TRACKED_RULES[name],
    )


def expand_paths(items, wildcards):
    """Evaluate the patterns and input functions `items` to paths relative to `RESULTS`."""
    paths = []
    for item in items:
        value = (
            item(SimpleNamespace(**wildcards)) if callable(item) else str(item).format(**wildcards)
        )
        paths += map(Path, [value] if isinstance(value, str | Path) else value)
    return [
        str(path.relative_to(RESULTS) if path.is_relative_to(RESULTS) else path.absolute())
        for path in paths
    ]


def describe_recorded_job(name, wildcards):
    """Like `describe_job`, but return None if the rule does not apply to the present settings."""
    with suppress(KeyError, AttributeError):
        return describe_job(name, wildcards)


def is_job_forced(job):
    settings = workflow.dag_settings
    forced = {*settings.forcerun, *(settings.targets if settings.forcetargets else ())}
    paths = {(RESULTS / output).absolute() for output in job.outputs}
    is_named = getattr(rules, job.rule_name).rule.name in forced
    return settings.forceall or is_named or any(Path(name).absolute() in paths for name in forced)


@cache
def get_planner():
    """Create the planner lazily: its mode is known only once Snakemake builds the DAG."""
    mode = "touch" if workflow.touch else "run"
    if workflow.executor_plugin is None or workflow.dryrun:
        mode = "inspect"
    else:
        with exit_on_user_error():
            atexit.register(STORE.acquire_lock().release_lock)
        STORE.start_run()
    # With new content, since Snakemake ignores a newer input whose checksum is unchanged.
    with write_atomically(TRIGGER) as partial:
        partial.write_text(create_token())
    return RerunPlanner(
        STORE,
        mode,
        describe_recorded_job,
        is_job_forced,
        lambda job, recorded: has_equal_settings(
            getattr(rules, job.rule_name).params.script, job.settings, recorded
        ),
    )
