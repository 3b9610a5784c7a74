# The figures, videos and claims of the HOLMES paper.
#
# Figures that read the same files share a job, since starting one costs as much as drawing one.

from functools import partial

from openended.config.variants import SIDE_VARIANTS, VARIANTS


include: "figures.smk"


list_holmes_files = partial(list_figure_files, "holmes")

HOLMES_TABLE_FIGURES = [
    *(f"figure_{number:02}" for number in (2, 3, 5, 9, 11, 12, 13, 14)),
    *(["evaluation_spaces"] if USER_SPACES else []),
    "explorers",
    "outcomes",
    "training",
]
HOLMES_MODELS = {name: row.model for name, row in CONFIG.holmes.selected.items() if row.model}
HOLMES_GALLERIES = {
    "figure_15": "holmes",
    "figure_16": "holmes_slp",
    "figure_17": "holmes_tlp",
    **{f"tree_{name}": name for name in HOLMES_MODELS if name not in VARIANTS},
}
HOLMES_DECODERS = [name for name, model in HOLMES_MODELS.items() if not model.contrastive]
HOLMES_VIDEO_VARIANTS = [name for name in CONFIG.holmes.selected if name not in SIDE_VARIANTS]
HOLMES_SCALE = get_scale_name(
    "holmes",
    {
        "only",
        "also",
        "seeds",
        "side_seeds",
        "seed_counts",
        "evaluation_spaces",
        "executor",
        "variants",
    },
    all(CONFIG.holmes.variants[name].strategy == VARIANTS[name].strategy for name in VARIANTS),
)


rule holmes_figures:
    input:
        **rules.holmes_tables.output,
        class_spaces=rules.study_table.output.spaces,
        trigger=track_rule("holmes_figures"),
    output:
        [list_holmes_files(stem) for stem in HOLMES_TABLE_FIGURES],
    log:
        LOGS / "holmes_figures.log",
    conda:
        "../../envs/holmes.yaml"
    params:
        **build_job_params("holmes_figures"),
        scale=HOLMES_SCALE,
        bins=CONFIG.holmes.bins.canonical_json(),
        tables=lambda wildcards, input: Path(input.variants).parent,
        out=lambda wildcards, output: [path for path in output if path.endswith(".png")],
    shell:
        build_command(
            "--scale {params.scale:q} --bins {params.bins:q} --tables {params.tables:q}"
            " --class-spaces {input.class_spaces:q} --out {params.out:q}"
        )


rule holmes_claims:
    input:
        **rules.holmes_tables.output,
        trigger=track_rule("holmes_claims"),
    output:
        HOLMES / "claims.csv",
    log:
        LOGS / "holmes_claims.log",
    conda:
        "../../envs/holmes.yaml"
    params:
        **build_job_params("holmes_claims"),
        scale=HOLMES_SCALE,
        bins=CONFIG.holmes.bins.canonical_json(),
        tables=lambda wildcards, input: Path(input.variants).parent,
    shell:
        build_command(
            "--scale {params.scale:q} --bins {params.bins:q} --tables {params.tables:q}"
            " --out {output:q}"
        )


rule descriptor_steps:
    input:
        fitting=rules.reference_sets.output.fitting,
        spectrum=HOLMES / "spaces/spectrum.h5",
        elliptical=HOLMES / "spaces/elliptical.h5",
        trigger=track_rule("descriptor_steps"),
    output:
        spectrum=list_holmes_files("figure_07"),
        elliptical=list_holmes_files("figure_08"),
    log:
        LOGS / "descriptor_steps.log",
    conda:
        "../../envs/holmes.yaml"
    params:
        **build_job_params("descriptor_steps"),
        scale=HOLMES_SCALE,
    shell:
        build_command(
            "--scale {params.scale:q} --fitting {input.fitting:q} --spectrum {input.spectrum:q}"
            " --elliptical {input.elliptical:q} --out-07 {output.spectrum[0]:q}"
            " --out-08 {output.elliptical[0]:q}"
        )


rule tree_gallery:
    input:
        history=lambda wildcards: expand_first_seeds(HISTORY, HOLMES_GALLERIES[wildcards.gallery]),
        measures=lambda wildcards: expand_first_seeds(MEASURES, HOLMES_GALLERIES[wildcards.gallery]),
        trigger=track_rule("tree_gallery"),
    output:
        files=list_holmes_files("{gallery}"),
    log:
        LOGS / "tree_gallery/{gallery}.log",
    wildcard_constraints:
        gallery="|".join(HOLMES_GALLERIES),
    conda:
        "../../envs/holmes.yaml"
    params:
        **build_job_params("tree_gallery"),
        scale=HOLMES_SCALE,
    shell:
        build_command(
            "--scale {params.scale:q} --history {input.history:q} --measures {input.measures:q}"
            " --out {output.files[0]:q}"
        )


rule reconstructions:
    input:
        variants=rules.holmes_tables.output.variants,
        probe=rules.reference_sets.output.probe,
        histories=expand_first_seeds(HISTORY, *HOLMES_DECODERS),
        trigger=track_rule("reconstructions"),
    output:
        files=list_holmes_files("training_reconstructions"),
    log:
        LOGS / "reconstructions.log",
    conda:
        "../../envs/holmes.yaml"
    params:
        **build_job_params("reconstructions"),
        scale=HOLMES_SCALE,
    shell:
        build_command(
            "--scale {params.scale:q} --variants {input.variants:q} --probe {input.probe:q}"
            " --histories {input.histories:q} --out {output.files[0]:q}"
        )


rule discovery_videos:
    input:
        histories=expand_first_seeds(HISTORY, *(HOLMES_VIDEO_VARIANTS or CONFIG.holmes.selected)),
        measures=expand_first_seeds(MEASURES, *(HOLMES_VIDEO_VARIANTS or CONFIG.holmes.selected)),
        template=TEMPLATE_DIRECTORY / "video.html",
        trigger=track_rule("discovery_videos"),
    output:
        highlights=list_holmes_files("discoveries"),
        slp=list_holmes_files("video_slp", [*VIDEO_SUFFIXES, "csv"]),
        tlp=list_holmes_files("video_tlp", [*VIDEO_SUFFIXES, "csv"]),
    log:
        LOGS / "discovery_videos.log",
    conda:
        "../../envs/holmes.yaml"
    params:
        **build_job_params("discovery_videos"),
        scale=HOLMES_SCALE,
        system=CONFIG.holmes.system or "",
    shell:
        build_command(
            "--scale {params.scale:q} --histories {input.histories:q}"
            " --measures {input.measures:q} --system {params.system:q} --out-slp {output.slp[0]:q}"
            " --out-tlp {output.tlp[0]:q} --out-highlights {output.highlights[0]:q}"
        )


HOLMES_TREES = [
    gallery
    for gallery, variant in HOLMES_GALLERIES.items()
    if variant in HOLMES_MODELS and HOLMES_MODELS[variant].tree
]
HOLMES_STEMS = [
    *HOLMES_TABLE_FIGURES,
    *HOLMES_TREES,
    *(["training_reconstructions"] if HOLMES_DECODERS else []),
    *("discoveries", "figure_07", "figure_08"),
]
# The files that the report shows, each with the stem of its caption.
HOLMES_MEDIA = {
    **{
        HOLMES / f"figures/{stem}.png": "tree" if stem in HOLMES_TREES else stem
        for stem in sorted(HOLMES_STEMS)
    },
    **{HOLMES / f"figures/video_{subset}.mp4": "video" for subset in ("slp", "tlp")},
    HOLMES / "tables/table_2.csv": "table_2",
}
