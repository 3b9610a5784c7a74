# The study of section B.3: its questions, and Table 2 from the answers given in `openended view`.
#
# The answers are no rule's output, so Snakemake never deletes them.

from openended.goal_spaces.names import SPACES

STUDY = HOLMES / "study"


rule study_questions:
    input:
        patterns=rules.reference_sets.output.fitting,
        spaces=[HOLMES / f"spaces/{space}.h5" for space in SPACES],
        trigger=track_rule("study_questions", stored=True),
    output:
        STUDY / "questions.h5",
    log:
        LOGS / "study_questions.log",
    conda:
        "../../envs/holmes.yaml"
    params:
        **build_job_params("study_questions"),
    shell:
        build_command("--patterns {input.patterns:q} --spaces {input.spaces:q} --out {output:q}")


rule study_table:
    input:
        questions=rules.study_questions.output,
        answers=sorted(STUDY.glob("answers-*.json")),
        trigger=track_rule("study_table"),
    output:
        table=HOLMES / "tables/table_2.csv",
        spaces=HOLMES / "tables/class_spaces.csv",
    log:
        LOGS / "study_table.log",
    conda:
        "../../envs/holmes.yaml"
    params:
        **build_job_params("study_table"),
    shell:
        build_command(
            "--questions {input.questions:q} --out-table {output.table:q}"
            " --out-spaces {output.spaces:q}"
        )
