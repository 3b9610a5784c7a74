# The figures, videos and claims of the ATEP paper.

from openended.config.atep import METHODS


include: "figures.smk"


ATEP_TABLE_FIGURES = [
    "figure_02",
    "figure_03",
    "figure_04",
    "figure_05",
    "figure_06_within",
    "figure_06_across",
    "figure_07",
    "figure_09_10",
    "family_tree",
    "terrains",
    "suite",
    "transfers",
]
ATEP_SCALE = get_scale_name(
    "atep", {"only", "seeds", "tested", "methods"}, METHODS.items() <= CONFIG.atep.methods.items()
)


rule atep_figures:
    input:
        **rules.atep_tables.output,
        trigger=track_rule("atep_figures"),
    output:
        [list_figure_files("atep", stem) for stem in ATEP_TABLE_FIGURES],
    log:
        LOGS / "atep_figures.log",
    conda:
        "../../envs/figures.yaml"
    params:
        **build_job_params("atep_figures"),
        scale=ATEP_SCALE,
        tables=lambda wildcards, input: Path(input.progress).parent,
        output_directory=lambda wildcards, output: Path(output[0]).parent,
    shell:
        build_command(
            "--scale {params.scale:q} --tables {params.tables:q}"
            " --output-directory {params.output_directory:q}"
        )


rule atep_video:
    input:
        history=expand(ATEP_HISTORY, seed=min(CONFIG.atep.seeds), allow_missing=True),
        template=TEMPLATE_DIRECTORY / "video.html",
        trigger=track_rule("atep_video"),
    output:
        files=list_figure_files("atep", "video_{method}", VIDEO_SUFFIXES),
    log:
        LOGS / "atep_video/{method}.log",
    conda:
        "../../envs/atep.yaml"
    params:
        **build_job_params("atep_video"),
        scale=ATEP_SCALE,
    shell:
        build_command(
            "--scale {params.scale:q} --history {input.history:q} --out {output.files[0]:q}"
        )


rule atep_claims:
    input:
        **rules.atep_tables.output,
        trigger=track_rule("atep_claims"),
    output:
        ATEP / "claims.csv",
    log:
        LOGS / "atep_claims.log",
    conda:
        "../../envs/figures.yaml"
    params:
        **build_job_params("atep_claims"),
        scale=ATEP_SCALE,
        tables=lambda wildcards, input: Path(input.progress).parent,
    shell:
        build_command("--scale {params.scale:q} --tables {params.tables:q} --out {output:q}")


# The files that the report shows, each with the stem of its caption.
ATEP_MEDIA = {
    **{ATEP / f"figures/{stem}.png": stem for stem in ATEP_TABLE_FIGURES},
    **{ATEP / f"figures/video_{method}.mp4": "video" for method in ATEP_METHODS},
}
