import numpy as np
import pytest

from openended.analysis.columns import TABLE_COLUMNS
from openended.analysis.holmes import figure_tables
from openended.analysis.holmes.collapse import classify_encoder, measure_latent_spread
from openended.analysis.holmes.settings import MEASURES_KIND, USER_SPACES_GROUP
from openended.analysis.holmes.summary import write_summary_tables
from openended.analysis.tables import read_table
from openended.config import variants
from openended.config.load import load_config
from openended.goal_spaces.names import SPACES
from openended.storage import hdf5

RNG = np.random.default_rng(0)
POINTS = {space: RNG.normal(0.5, 0.02, (120, 8)) for space in SPACES}
FAILED = RNG.random(120) < 0.2
CATEGORIES = np.where(FAILED, 0, RNG.integers(0, 3, 120))
USER_POINTS = {name: np.where(FAILED[:, None], np.nan, RNG.random((120, 2))) for name in "ab"}
MODULES = {
    **dict.fromkeys(
        ("order", "born_stage", "is_leaf", "patterns", "dead", "slp", "tlp"), np.ones(3)
    ),
    "module": ["0", "00", "01"],
    "max_latent_sd": [0.2, 0.19, 0.09],
    "latent_scale": np.ones(3),
}


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    directory = tmp_path_factory.mktemp("tables")
    cka = {"first": ["0", "00"], "second": ["00", "01"], "cka": [0.25, np.nan]}
    with hdf5.create_file(
        directory / "0.h5", MEASURES_KIND, variant="nan", seed=0, failure=""
    ) as file:
        hdf5.write_state(
            file,
            {
                **POINTS,
                "category": CATEGORIES,
                "failed": FAILED,
                "module_cka": cka,
                "modules": MODULES,
            },
        )
    with hdf5.create_file(
        directory / "1.h5", MEASURES_KIND, variant="nan", seed=1, failure="diverged"
    ):
        pass
    for name, points in USER_POINTS.items():
        with hdf5.create_file(
            directory / f"{name}.h5", MEASURES_KIND, variant="nan", seed=0
        ) as file:
            hdf5.write_state(file, {USER_SPACES_GROUP: {name: points}})
    spec = load_config({"holmes": {"variants": {"nan": {}}, "only": "nan"}}).holmes.summary_spec
    write_summary_tables(spec, sorted(directory.glob("*.h5")), directory)
    return {name: read_table(directory / f"{name}.csv") for name in TABLE_COLUMNS}


def test_diversity_counts_occupied_bins_per_class_and_rollout_prefix(tables):
    rows = tables["diversity"].sample(200, random_state=0)
    assert rows.diversity.nunique() > 20
    assert set(rows.space) == {*SPACES, "a", "b"}
    for row in rows.itertuples():
        categories = {"all": [0, 1, 2], "slp": [1], "tlp": [2]}[row.subset]
        mask = np.isin(CATEGORIES, categories) & ~FAILED
        points = (POINTS | USER_POINTS)[row.space][: row.runs][mask[: row.runs]]
        assert row.diversity == len({tuple(np.floor(point * row.bins)) for point in points})


def test_a_failed_exploration_appears_only_in_the_failures_table(tables):
    assert tables["failures"].to_numpy().tolist() == [["nan", 1, "diverged"]]
    counts = [*np.bincount(CATEGORIES[~FAILED]), FAILED.sum()]
    assert tables["classes"].to_numpy().tolist() == [["nan", 0, *counts]]
    assert set(tables["diversity"].seed) == {0}


def test_modules_are_flagged_by_their_latent_spread(tables):
    assert tables["modules"].encoder_state.tolist() == ["active", "nearly collapsed", "collapsed"]


@pytest.mark.parametrize("scale", [1e-3, 1, 1e3])
def test_collapse_of_a_contrastive_encoder_does_not_depend_on_its_scale(scale):
    codes = scale * RNG.normal(0, 1, (500, 4))
    for means, expected in (
        (codes, "active"),
        (codes + 100 * scale, "collapsed"),
        (0 * codes, "collapsed"),
    ):
        assert classify_encoder(*measure_latent_spread(means, contrastive=True)) == expected
    spread = measure_latent_spread(codes * [1, 2, 1, 1], contrastive=False)
    assert spread == pytest.approx((2 * scale, 1), rel=0.1)


def test_side_variants_match_the_config():
    assert set(variants.SIDE_VARIANTS) == figure_tables.SIDE_VARIANTS


def test_numeric_names_are_read_as_strings(tables):
    assert tables["module_cka"].second.tolist() == ["00", "01"]
    assert tables["variants"].variant.tolist() == ["nan"]
    np.testing.assert_equal(tables["module_cka"].cka.to_numpy(), [0.25, np.nan])
