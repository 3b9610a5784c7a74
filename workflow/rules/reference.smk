# The reference sets, and the five analytic spaces that are fitted on them.

from openended.goal_spaces.names import DESCRIPTORS, PRETRAINED_SPACES

REFERENCE_SPECS = CONFIG.holmes.reference_specs


rule reference_exploration:
    input:
        trigger=track_rule("reference_exploration", stored=True, budget="spec.exploration.runs"),
    output:
        HOLMES / "reference/runs/{source}.h5",
    log:
        LOGS / "reference_exploration/{source}.log",
    priority: 20
    conda:
        "../../envs/holmes.yaml"
    params:
        **build_exploration_params(lambda wildcards: REFERENCE_SPECS[wildcards.source]),
    shell:
        build_command(EXPLORATION_OPTIONS)


rule reference_sets:
    input:
        histories=[HOLMES / f"reference/runs/{source}.h5" for source in REFERENCE_SPECS],
        trigger=track_rule("reference_sets", stored=True),
    output:
        fitting=HOLMES / "reference/fitting.h5",
        pretraining=HOLMES / "reference/pretraining.h5",
        probe=HOLMES / "reference/probe.h5",
    log:
        LOGS / "reference_sets.log",
    priority: 20
    conda:
        "../../envs/holmes.yaml"
    params:
        **build_job_params("reference_sets"),
        settings=CONFIG.holmes.reference.sets.canonical_json(),
    shell:
        build_command(
            "--settings {params.settings:q} --histories {input.histories:q}"
            " --out-fitting {output.fitting:q} --out-pretraining {output.pretraining:q}"
            " --out-probe {output.probe:q}"
        )


rule pca_space:
    input:
        fitting=rules.reference_sets.output.fitting,
        trigger=track_rule("pca_space", stored=True),
    output:
        HOLMES / "spaces/{space}.h5",
    log:
        LOGS / "pca_space/{space}.log",
    wildcard_constraints:
        space="|".join(DESCRIPTORS),
    priority: 20
    conda:
        "../../envs/holmes.yaml"
    params:
        **build_job_params("pca_space"),
        spec=lambda wildcards: CONFIG.holmes.create_pca_spec(wildcards.space).canonical_json(),
    shell:
        build_command("--spec {params.spec:q} --fitting {input.fitting:q} --out {output:q}")


rule vae_space:
    input:
        pretraining=rules.reference_sets.output.pretraining,
        fitting=rules.reference_sets.output.fitting,
        trigger=track_rule("vae_space", stored=True),
    output:
        HOLMES / "spaces/{space}.h5",
    log:
        LOGS / "vae_space/{space}.log",
    wildcard_constraints:
        space="|".join(PRETRAINED_SPACES),
    priority: 20
    conda:
        "../../envs/holmes.yaml"
    resources:
        **NETWORK_RESOURCES,
    params:
        **build_job_params("vae_space"),
        spec=lambda wildcards: CONFIG.holmes.create_pretraining_spec(
            wildcards.space
        ).canonical_json(),
    shell:
        build_command(
            "--spec {params.spec:q} --pretraining {input.pretraining:q}"
            " --fitting {input.fitting:q} --out {output:q} --device {resources.device}"
            " --threads {threads}"
        )
