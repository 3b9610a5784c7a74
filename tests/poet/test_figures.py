import itertools

import imageio.v2 as imageio
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure

from openended.analysis.atep.aggregates import add_aggregates, select_best_agents
from openended.analysis.atep.benchmark import run_benchmarks
from openended.analysis.atep.columns import TEST_COLUMNS
from openended.analysis.atep.generalization import (
    compute_action_distribution,
    evaluate_across_methods,
    evaluate_within_run,
)
from openended.analysis.atep.results import Results
from openended.analysis.atep.summary import write_tables
from openended.analysis.atep.tables import TABLE_BUILDERS
from openended.analysis.claims.atep import CLAIMS, write_claims
from openended.figures.atep.catalog import FIGURES
from openended.figures.atep.environments import compute_tree_rows
from openended.figures.atep.networks import compute_node_positions, draw_networks
from openended.figures.atep.video import publish_champion_video
from openended.poet.evaluator import EpisodeEvaluator
from openended.storage.tables import write_csv


@pytest.fixture(scope="module")
def results(histories, smoke, run_directory, tmp_path_factory):
    directory, evaluator = (
        tmp_path_factory.mktemp("tables"),
        EpisodeEvaluator(smoke.walker, "cpu", 1),
    )
    tested, settings = [histories[name] for name in smoke.tested], smoke.generalisation
    parts = {
        "across": evaluate_across_methods(tested, settings, evaluator),
        "within": pd.concat(evaluate_within_run(run, settings, evaluator) for run in tested),
        "actions": pd.concat(
            compute_action_distribution(run, settings, evaluator) for run in tested
        ),
    }
    benchmarks = [run_benchmarks(run, smoke.benchmark, evaluator) for run in histories.values()]
    parts |= {name: pd.concat(tables[name] for tables in benchmarks) for name in benchmarks[0]}
    for name, table in parts.items():
        table.to_csv(run_directory / f"{name}.csv", index=False)
    write_tables(sorted(run_directory.glob("*.h5")), list(run_directory.glob("*.csv")), directory)
    return Results(directory, "smoke")


@pytest.mark.parametrize("name", FIGURES)
def test_each_figure_is_drawn_from_real_runs_without_overlaps(results, render_figure, name):
    figure = render_figure(lambda path: FIGURES[name](results, path))
    assert "Scale: smoke. Seed 0." in figure.text
    assert "SBT-ATEP" in figure.text
    assert "Nothing to show" not in figure.text


@pytest.mark.parametrize(
    "name", ["figure_06_within", "figure_06_across", "figure_07", "figure_09_10"]
)
def test_figure_without_data_shows_the_reason(
    histories, run_directory, tmp_path, render_figure, name
):
    write_tables([run_directory / "epoet20.h5"], [], tmp_path / "tables")
    figure = render_figure(lambda path: FIGURES[name](Results(tmp_path / "tables", "smoke"), path))
    assert "Nothing to show, because" in figure.text


@pytest.mark.parametrize("label", ["a {b}", "=1+1"])
@pytest.mark.parametrize("name", ["figure_02", "figure_03", "figure_06_across", "family_tree"])
def test_method_name_is_escaped_in_figures_and_csv(results, render_figure, tmp_path, name, label):
    names = *TABLE_BUILDERS, *TEST_COLUMNS
    tables = {name: results.read_table(name).replace({"sbt": label}) for name in names}
    for table_name, table in add_aggregates(tables).items():
        write_csv(tmp_path / f"{table_name}.csv", table)
    figure = render_figure(lambda path: FIGURES[name](Results(tmp_path, "smoke"), path))
    assert label in figure.text
    assert not pd.read_csv(tmp_path / "figure.csv")["method"].str.startswith("=").any()


def test_pooled_shares_and_seed_means_cover_all_seeds(results):
    tables = {name: results.read_table(name) for name in (*TABLE_BUILDERS, *TEST_COLUMNS)}
    rows = [
        ("a", 0, "scoring", 1),
        ("a", 0, "transfer", 3),
        ("a", 1, "scoring", 6),
        ("a", 1, "transfer", 0),
    ]
    costs = pd.DataFrame(rows, columns=["method", "seed", "purpose", "episodes"]).assign(steps=0)
    aggregated = add_aggregates({**tables, "costs": costs})["costs"]
    assert aggregated["pooled_share"].tolist() == [0.7, 0.3, 0.7, 0.3]
    assert aggregated["run_episodes"].tolist() == [4, 4, 6, 6]
    assert aggregated["mean_run_episodes"].tolist() == [5] * 4


def test_the_best_agent_is_chosen_for_each_environment(results):
    across = results.read_table("across")
    keys = ["method", "host", "environment"]
    best = select_best_agents(across, "mean").set_index(keys)["mean"].sort_index()
    pd.testing.assert_series_equal(best, across.groupby(keys)["mean"].max())


def test_single_seed_produces_no_verdict(results, tmp_path):
    write_claims(results, tmp_path / "claims.csv")
    claims = pd.read_csv(tmp_path / "claims.csv")
    is_ablation = claims["claim"].str.contains("fresh agents")
    assert set(claims.loc[~is_ablation, "reason"]) == {"fewer than 3 seeds"}
    assert "was not run" in claims.loc[is_ablation, "reason"].item()
    assert len(claims) == len(CLAIMS)


@pytest.mark.parametrize(("sign", "verdict"), [(1, "supported"), (-1, "contradicted")])
def test_claims_follow_the_papers_ranking_and_its_reverse(tmp_path, sign, verdict):
    rng, rows, pairings = np.random.default_rng(0), [], []
    ranking = ["nt_fresh", "fbt_fresh", "nt", "rt", "epoet20", "epoet40", "fbt", "sbt"][::sign]
    for (rank, method), seed in itertools.product(enumerate(ranking, 1), range(4)):
        quality = 12 * rank + rng.integers(3)
        rows.append((method, seed, 1000, quality, 100 - quality, quality / 100))
        pairings += [
            (method, seed, "other", index, 0, "solved" if index < quality else "unsolved")
            for index in range(99)
        ]
    for names, table, columns in (
        (
            ("progress", "annecs", "actions"),
            rows,
            "episodes validated_annecs hidden_nodes deviation",
        ),
        (("within", "across"), pairings, "host environment mean band_of_mean"),
    ):
        for name in names:
            frame = pd.DataFrame(table, columns=["method", "seed", *columns.split()])
            frame.to_csv(tmp_path / f"{name}.csv", index=False)
    write_claims(Results(tmp_path, "paper"), tmp_path / "claims.csv")
    assert set(pd.read_csv(tmp_path / "claims.csv")["verdict"]) == {verdict}


def test_claims_about_methods_that_were_not_run_are_inconclusive(
    histories, run_directory, tmp_path
):
    write_tables([run_directory / "nt.h5"], [], tmp_path)
    write_claims(Results(tmp_path, "smoke"), tmp_path / "claims.csv")
    assert pd.read_csv(tmp_path / "claims.csv")["reason"].str.contains("was not run").all()


@given(st.lists(st.floats(0, 1, exclude_max=True), max_size=25))
def test_family_tree_edges_do_not_intersect(draws):
    parents = [-1, *(int(draw * child) for child, draw in enumerate(draws, 1))]
    rows = compute_tree_rows(parents)
    # A line drops from the parent to the child's row, and runs along it. Numbers serve as times.
    for one, other in itertools.permutations(range(1, len(parents)), 2):
        if parents[one] < parents[other] < one:
            assert not rows[parents[other]] <= rows[one] <= rows[other]


def test_hidden_nodes_are_in_the_column_of_their_depth():
    source, target = np.array([0, 24, 25, 26, 3]), np.array([24, 25, 24, 27, 26])
    columns = 3 * compute_node_positions(source, target, hidden=3)[:, 0]
    assert columns.tolist() == [0] * 24 + [1, 2, 1] + [3] * 4


def test_network_figure_draws_direct_links_as_matrix_and_limits_line_count():
    links = [(3, 26, -0.5), *((s, t, 1 + s + t / 100) for s in range(24) for t in (24, 25))]
    table = pd.DataFrame(links, columns=["source", "target", "weight"])
    figure = Figure()
    draw_networks(figure, table.assign(method="sbt", iteration=0, hidden_nodes=2))
    axes = figure.axes[0]
    matrix = axes.images[0].get_array()
    assert (matrix.shape, matrix.count(), matrix[3, 0]) == ((24, 4), 1, -0.5)
    assert "40 of 48 lines" in axes.get_title()
    heights = [line.get_ydata()[0] for line in axes.lines if line.get_xdata()[0] == 0]
    assert sorted(set(heights)) == pytest.approx((np.arange(20) + 0.5) / 24)


def test_the_video_shows_four_moving_walkers(histories, tmp_path):
    publish_champion_video(histories["sbt"], tmp_path / "walks", "smoke")
    with imageio.get_reader(tmp_path / "walks.mp4") as video:
        first, later = (video.get_data(index).astype(int) for index in (0, 20))
    changed = np.abs(first - later).max(axis=-1) > 60
    assert np.all(changed.reshape(2, 270, 2, 480).sum(axis=(1, 3)) > 200)
    page = (tmp_path / "walks.html").read_text()
    assert "SBT-ATEP" in page
    assert "score differently" not in page


@pytest.mark.parametrize(("depth", "scale"), [(3, "linear"), (1000, "symlog"), (1e12, "symlog")])
def test_terrain_y_scale_depends_on_height_range(results, tmp_path, render_figure, depth, scale):
    table = results.read_table("profiles").assign(height=0.0)
    table.loc[table.index[-1], "height"] = -depth
    table.to_csv(tmp_path / "profiles.csv", index=False)
    figure = render_figure(
        lambda path: FIGURES["terrains"](Results(tmp_path, "smoke"), path)
    ).figure
    assert figure.axes[0].get_yscale() == scale


def test_figure_uses_first_seed_even_if_a_method_has_no_solvers(results, tmp_path):
    actions, within = results.read_table("actions"), results.read_table("within_bands")
    pd.concat([actions, actions.assign(seed=1)]).to_csv(tmp_path / "actions.csv", index=False)
    solving = [within.query("method != 'sbt'"), within.assign(seed=1)]
    pd.concat(solving).to_csv(tmp_path / "within_bands.csv", index=False)
    FIGURES["figure_06_within"](Results(tmp_path, "smoke"), tmp_path / "figure")
    shown = pd.read_csv(tmp_path / "figure.csv")
    assert (set(shown["seed"]), set(shown["method"])) == ({0}, set(within["method"]) - {"sbt"})
