# The explorations of the HOLMES paper, their measures, and the tables behind its figures.

from openended.analysis.columns import TABLE_COLUMNS
from openended.goal_spaces.names import SPACES

HISTORY = HOLMES / "runs/{variant}/seed-{seed}.h5"
MEASURES = HOLMES / "descriptors/{variant}/seed-{seed}.h5"
EXPLORATION_PARAMS = build_exploration_params(
    lambda wildcards: CONFIG.holmes.create_exploration_spec(wildcards.variant, int(wildcards.seed))
)


rule explore_learned:
    input:
        prefix=get_prefix_history,
        trigger=track_rule("explore_learned", stored=True, budget="spec.exploration.runs"),
    output:
        HISTORY,
    log:
        LOGS / "explore/{variant}/seed-{seed}.log",
    wildcard_constraints:
        variant=build_variant_constraint(lambda row: row.model),
    priority: 10
    conda:
        "../../envs/holmes.yaml"
    resources:
        **NETWORK_RESOURCES,
    params:
        **EXPLORATION_PARAMS,
    shell:
        build_command(EXPLORATION_OPTIONS, "--prefix {input.prefix:q} --device {resources.device}")


rule explore_fixed:
    input:
        space=lambda wildcards: [
            HOLMES / f"spaces/{space}.h5"
            for space in SPACES
            if space in CONFIG.holmes.variants[wildcards.variant].fitted_spaces
        ],
        trigger=track_rule("explore_fixed", stored=True, budget="spec.exploration.runs"),
    output:
        HISTORY,
    log:
        LOGS / "explore/{variant}/seed-{seed}.log",
    wildcard_constraints:
        variant=build_variant_constraint(lambda row: not row.model),
    conda:
        "../../envs/holmes.yaml"
    params:
        **EXPLORATION_PARAMS,
    shell:
        build_command(EXPLORATION_OPTIONS, "--space {input.space:q}")


rule measure:
    input:
        history=HISTORY,
        probe=rules.reference_sets.output.probe,
        spaces=[HOLMES / f"spaces/{space}.h5" for space in SPACES],
        trigger=track_rule("measure", stored=True),
    output:
        MEASURES,
    log:
        LOGS / "measure/{variant}/seed-{seed}.log",
    conda:
        "../../envs/holmes.yaml"
    params:
        **build_job_params("measure", LEARNED_SPACE),
    shell:
        build_command(
            "--history {input.history:q} --probe {input.probe:q} --spaces {input.spaces:q}"
            " --out {output:q}"
        )


rule holmes_tables:
    input:
        measures=[
            Path(str(pattern).format(variant=variant, seed=seed, space=space))
            for variant, seed in CONFIG.holmes.explorations
            for pattern, space in [
                (MEASURES, ""),
                *((USER_MEASURES, name) for name in USER_SPACES),
            ]
        ],
        trigger=track_rule("holmes_tables"),
    output:
        **{name: HOLMES / f"tables/{name}.csv" for name in TABLE_COLUMNS},
    log:
        LOGS / "holmes_tables.log",
    conda:
        "../../envs/holmes.yaml"
    params:
        **build_job_params("holmes_tables"),
        # A function, because Snakemake would expand a label such as "a {b}" in a string.
        spec=lambda wildcards: CONFIG.holmes.summary_spec.canonical_json(),
        output_directory=lambda wildcards, output: Path(output.variants).parent,
    shell:
        build_command(
            "--spec {params.spec:q} --measures {input.measures:q}"
            " --output-directory {params.output_directory:q}"
        )
