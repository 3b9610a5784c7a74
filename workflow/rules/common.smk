# Settings and helper functions shared by all rules.
#
# A job runs one script. It reruns when the content of an input changes, or one of its params:
# `code`, a hash of the script and the modules that it imports, or the text of the settings that it
# reads. Params that are paths are ignored, as are threads and resources. See records.smk.

import os
import sys
from pathlib import Path

import openended
from openended.base.errors import exit_on_user_error
from openended.base.fingerprint import compute_code_hash, pin_code
from openended.base.part_hash import compute_part_hash
from openended.config.code_hashes import compute_exploration_hash
from openended.config.load import Config
from openended.config.workflow import load_workflow_config

ROOT = Path(str(workflow.current_basedir)).resolve().parents[1]
LEARNED_SPACE = "openended.goal_spaces.learned"  # History.model loads it by name.
PINNED_CONFIG = "OPENENDED_PINNED_CONFIG"

# A cluster job parses the Snakefile again, and the config files may have changed by then.
if workflow.remote_exec and PINNED_CONFIG in os.environ:
    CONFIG = Config.model_validate_json(os.environ[PINNED_CONFIG])
else:
    with exit_on_user_error():
        CONFIG = load_workflow_config(config, files=workflow.configfiles)

RESULTS = CONFIG.results
LOGS = RESULTS / "logs"
HOLMES = RESULTS / "holmes"

# Jobs run on Snakemake's own Python, activated or not; a conda environment comes before it,
# and finds the library through envs/*.post-deploy.sh.
os.environ.update(
    PATH=os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()]),
    OPENENDED_LIBRARY=str(Path(openended.__file__).parents[1]),
)


include: "devices.smk"
include: "records.smk"


# The executor is not among the params, since it changes no result.
EXPLORATION_OPTIONS = (
    "--spec {params.spec:q} --code {params.code} --out {output:q} --threads {threads}"
    + (f" --executor {quote_constant(CONFIG.holmes.executor)}" if CONFIG.holmes.executor else "")
)


onstart:
    with exit_on_user_error():
        assign_gpus()
    start_requeue_thread()
    pin_code()
    os.environ[PINNED_CONFIG] = CONFIG.model_dump_json()


wildcard_constraints:
    seed=r"\d+",
    variant=r"[a-z][a-z0-9_]*",
    space=r"[a-z_]+",


def build_exploration_params(get_spec):
    """Return the params of a rule that runs the exploration `get_spec(wildcards)`."""

    def hash_code(script, wildcards):
        return compute_exploration_hash(get_spec(wildcards), script)

    return dict(
        build_job_params("explore", hash_code=hash_code),
        spec=lambda wildcards: get_spec(wildcards).canonical_json(),
    )


def build_variant_constraint(condition):
    """Return a regular expression for the names of the variants that meet `condition`."""
    return "|".join(name for name, row in CONFIG.holmes.variants.items() if condition(row))


def get_atep_method(wildcards):
    return CONFIG.atep.methods[wildcards.method]


def count_atep_threads(episodes):
    return max(1, episodes // EPISODES_PER_THREAD)


def dump_atep_test_settings(*names):
    # On one line, since Snakemake reads "include" at the start of a line as its own keyword.
    read = {"episodes", "mastered_score", *names}
    return CONFIG.atep.generalisation.model_dump_json(include=read)


def get_prefix_history(wildcards):
    """Return the unguided history that a guided tree reuses up to its first split."""
    variant = CONFIG.holmes.get_prefix_variant(wildcards.variant)
    if not variant or is_job_current("explore_learned", wildcards):
        return []
    return expand(HISTORY, variant=variant, seed=wildcards.seed)


@cache
def hash_descriptor_code(script, space):
    """Return the hash of `script`, and of the source and data files of the descriptor of `space`."""
    return compute_part_hash(script, USER_SPACES[space], f"holmes.evaluation_spaces.{space}")


def build_descriptor_params(script_name):
    """Return the params of a rule whose script calls the descriptor of the wildcard `space`."""

    def hash_code(script, wildcards):
        return hash_descriptor_code(script, wildcards.space)

    return dict(
        build_job_params(script_name, hash_code=hash_code),
        descriptor=lambda wildcards: USER_SPACES[wildcards.space],
    )
