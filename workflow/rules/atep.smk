# The runs of the ATEP paper, their tests, and the tables behind its figures.

from openended.analysis.atep.settings import has_gymnasium_walker
from openended.config.poet_parts import compute_run_code_hash

ATEP = RESULTS / "atep"
ATEP_METHODS = CONFIG.atep.selected
ATEP_TESTED = [name for name in ATEP_METHODS if name in CONFIG.atep.tested]
ATEP_HISTORY = ATEP / "runs/{method}/seed-{seed}.h5"
ATEP_TABLES = (
    "progress annecs costs transfers environments profiles networks across within actions"
    " within_bands across_bands outcomes solvers suite suite_shares gymnasium"
).split()
# Below this number of episodes per thread, it is faster to allocate the core to another job.
EPISODES_PER_THREAD = 256


wildcard_constraints:
    method="|".join(CONFIG.atep.methods),


rule evolve:
    input:
        trigger=track_rule("evolve", stored=True, budget="settings.loop.iterations"),
    output:
        ATEP_HISTORY,
    log:
        LOGS / "evolve/{method}/seed-{seed}.log",
    priority: 10
    conda:
        "../../envs/atep.yaml"
    threads:
        lambda wildcards: count_atep_threads(
            CONFIG.atep.count_iteration_episodes(get_atep_method(wildcards))
        )
    resources:
        **WALKER_RESOURCES,
    params:
        **build_job_params(
            "evolve",
            hash_code=lambda script, wildcards: compute_run_code_hash(
                script, get_atep_method(wildcards)
            ),
        ),
        method=lambda wildcards: get_atep_method(wildcards).canonical_json(),
        settings=lambda wildcards: CONFIG.atep.dump_run_settings(get_atep_method(wildcards)),
    shell:
        build_command(
            "--name {wildcards.method} --seed {wildcards.seed} --method {params.method:q}"
            " --settings {params.settings:q} --out {output:q} --device {resources.device}"
            " --threads {threads} --code {params.code}"
        )


rule generalise_within:
    input:
        history=ATEP_HISTORY,
        trigger=track_rule("generalise_within", stored=True),
    output:
        within=ATEP / "tests/seed-{seed}/{method}/within.csv",
        actions=ATEP / "tests/seed-{seed}/{method}/actions.csv",
    log:
        LOGS / "generalise_within/{method}/seed-{seed}.log",
    conda:
        "../../envs/atep.yaml"
    threads: count_atep_threads(CONFIG.atep.generalisation.own_environments**2)
    params:
        **build_job_params("generalise_within"),
        settings=dump_atep_test_settings("own_environments", "recorded_agents"),
    shell:
        build_command(
            "--settings {params.settings:q} --history {input.history:q} --out-within {output.within:q}"
            " --out-actions {output.actions:q} --threads {threads}"
        )


rule generalise_across:
    input:
        histories=expand(ATEP_HISTORY, method=ATEP_TESTED, allow_missing=True),
        trigger=track_rule("generalise_across", stored=True),
    output:
        ATEP / "tests/seed-{seed}/across.csv",
    log:
        LOGS / "generalise_across/seed-{seed}.log",
    conda:
        "../../envs/atep.yaml"
    threads: count_atep_threads(len(ATEP_TESTED) ** 2 * CONFIG.atep.generalisation.latest_environments**2)
    params:
        **build_job_params("generalise_across"),
        settings=dump_atep_test_settings("latest_environments"),
    shell:
        build_command(
            "--settings {params.settings:q} --histories {input.histories:q} --out {output:q}"
            " --threads {threads}"
        )


rule atep_benchmark:
    input:
        histories=expand(ATEP_HISTORY, method=ATEP_METHODS, allow_missing=True),
        trigger=track_rule("atep_benchmark", stored=True),
    output:
        solvers=ATEP / "tests/seed-{seed}/solvers.csv",
        suite=ATEP / "tests/seed-{seed}/suite.csv",
        gymnasium=ATEP / "tests/seed-{seed}/gymnasium.csv",
    log:
        LOGS / "atep_benchmark/seed-{seed}.log",
    conda:
        "../../envs/atep.yaml"
    threads: count_atep_threads(CONFIG.atep.benchmark.stages * CONFIG.atep.benchmark.pushes * 4)
    params:
        **build_job_params("atep_benchmark"),
        settings=CONFIG.atep.benchmark.canonical_json(),
        # Installing Box2D reruns the job, which then fills the Gymnasium table.
        has_box2d=has_gymnasium_walker(),
    shell:
        build_command(
            "--settings {params.settings:q} --histories {input.histories:q}"
            " --out-solvers {output.solvers:q} --out-suite {output.suite:q}"
            " --out-gymnasium {output.gymnasium:q} --threads {threads}"
        )


rule atep_tables:
    input:
        histories=expand(ATEP_HISTORY, method=ATEP_METHODS, seed=sorted(CONFIG.atep.seeds)),
        within=expand(
            rules.generalise_within.output, method=ATEP_TESTED, seed=sorted(CONFIG.atep.seeds)
        ),
        across=expand(
            rules.generalise_across.output, seed=sorted(CONFIG.atep.seeds) if ATEP_TESTED else []
        ),
        benchmarks=expand(rules.atep_benchmark.output, seed=sorted(CONFIG.atep.seeds)),
        trigger=track_rule("atep_tables"),
    output:
        **{name: ATEP / f"tables/{name}.csv" for name in ATEP_TABLES},
    log:
        LOGS / "atep_tables.log",
    conda:
        "../../envs/atep.yaml"
    params:
        **build_job_params("atep_tables"),
        output_directory=lambda wildcards, output: Path(output.progress).parent,
    shell:
        build_command(
            "--histories {input.histories:q} --tests {input.within:q} {input.across:q}"
            " {input.benchmarks:q} --output-directory {params.output_directory:q}"
        )
