import itertools
from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from openended.figures.holmes.catalog import FIGURES, publish_table_figure
from openended.figures.holmes.tree_layout import compute_tree_columns
from tests.analysis.factories import create_results, create_tables

STEMS = {stem.removeprefix("figure_"): stem for stem in FIGURES}
PAPER_SPLITS = ["0", "00", "01", "000", "011", "0111", "01111", "0001", "0110", "0000", "011110"]
PAIR = {"vae": "monolithic", "holmes": "holmes"}


@pytest.fixture
def draw_figure(render_figure, tmp_path):
    def render_table_figure(name, tables, **options):
        results = create_results(tmp_path, tables, **options)
        return render_figure(partial(publish_table_figure, STEMS[name], results, scale="test"))

    return render_table_figure


@pytest.fixture(scope="module")
def paper_size_tables():
    variants = PAIR | {"random": "random", "mine": "ablation", "own_vae": "contrastive"}
    variants |= {"bc_spectrum": "fixed", "own_space": "fixed"}
    return create_tables(variants, seeds=2, stages=49, splits=PAPER_SPLITS)


@pytest.mark.parametrize(
    ("name", "variants"),
    [
        ("02", {"random", "bc_spectrum", "own_space"}),
        ("03", {"vae", "holmes"}),
        ("05", {"random", "vae", "holmes", "mine", "own_vae", "own_space"}),
        ("09", {"random", "vae", "holmes", "mine", "own_vae", "own_space"}),
        ("12", {"vae", "holmes"}),
        ("13", {"random", "vae", "holmes", "own_vae"}),
        ("14", {"holmes", "mine"}),
        ("training", {"vae", "holmes", "mine", "own_vae"}),
    ],
)
def test_figure_includes_user_variants_of_its_family(
    draw_figure, paper_size_tables, name, variants
):
    result = draw_figure(name, paper_size_tables)
    assert set(result.table["variant"]) == variants
    assert {variant.upper() for variant in variants} <= set(result.texts)
    assert "Scale: test." in result.text
    assert "Nothing to show" not in result.text
    for axes in result.figure.axes:
        assert axes.name == "polar" or axes.get_ylabel()


def test_figure_11_is_blank_until_a_module_is_created(draw_figure, paper_size_tables):
    result = draw_figure("11", paper_size_tables)
    images = [image.get_array() for image in result.figure.axes[0].images]
    assert [image.shape for image in images] == [(49, 49)] * 23
    created_stages = result.table.astype({"first": int}).groupby("module")["first"].min()
    assert [image.count() for image in images] == list((50 - created_stages) ** 2)


def test_figure_3_orders_modules_by_creation_with_leaves_in_bold(draw_figure):
    tables = create_tables(PAIR, splits=["0", "01", "00"])
    axes = draw_figure("03", tables).figure.axes[1]
    names = [text.get_text() for text in axes.get_xticklabels()]
    assert names == ["0", "00", "01", "010", "011", "000", "001"]
    assert [t.get_fontweight() for t in axes.get_xticklabels()] == ["normal"] * 3 + ["bold"] * 4
    cka = tables["module_cka"].query("seed == 0").set_index(["first", "second"])["cka"]
    expected = [[cka[first, second] for second in names] for first in names]
    np.testing.assert_allclose(axes.images[0].get_array(), expected)


def test_figure_5_draws_each_class_in_its_own_space(draw_figure):
    tables = create_tables({"holmes": "holmes"})
    panels = draw_figure("05", tables).figure.axes
    for axes, index_key in zip(panels, [("elliptical", "slp"), ("statistics", "tlp")], strict=True):
        rows = tables["diversity"].set_index(["space", "subset"]).sort_index().loc[index_key]
        expected = rows.query("bins == 20").groupby("runs")["diversity"].mean()
        np.testing.assert_allclose(axes.lines[0].get_xydata(), expected.reset_index())


def test_figure_2_divides_by_the_best_single_exploration(draw_figure):
    table = draw_figure(
        "02", create_tables({"bc_spectrum": "fixed", "bc_statistics": "fixed"})
    ).table
    assert set(table["bins"]) == {10}
    assert (table.groupby("space")["relative"].max() == 1).all()
    baseline_rows = table.query("space == 'spectrum' and variant == 'bc_statistics'")
    assert list(baseline_rows["relative"]) == pytest.approx([0.5] * 3, abs=0.06)


def test_explorers_are_divided_by_random_search_on_their_own_seeds(draw_figure):
    tables = create_tables({"random": "random", "vae": "monolithic", "holmes": "holmes"})
    rows = tables["diversity"]
    rows["diversity"] = 100 * (1 + rows["seed"])
    rows.loc[(rows["variant"] == "holmes") & (rows["space"] == "spectrum"), "diversity"] *= 32
    tables["diversity"] = rows[(rows["variant"] != "vae") | (rows["seed"] == 0)]
    result = draw_figure("explorers", tables)
    means = result.table.groupby(["variant", "space"])["ratio"].mean()
    assert list(means["vae"]) == pytest.approx([1] * 6)
    assert means["holmes"]["spectrum"] == pytest.approx(32)
    assert means["holmes"]["geometric mean"] == pytest.approx(2)
    assert [text.get_text() for text in result.figure.axes[0].get_yticklabels()] == [
        "HOLMES",
        "VAE",
    ]


@pytest.mark.parametrize("name", [name for name in STEMS if name != "outcomes"])
def test_a_figure_without_its_variants_shows_a_placeholder(draw_figure, name):
    single_variant = {"bc_spectrum": "fixed"} if name in ("05", "09") else {"random": "random"}
    result = draw_figure(name, create_tables(single_variant, seeds=1))
    assert "Nothing to show, because" in result.text
    assert result.table.empty


@pytest.mark.parametrize("name", ["03", "12", "14"])
def test_figures_handle_single_seed_single_stage_and_unsplit_tree(draw_figure, name):
    result = draw_figure(name, create_tables(PAIR, seeds=1, stages=1, splits=[]))
    assert "the tree never split" in result.text
    assert "Seed 0." in result.text


def test_a_figure_reports_an_empty_class_and_a_failed_exploration(draw_figure):
    tables = create_tables(PAIR)
    tables["diversity"].loc[tables["diversity"]["subset"] == "slp", "diversity"] = 0
    tables["failures"].loc[0] = ("vae", 8, "diverged")
    result = draw_figure("05", tables)
    assert "no exploration found any SLP" in result.text
    assert "vae seed 8" in result.text
    assert len(result.figure.axes[1].lines) == 2


def test_outcomes_average_finished_seeds_and_count_failures(draw_figure):
    tables = create_tables(PAIR, seeds=2)
    tables["variants"].loc[2] = ("lost", "LOST", "monolithic")
    tables["failures"].loc[0] = ("vae", 8, "diverged")
    tables["failures"].loc[1] = ("lost", 0, "collapsed")
    result = draw_figure("outcomes", tables)
    assert {"1 of 3 failed", "2 finished", "1 of 1 failed", "LOST"} <= set(result.texts)
    slps = [bar.get_width() for bar in result.figure.axes[0].containers[1]]
    assert slps == pytest.approx([(10 / 100 + 20 / 110) / 2] * 2 + [0])
    assert list(result.table["failure"].dropna()) == ["diverged", "collapsed"]


def test_a_row_of_figure_13_compares_the_same_seeds(draw_figure):
    tables = create_tables(PAIR)
    rows = tables["diversity"] = tables["diversity"].query("variant == 'holmes' or seed == 1")
    _, holmes = draw_figure("13", tables).figure.axes[1].lines
    own = "variant == 'holmes' and seed == 1 and space == 'elliptical' and subset == 'slp'"
    assert list(holmes.get_ydata()) == list(rows.query(f"{own} and bins == 20")["diversity"])


def test_a_baseline_that_always_failed_has_no_row_in_figure_13(draw_figure):
    tables = create_tables({"holmes": "holmes"})
    tables["variants"].loc[1] = ("vae", "VAE", "monolithic")
    tables["failures"].loc[0] = ("vae", 0, "diverged")
    text = draw_figure("13", tables).text
    assert "no monolithic explorer finished" in text
    assert "vae seed 0" in text


@pytest.mark.parametrize("name", ["05", "13", "14", "outcomes", "training"])
def test_longest_labels_render_literally_without_overlap(draw_figure, name):
    own = {"a": "monolithic", "b": "monolithic", "c": "ablation", "d": "ablation"}
    tables = create_tables(own, seeds=1)
    tables["variants"]["label"] += r" $\beta$ WITH A LABEL AS LONG AS THE SETTINGS LET IT BE, NOW"
    assert r"$\beta$ WITH A LABEL" in draw_figure(name, tables).text


@pytest.mark.parametrize("label", ["a {b}", "$x", "=1+1", "_x"])
def test_label_is_preserved_verbatim_in_figure_and_table(draw_figure, tmp_path, label):
    tables = create_tables({"own": "monolithic"}, seeds=1)
    tables["variants"]["label"] = label
    result = draw_figure("05", tables)
    assert label in result.texts
    assert set(result.table["label"]) == {label}
    assert ",=" not in (tmp_path / "figure.csv").read_text()


def test_user_space_adds_a_radar_axis_and_a_row_of_curves(draw_figure):
    tables = create_tables({"random": "random", "bc_spectrum": "fixed"}, seeds=2)
    copied = tables["diversity"].query("space == 'spectrum'").assign(space="mine")
    tables["diversity"] = pd.concat([tables["diversity"], copied])
    assert "mine" in draw_figure("02", tables).texts
    result = draw_figure("evaluation_spaces", tables)
    assert "All patterns in the mine space" in result.texts
    rows = copied.query("variant == 'random' and subset == 'tlp' and bins == 20")
    expected = rows.groupby("runs")["diversity"].mean().reset_index()
    np.testing.assert_allclose(result.figure.axes[2].lines[0].get_xydata(), expected)


def test_figure_13_lists_only_plotted_seeds_and_has_a_color_bar_per_row(draw_figure):
    tables = create_tables(PAIR | {"simclr": "contrastive"})
    tables["diversity"] = tables["diversity"].query("variant == 'holmes' or seed == 0")
    result = draw_figure("13", tables)
    assert "Scale: test. Seed 0." in result.text
    assert result.texts.count("CKA (0 unrelated, 1 identical)") == 2


def test_failed_rollouts_are_a_separate_outcome_share(draw_figure):
    tables = create_tables({"random": "random"}, seeds=1)
    tables["classes"]["failed"] = 25
    assert {"Failed rollout", "20%"} <= set(draw_figure("outcomes", tables).texts)


def test_custom_class_spaces_are_plotted_and_labeled(draw_figure):
    spaces = {"slp": "spectrum", "tlp": "spectrum"}
    result = draw_figure("05", create_tables(PAIR), class_spaces=spaces)
    assert set(result.table["space"]) == {"spectrum"}
    assert "SLPs in the Spectrum-Fourier space" in result.texts


def test_undefined_cka_is_counted_and_not_drawn_as_a_number(draw_figure):
    tables = create_tables(PAIR, seeds=1, splits=["0"])
    for name, collapsed in ("module_cka", "01"), ("stage_cka", 4):
        rows = tables[name]
        rows.loc[(rows["first"] == collapsed) | (rows["second"] == collapsed), "cka"] = np.nan
    tables["modules"].loc[tables["modules"]["module"] == "01", "encoder_state"] = "collapsed"
    result = draw_figure("12", tables)
    assert {"1 of 3 undefined", "01 †"} <= set(result.texts)
    assert "2 of 3 pairs left out" in result.text
    assert [axes.images[0].get_array().count() for axes in result.figure.axes[:2]] == [9, 4]


@given(st.lists(st.integers(0, 100), max_size=25))
def test_modules_of_one_depth_keep_their_order_and_never_overlap(choices):
    leaves, modules = ["0"], {"0"}
    for choice in choices:
        parent = leaves.pop(choice % len(leaves))
        leaves += [f"{parent}0", f"{parent}1"]
        modules.update(leaves)
    columns = compute_tree_columns(modules)
    for first, second in itertools.combinations(sorted(modules), 2):
        if len(first) == len(second):
            assert columns[second] - columns[first] >= 1
    for parent in modules - set(leaves):
        assert columns[parent] == (columns[f"{parent}0"] + columns[f"{parent}1"]) / 2
