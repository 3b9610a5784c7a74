"""The numbers of a real smoke run, against calculations that share no code with the workflow."""

import base64
import math
import re

import h5py
import numpy as np
import pandas as pd
import pytest

from openended.api.history import History
from openended.config.load import load_config
from openended.poet.history import PoetHistory
from tests.workflow.project import parse_job_names, select_jobs

pytestmark = pytest.mark.xdist_group("smoke")

CONFIG = load_config({"scale": "smoke"})


def read_result_table(smoke, name):
    return pd.read_csv(smoke.results / f"{name}.csv", dtype={"module": str})


def read_arrays(path, *names):
    with h5py.File(path) as file:
        return [file[name][...] for name in names]


def test_every_exploration_ran_in_full_and_its_classes_are_counted(smoke):
    classes = read_result_table(smoke, "holmes/tables/classes").set_index(["variant", "seed"])
    assert list(classes.index) == CONFIG.holmes.explorations
    assert read_result_table(smoke, "holmes/tables/failures").empty
    for (variant, seed), row in classes.iterrows():
        run = smoke.results / f"holmes/runs/{variant}/seed-{seed}.h5"
        category, patterns = read_arrays(run, "category", "patterns")
        assert len(patterns) == CONFIG.holmes.exploration.runs
        assert 0 <= patterns.min() < patterns.max() <= 1
        assert row.tolist() == [*(list(category).count(code) for code in range(3)), 0]
    assert (classes.drop(columns="failed").sum() > 0).all()


def test_diversity_equals_occupied_bin_count(smoke):
    diversity = read_result_table(smoke, "holmes/tables/diversity")
    assert diversity["space"].nunique() == 5
    for row in diversity.sample(400, random_state=0).itertuples():
        name = f"{row.variant}/seed-{row.seed}.h5"
        (points,) = read_arrays(smoke.results / "holmes/descriptors" / name, row.space)
        (category,) = read_arrays(smoke.results / "holmes/runs" / name, "category")
        expected = {"all": (0, 1, 2), "slp": (1,), "tlp": (2,)}[row.subset]
        cells = {
            tuple(min(max(math.floor(value * row.bins), -1), row.bins) for value in point)
            for point, code in zip(points[: row.runs].tolist(), category, strict=False)
            if code in expected
        }
        assert row.diversity == len(cells), row
    assert diversity["diversity"].max() > 50


def test_module_similarity_is_the_cka_of_the_probe_set(smoke):
    (probe,) = read_arrays(smoke.results / "holmes/reference/probe.h5", "patterns")
    encodings = History(smoke.results / "holmes/runs/holmes/seed-0.h5").model().encode_all(probe)
    centering = np.eye(len(probe)) - 1 / len(probe)
    grams = {name: centering @ z @ z.T @ centering for name, z in encodings.items()}
    cka = pd.read_csv(
        smoke.results / "holmes/tables/module_cka.csv", dtype={"first": str, "second": str}
    ).query("variant == 'holmes' and seed == 0")
    assert len(cka) == len(grams) ** 2 >= 9
    for row in cka.itertuples():
        x, y = grams[row.first], grams[row.second]
        expected = (x * y).sum() / np.linalg.norm(x) / np.linalg.norm(y)
        assert row.cka == pytest.approx(expected, abs=1e-4)


def test_trees_split_and_leaves_contain_all_rollouts(smoke):
    modules = read_result_table(smoke, "holmes/tables/modules").query(
        "variant.str.startswith('holmes')"
    )
    leaves = modules[modules["is_leaf"]].groupby(["variant", "seed"])["patterns"]
    assert (leaves.size() >= 2).all()
    assert (leaves.sum() == CONFIG.holmes.exploration.runs).all()


def test_the_reference_sets_are_balanced_and_the_probe_set_is_held_out(smoke):
    directory, drawn = smoke.results / "holmes/reference", {}
    for name in ("fitting", "probe"):
        columns = read_arrays(directory / f"{name}.h5", "category", "source", "run", "patterns")
        half = getattr(CONFIG.holmes.reference.sets, name) // 2
        assert np.bincount(columns[0]).tolist() == [0, half, half]
        drawn[name] = set(zip(columns[1], columns[2], strict=True))
        for category, source, run, pattern in zip(*columns, strict=True):
            with h5py.File(directory / f"runs/{source.decode()}.h5") as history:
                assert history["category"][run] == category
                np.testing.assert_array_equal(history["patterns"][run], pattern)
    assert not drawn["fitting"] & drawn["probe"]


@pytest.mark.parametrize("method", CONFIG.atep.selected)
def test_poet_admits_transfers_and_archives_as_its_tables_record(smoke, method):
    history = PoetHistory.load(smoke.results / f"atep/runs/{method}/seed-0.h5")
    environments, loop = history.environments, CONFIG.atep.loop
    assert len(environments) > loop.active_pairs
    assert sum(e.archived >= 0 for e in environments) == len(environments) - loop.active_pairs
    assert (len(history.transfers) > 0) == (method != "nt")

    def select_rows(name):
        return read_result_table(smoke, f"atep/tables/{name}").query(
            f"method == '{method}' and seed == 0"
        )

    assert select_rows("transfers")["applied"].item() == len(history.transfers)
    progress = select_rows("progress")
    assert progress["iteration"].tolist() == list(range(1, loop.iterations + 1))
    for row in progress.itertuples():
        assert row.environments == sum(e.created < row.iteration for e in environments)
        assert row.annecs == sum(
            e.challenging and 0 <= e.solved < row.iteration for e in environments[1:]
        )
    assert progress["episodes"].iloc[-1] == select_rows("costs")["episodes"].sum()
    assert progress["episodes"].iloc[-1] > loop.iterations * CONFIG.atep.es.population


def test_the_report_holds_every_figure_and_no_temporary_file_remains(smoke):
    report = (smoke.results / "report.html").read_text("utf-8")
    figures = list(smoke.results.glob("*/figures/*.png"))
    assert len(figures) >= 25
    for figure in figures:
        assert base64.b64encode(figure.read_bytes()[:3000]).decode() in report, figure
        assert figure.with_suffix(".csv").stat().st_size > 0
    for video in smoke.results.glob("*/figures/*.mp4"):
        assert base64.b64encode(video.read_bytes()).decode() in report, video
    names = [path.name for path in smoke.results.rglob("*")]
    assert not [name for name in names if re.search(r"partial-|checkpoint-|\.lock$", name)]


def test_second_run_is_a_no_op_from_any_working_directory(smoke, tmp_path):
    def read_modification_times():
        return {path: path.stat().st_mtime for path in smoke.results.rglob("*") if path.is_file()}

    before = read_modification_times()
    assert "Nothing to be done" in smoke.run_reproduce()
    assert "Nothing to be done" in smoke.run_reproduce("--output", smoke.results, cwd=tmp_path)
    assert read_modification_times() == before


def test_the_paper_scale_lists_the_runs_of_both_papers(project):
    jobs = parse_job_names(project.run_module("snakemake", "--dry-run", "--config", "scale=paper"))
    assert len(select_jobs(jobs, "explore_learned", "explore_fixed")) == 165
    assert len(select_jobs(jobs, "evolve")) == 8 * 4  # The paper's 6 methods and 2 ablations.
