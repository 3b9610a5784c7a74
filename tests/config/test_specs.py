import pytest

from openended.base.errors import InputError
from openended.config.load import load_config
from openended.config.variants import VARIANTS

TREES = {name for name in VARIANTS if name.startswith("holmes")}
MONOLITHS = {"vae", "beta_vae", "beta_tcvae", "big_vae", "triplet_clr", "simclr"}


def load_holmes_config(scale="paper", **changes):
    return load_config({"scale": scale, "holmes": changes}).holmes


def test_the_paper_scale_has_the_published_values():
    holmes = load_holmes_config()
    assert (len(holmes.selected), len(holmes.explorations)) == (20, 165)
    assert (holmes.lenia.size, holmes.lenia.steps, holmes.lenia.R) == (256, 199, (2, 20))
    budget = holmes.exploration
    assert (budget.runs, budget.random_runs, budget.stage_runs, budget.epochs) == (
        5000,
        1000,
        100,
        100,
    )
    sets = holmes.reference.sets
    assert (sets.fitting, sets.training, sets.validation, sets.probe) == (15000, 37500, 5000, 3000)


@pytest.mark.parametrize("scale", ["smoke", "quick", "laptop", "paper"])
def test_every_scale_can_run_every_variant(scale):
    # The quick scale skips the variants that are not named.
    holmes = load_holmes_config(scale, also=list(VARIANTS) if scale == "quick" else [])
    holmes.check_for_workflow(holmes.lenia.size)
    assert {variant for variant, _ in holmes.explorations} == set(VARIANTS)


@pytest.mark.parametrize(
    ("change", "readers"),
    [
        ({"lenia": {"steps": 9}}, set(VARIANTS)),
        ({"exploration": {"random_runs": 9}}, set(VARIANTS) - {"random"}),
        ({"exploration": {"epochs": 9}}, TREES | MONOLITHS),
        ({"exploration": {"guidance_sharpness": 1}}, TREES),
        ({"tree": {"max_splits": 1}}, TREES),
        ({"monolith": {"channels": 1}}, MONOLITHS),
        ({"variants": {"vae": {"label": "Mine", "max_seeds": 2}}}, set()),
        ({"bins": {"main": 9}, "seeds": [0, 99]}, set()),
    ],
)
def test_a_setting_is_in_the_specs_of_the_variants_that_read_it(change, readers):
    before, after = load_holmes_config(), load_holmes_config(**change)
    assert {
        name
        for name in VARIANTS
        if before.create_exploration_spec(name, 0) != after.create_exploration_spec(name, 0)
    } == readers


def test_non_paper_variants_are_opt_in_and_labeled():
    assert list(load_holmes_config(also=["frontier"]).selected) == [*VARIANTS, "frontier"]
    chosen = load_holmes_config(only=["frontier_statistics", "random"], also=["frontier"])
    rows = chosen.summary_spec.variants
    assert [(row.variant, row.family, "this project" in row.label) for row in rows] == [
        ("random", "random", False),
        ("frontier", "frontier", True),
        ("frontier_statistics", "frontier", True),
    ]
    with pytest.raises(InputError, match="did you mean 'frontier'"):
        load_holmes_config(also=["fronteir"])


def test_a_seed_count_of_zero_skips_a_variant_unless_it_is_named():
    assert "vae" not in load_holmes_config(seed_counts={"vae": 0}).selected
    for key in "only", "also":
        holmes = load_holmes_config(seed_counts={"vae": 0}, **{key: ["vae"]})
        assert [seed for name, seed in holmes.explorations if name == "vae"] == [0]


def test_seed_counts_override_side_seeds():
    holmes = load_holmes_config(side_seeds=1, seed_counts={"simclr": 4, "vae": 2})
    assert [len(holmes.get_seeds(name)) for name in ("simclr", "vae", "big_vae")] == [4, 2, 1]


def test_only_guided_trees_have_a_prefix_variant():
    holmes = load_holmes_config()
    prefixes = {name: prefix for name in VARIANTS if (prefix := holmes.get_prefix_variant(name))}
    assert prefixes == {"holmes_slp": "holmes", "holmes_tlp": "holmes"}
    assert load_holmes_config(only=["holmes_slp"]).get_prefix_variant("holmes_slp") is None


def test_equivalent_system_paths_produce_equal_specs():
    first, second = (load_holmes_config(system=name) for name in ("x.py:C", "./x.py:C"))
    assert first.create_exploration_spec("random", 0) == second.create_exploration_spec("random", 0)


def test_reference_explorations_share_no_random_stream():
    holmes = load_holmes_config()
    streams = [(spec.stream, spec.seed) for spec in holmes.reference_specs.values()]
    assert len(set(streams)) == len(streams) == 32
    assert holmes.create_exploration_spec("random", 0).stream not in {
        stream for stream, _ in streams
    }
