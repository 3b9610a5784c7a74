"""The exact jobs that each kind of change reruns, after a real smoke run."""

import re
import shutil

import pytest

from tests.workflow.project import select_jobs

pytestmark = pytest.mark.xdist_group("smoke")

HOLMES_CLAIMS = ("holmes_claims", "claims papers=holmes", "claims papers=all", "report_page")
HOLMES_SUMMARIES = (
    "holmes_tables",
    "holmes_figures",
    "reconstructions",
    "notices paper=holmes",
    *HOLMES_CLAIMS,
)
HOLMES_IMAGE_RULES = ("tree_gallery", "discovery_videos")
AFTER_MEASURES = (*HOLMES_SUMMARIES, *HOLMES_IMAGE_RULES)
# Each of these names the scale, which a changed setting turns into "smoke (modified)".
AFTER_A_HOLMES_SETTING = (*AFTER_MEASURES, "descriptor_steps")
AFTER_VAE_SPACES = (
    *("vae_space", "measure", "study_questions", "study_table"),
    *("explore_fixed variant=bc_beta_vae", "explore_fixed variant=bc_patch_beta_vae"),
)
ALL_HOLMES = (
    *("reference_exploration", "reference_sets", "pca_space", "explore_fixed", "explore_learned"),
    *AFTER_VAE_SPACES,
    *AFTER_A_HOLMES_SETTING,
)
MONOLITHS = ("vae", "beta_vae", "beta_tcvae", "big_vae", "triplet_clr", "simclr")

ATEP_CLAIMS = ("atep_claims", "claims papers=atep", "claims papers=all", "report_page")
ATEP_SUMMARIES = ("atep_tables", "atep_figures", *ATEP_CLAIMS)
ATEP_TESTS = ("generalise_within", "generalise_across", "atep_benchmark")
AFTER_POET_RUNS = ("generalise_across", "atep_benchmark", "notices paper=atep", *ATEP_SUMMARIES)
ALL_ATEP = ("evolve", "atep_video", *ATEP_TESTS, *AFTER_POET_RUNS)
ES = ("method=epoet40", "method=epoet20", *AFTER_POET_RUNS)
NEAT = (*(f"method={m}" for m in ("sbt", "fbt", "rt", "nt")), *AFTER_POET_RUNS)

SETTINGS = {
    "bins": ({"holmes": {"bins": {"main": 12}}}, AFTER_A_HOLMES_SETTING),
    "monolith": (
        {"holmes": {"monolith": {"hidden": 48}}},
        (*(f"variant={name}" for name in MONOLITHS), *AFTER_A_HOLMES_SETTING),
    ),
    "pretraining": (
        {"holmes": {"pretraining": {"epochs": 5}}},
        (*AFTER_VAE_SPACES, *AFTER_A_HOLMES_SETTING),
    ),
    "lenia": ({"holmes": {"lenia": {"steps": 40}}}, ALL_HOLMES),
    "es": ({"atep": {"es": {"population": 18}}}, (*ES, "atep_video")),
    "tests of one run": (
        {"atep": {"generalisation": {"own_environments": 3}}},
        ("generalise_within", "atep_video", *ATEP_SUMMARIES),
    ),
    "walker": ({"atep": {"walker": {"course_points": 40}}}, ALL_ATEP),
}

EDITS = {
    "src/openended/walker/physics/joints.py": ALL_ATEP,
    "src/openended/walker/render.py": ("atep_video", "report_page"),
    "src/openended/neat/species.py": NEAT,
    "src/openended/poet/es_agent.py": ES,
    "src/openended/lenia/stepping.py": ALL_HOLMES,
    "src/openended/representation/losses.py": (
        *("explore_learned", *AFTER_VAE_SPACES, *AFTER_MEASURES),
    ),
    "src/openended/metrics/similarity.py": ("measure", *AFTER_MEASURES),
    "src/openended/metrics/binning.py": HOLMES_SUMMARIES,
    "src/openended/figures/holmes/gallery.py": ("tree_gallery", "report_page"),
    "src/openended/figures/style.py": (
        *("holmes_figures", "descriptor_steps", "reconstructions", "atep_figures"),
        *(*HOLMES_IMAGE_RULES, "report_page"),
    ),
    "workflow/report/holmes/figure_05.txt": ("report_page",),
    "scripts/atep_tables.py": ATEP_SUMMARIES,
}


@pytest.mark.parametrize("name", SETTINGS)
def test_a_setting_reruns_the_stages_that_read_it(smoke, all_jobs, name):
    settings, expected = SETTINGS[name]
    assert smoke.list_planned_jobs(**settings) == select_jobs(all_jobs, *expected)


@pytest.mark.parametrize("file", EDITS)
def test_an_edit_reruns_the_stages_that_use_the_code(smoke, all_jobs, file):
    with smoke.edit_files(file):
        assert smoke.list_planned_jobs() == select_jobs(all_jobs, *EDITS[file])


def test_more_seeds_run_the_new_jobs_and_the_summaries(smoke, all_jobs):
    planned = smoke.list_planned_jobs(holmes={"seeds": [0, 1, 7]}, atep={"seeds": [0, 7]})
    seeded = select_jobs(all_jobs, "seed=1", "evolve", *ATEP_TESTS)
    new = {re.sub(r"seed=\d", "seed=7", job) for job in seeded}
    assert planned == new | select_jobs(all_jobs, *HOLMES_SUMMARIES, *ATEP_SUMMARIES, "notices")


def test_added_variant_runs_only_its_jobs_and_summaries(smoke, all_jobs):
    planned = smoke.list_planned_jobs(holmes={"variants": {"beta4": {"model": {"beta": 4}}}})
    new = {f"{r} seed={s} variant=beta4" for r in ("explore_learned", "measure") for s in (0, 1)}
    assert planned == new | select_jobs(all_jobs, *HOLMES_SUMMARIES, "discovery_videos")


def test_comment_docstring_and_mtime_changes_trigger_no_rerun(smoke):
    files = [*smoke.directory.glob("src/**/*.py"), *smoke.directory.glob("scripts/*.py")]

    def edit_comments(text):
        return text.replace('"""', '"""Reworded. ', text.startswith('"""')) + "\n# A comment.\n"

    others = [*smoke.directory.glob("workflow/**/*.smk"), *smoke.directory.glob("config/**/*.yaml")]
    with (
        smoke.edit_files(*files, edit=edit_comments),
        smoke.edit_files(*others, edit=lambda text: f"{text}\n#\n"),
    ):
        assert smoke.list_planned_jobs() == set()


def test_code_that_no_stage_uses_reruns_nothing(smoke):
    unused = ("api/evolution.py", "cli/explore.py", "config/parsing.py", "app/catalog.py")
    with smoke.edit_files(*(f"src/openended/{file}" for file in unused)):
        assert smoke.list_planned_jobs() == set()


def test_the_device_and_the_threads_rerun_nothing(smoke):
    options = ("--cores", 8, "--set-threads", "explore_learned=8", "evolve=8")
    assert smoke.list_planned_jobs(*options, device="cuda") == set()


def test_copied_results_directory_is_validated_against_its_records(smoke, all_jobs, tmp_path):
    shutil.copytree(smoke.results, tmp_path / "copy", symlinks=True)
    location = {"cwd": tmp_path, "output": "copy"}
    assert smoke.list_planned_jobs(**location) == set()
    settings, expected = SETTINGS["es"]
    assert smoke.list_planned_jobs(**location, **settings) == select_jobs(all_jobs, *expected)


def test_histories_without_records_are_computed_again_unless_touch_accepts_them(
    smoke, all_jobs, tmp_path
):
    copy = shutil.copytree(smoke.results, tmp_path / "copy")
    for directory in ("records", "store"):
        shutil.rmtree(copy / directory / "atep/runs")
    assert smoke.list_planned_jobs(output=str(copy)) == select_jobs(all_jobs, *ALL_ATEP)
    smoke.run_snakemake("--touch", "--cores", 1, settings={"output": str(copy)})
    assert smoke.list_planned_jobs(output=str(copy)) == set()
