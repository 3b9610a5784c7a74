# The evaluation spaces of `holmes.evaluation_spaces`, each fitted on a user's descriptor.

USER_SPACES = CONFIG.holmes.evaluation_spaces
USER_MEASURES = HOLMES / "descriptors/{variant}/{space}/seed-{seed}.h5"
# Without user spaces, a regular expression that matches nothing.
USER_SPACE_CONSTRAINT = "|".join(USER_SPACES) or "(?!)"


rule user_space:
    input:
        fitting=rules.reference_sets.output.fitting,
        trigger=track_rule("user_space", stored=True),
    output:
        HOLMES / "spaces/{space}.h5",
    log:
        LOGS / "user_space/{space}.log",
    wildcard_constraints:
        space=USER_SPACE_CONSTRAINT,
    conda:
        "../../envs/holmes.yaml"
    params:
        **build_descriptor_params("user_space"),
    shell:
        build_command(
            "--descriptor {params.descriptor:q} --name {wildcards.space:q}"
            " --fitting {input.fitting:q} --out {output:q} --code {params.code}"
        )


rule measure_user_space:
    input:
        history=HOLMES / "runs/{variant}/seed-{seed}.h5",
        space=HOLMES / "spaces/{space}.h5",
        trigger=track_rule("measure_user_space", stored=True),
    output:
        USER_MEASURES,
    log:
        LOGS / "measure_user_space/{variant}/{space}/seed-{seed}.log",
    wildcard_constraints:
        space=USER_SPACE_CONSTRAINT,
    conda:
        "../../envs/holmes.yaml"
    params:
        **build_descriptor_params("measure_user_space"),
    shell:
        build_command(
            "--descriptor {params.descriptor:q} --history {input.history:q}"
            " --space {input.space:q} --out {output:q} --code {params.code}"
        )
