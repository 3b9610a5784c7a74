# The verdicts on one paper or on both, and the report that adds every figure to them.

PAPERS = {"holmes": ["holmes"], "atep": ["atep"], "all": ["holmes", "atep"]}
REPORT_MEDIA = {"holmes": HOLMES_MEDIA, "atep": ATEP_MEDIA}
RESULT_FILES = {
    "holmes": [
        *(HOLMES / f"reference/runs/{source}.h5" for source in REFERENCE_SPECS),
        *(HOLMES / f"spaces/{space}.h5" for space in [*SPACES, *USER_SPACES]),
        *(
            str(HISTORY).format(variant=name, seed=seed)
            for name, seed in CONFIG.holmes.explorations
        ),
        *rules.holmes_tables.input.measures,
    ],
    "atep": expand(ATEP_HISTORY, method=ATEP_METHODS, seed=CONFIG.atep.seeds),
}


include: "report_inputs.smk"


report: "../report/front.rst"


rule notices:
    input:
        files=lambda wildcards: RESULT_FILES[wildcards.paper],
        tables=lambda wildcards: rules.holmes_tables.output if wildcards.paper == "holmes" else [],
        trigger=track_rule("notices"),
    output:
        notices=RESULTS / "{paper}/notices.csv",
        provenance=RESULTS / "{paper}/tables/provenance.csv",
    log:
        LOGS / "notices/{paper}.log",
    wildcard_constraints:
        paper="|".join(RESULT_FILES),
    conda:
        "../../envs/figures.yaml"
    params:
        **build_job_params("notices"),
    shell:
        build_command(
            "--paper {wildcards.paper} --files {input.files:q} --out {output.notices:q}"
            " --out-provenance {output.provenance:q}"
        )


rule claims:
    input:
        tables=lambda wildcards: list_paper_files(wildcards.papers, "claims.csv"),
        notices=lambda wildcards: list_paper_files(wildcards.papers, "notices.csv"),
        templates=TEMPLATES,
        trigger=track_rule("claims"),
    output:
        page=RESULTS / "claims/{papers}.html",
        table=report(
            RESULTS / "claims/{papers}.csv", category="Claims", labels={"Papers": "{papers}"}
        ),
    log:
        LOGS / "claims/{papers}.log",
    wildcard_constraints:
        papers="|".join(PAPERS),
    conda:
        "../../envs/figures.yaml"
    params:
        **build_job_params("claims"),
    shell:
        build_command("--tables {input.tables:q} --notices {input.notices:q} --out {output.page:q}")


rule report_page:
    input:
        claims=lambda wildcards: RESULTS / f"claims/{get_report_target(wildcards)}.csv",
        notices=lambda wildcards: list_paper_files(get_report_target(wildcards), "notices.csv"),
        media=lambda wildcards: [path for path, _ in list_report_media(wildcards)],
        captions=lambda wildcards: [caption for _, caption in list_report_media(wildcards)],
        companions=list_report_companions,
        templates=TEMPLATES,
        trigger=track_rule("report_page"),
    output:
        RESULTS / "report{suffix}.html",
        # The copy that `snakemake --report` embeds, since that command may overwrite the first.
        RESULTS / "claims/front{suffix}.html",
    log:
        LOGS / "report{suffix}.log",
    wildcard_constraints:
        suffix="|-holmes|-atep",
    conda:
        "../../envs/figures.yaml"
    params:
        **build_job_params("report"),
    shell:
        build_command(
            "--claims {input.claims:q} --notices {input.notices:q} --media {input.media:q}"
            " --captions {input.captions:q} --out {output:q}"
        )
