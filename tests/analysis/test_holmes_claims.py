import re

import numpy as np
import pandas as pd
import pytest

from openended.analysis.claims import holmes_statistics
from openended.analysis.claims.holmes import CLAIMS
from openended.analysis.claims.verdicts import assess_claims
from openended.base.project import get_project_directory
from openended.goal_spaces.names import SPACES
from tests.analysis.factories import create_results, create_tables

AUTHORS_NAMES = {
    "Random Exploration": "random",
    "IMGEP-VAE": "vae",
    "IMGEP-BetaVAE": "beta_vae",
    "IMGEP-BetaTCVAE": "beta_tcvae",
    "IMGEP-BigVAE": "big_vae",
    "IMGEP-TripletCLR": "triplet_clr",
    "IMGEP-SimCLR": "simclr",
    "IMGEP-HOLMES": "holmes",
    "IMGEP-HOLMES (SLP)": "holmes_slp",
    "IMGEP-HOLMES (TLP)": "holmes_tlp",
    "IMGEP-BC-SpectrumFourier": "bc_spectrum",
    "IMGEP-BC-EllipticalFourier": "bc_elliptical",
    "IMGEP-BC-LeniaStatistics": "bc_statistics",
    "IMGEP-BC-BetaVAE": "bc_beta_vae",
    "IMGEP-BC-PatchBetaVAE": "bc_patch_beta_vae",
}


def assess_tables(directory, tables):
    results = create_results(directory, tables)
    return assess_claims(CLAIMS, results, paper="HOLMES", scale="test").set_index("claim")


@pytest.fixture(scope="module")
def supporting_tables():
    return create_tables(seeds=6)


def test_every_claim_is_supported_by_tables_that_agree_with_the_paper(tmp_path, supporting_tables):
    table = assess_tables(tmp_path, supporting_tables)
    assert table["verdict"].to_dict() == dict.fromkeys(table.index, "supported")
    assert table.index.is_unique
    assert table["topic"].nunique() == 7


def test_every_claim_is_contradicted_by_inverted_tables(tmp_path, supporting_tables):
    rows = supporting_tables["diversity"]
    flipped = rows["bins"].isin([10, 20])
    tables = supporting_tables | {
        "diversity": rows.assign(
            diversity=rows["diversity"].mask(flipped, 1e6 / rows["diversity"])
        ),
        "modules": supporting_tables["modules"].rename(columns={"slp": "tlp", "tlp": "slp"}),
        "module_cka": supporting_tables["module_cka"].eval("cka = 1 - cka"),
        "stage_cka": supporting_tables["stage_cka"].eval("cka = 1.68 - cka"),
    }
    table = assess_tables(tmp_path, tables)
    assert table["verdict"].to_dict() == dict.fromkeys(table.index, "contradicted")


@pytest.mark.parametrize("settings", [{"seeds": 2}, {"variants": {"random": "random"}}])
def test_two_seeds_or_missing_variants_produce_no_verdict(tmp_path, settings):
    table = assess_tables(tmp_path, create_tables(**settings))
    assert set(table["verdict"]) == {"not tested at this scale"}
    assert table["reason"].str.contains("fewer than 3 seeds|was not run").all()


def test_failed_collapsed_and_empty_results_are_inconclusive(tmp_path):
    tables = create_tables(splits=[])
    tables["failures"].loc[0] = ("big_vae", 3, "diverged")
    stages, bins = tables["stage_cka"], tables["diversity"]
    stages.loc[stages.eval("variant == 'beta_tcvae' and seed == 1 and second == 4"), "cka"] = np.nan
    bins.loc[bins["subset"] == "slp", "diversity"] = 0
    table = assess_tables(tmp_path, tables)
    expected = {
        "BigVAE saturates": "big_vae failed for seed 3",
        "β-TCVAE saturates": "undefined for seed 1",
        "The tree grows towards TLPs": "every seed gives the same value",
        "HOLMES finds more diverse SLPs": "undefined for seed 0, 1, 2",
        "The five main explorers keep their order on SLPs": "undefined for seed 0, 1, 2",
    }
    assert table.loc[list(expected), "reason"].to_dict() == expected
    assert set(table.loc[list(expected), "verdict"]) == {"inconclusive"}
    unsplit = table.loc["Modules are dissimilar", ["verdict", "reason"]]
    assert list(unsplit) == ["not tested at this scale", "the tree of holmes never split"]


@pytest.mark.parametrize("state", ["collapsed", "nearly collapsed", "unmeasured"])
def test_inactive_encoders_are_excluded_from_cka_claims(tmp_path, state):
    tables = create_tables(splits=["0"])
    modules, pairs = tables["modules"], tables["module_cka"]
    pairs["cka"] = np.where(pairs[["first", "second"]].eq("01").any(axis="columns"), 0, 0.6)
    modules.loc[modules["module"] == "01", "encoder_state"] = state
    modules.loc[modules.eval("variant == 'simclr' and seed == 1"), "encoder_state"] = state
    modules.loc[
        modules.eval("variant == 'holmes_no_connection' and module == '00'"), "encoder_state"
    ] = state
    table = assess_tables(tmp_path, tables)
    assert table.loc["Modules are dissimilar", "mean"] == pytest.approx(0.6)
    assert table.loc["SimCLR is unstable", "reason"] == "undefined for seed 1"
    without_pairs = table.loc["Without connections, modules are more alike"]
    assert without_pairs["reason"] == "undefined for seed 0, 1, 2"


def test_best_baseline_is_selected_on_the_shared_seeds(tmp_path):
    counts = {"spectrum": [20, 20], "elliptical": [10, 10], "statistics": [5, 5, 500]}
    rows = [
        (f"bc_{space}", seed, "spectrum", "all", 10, 5000, count)
        for space in SPACES
        for seed, count in enumerate(counts.get(space, [1, 1]))
    ]
    tables = create_tables(seeds=0)
    tables["diversity"] = pd.DataFrame(rows, columns=tables["diversity"].columns)
    ratios = holmes_statistics.compute_goal_space_diversity_ratio(
        create_results(tmp_path, tables), "spectrum"
    )
    assert ratios.to_dict() == {0: 2, 1: 2}


def test_a_seed_that_never_trained_makes_the_test_inconclusive(tmp_path):
    tables = create_tables(seeds=4)
    tables["stage_cka"] = tables["stage_cka"].query("variant != 'vae' or seed != 2")
    row = assess_tables(tmp_path, tables).loc["VAE saturates"]
    assert (row["verdict"], row["reason"]) == ("inconclusive", "vae never trained for seed 2")


def test_rank_agreement_is_kendalls_tau_with_ties(tmp_path):
    def compute_tau(*rankings):
        one, other = (np.sign(np.subtract.outer(values, values)).ravel() for values in rankings)
        return one @ other / np.sqrt((one @ one) * (other @ other))

    tables = create_tables(seeds=2)
    rows = tables["diversity"]
    rows["diversity"] = np.random.default_rng(0).integers(0, 6, len(rows))
    actual = holmes_statistics.compute_rank_agreement(create_results(tmp_path, tables), "tlp")
    rows = rows[rows["variant"].isin(holmes_statistics.MAIN_VARIANTS)]
    for seed, own in rows.query("space == 'statistics' and subset == 'tlp'").groupby("seed"):
        counts = own.query("runs == 5000").groupby("bins")["diversity"].agg(list)
        taus = [compute_tau(counts[20], other) for other in counts.drop(20)]
        assert actual[seed] == pytest.approx(np.mean(taus))


def test_late_stage_cka_uses_stages_15_to_49(tmp_path):
    tables = create_tables({"vae": "monolithic"}, seeds=1, stages=49)
    tables["stage_cka"]["cka"] = tables["stage_cka"]["first"] / 100
    value = holmes_statistics.compute_late_stage_cka(create_results(tmp_path, tables), "vae")
    assert value[0] == pytest.approx(np.mean(range(15, 49)) / 100)


def test_depth_gain_equals_a_manual_calculation(tmp_path):
    tables = create_tables(seeds=1)
    leaves = [
        ("holmes", "00", 10, 10),
        ("holmes", "01", 0, 30),
        ("holmes_slp", "000", 20, 0),
        ("holmes_slp", "001", 10, 10),
        ("holmes_slp", "01", 10, 30),
    ]
    table = pd.DataFrame(leaves, columns=["variant", "module", "slp", "tlp"])
    tables["modules"] = table.assign(seed=0, is_leaf=True)
    growth = holmes_statistics.compute_depth_gain(create_results(tmp_path, tables), "slp")
    assert growth[0] == pytest.approx(70 / 40 - 50 / 40)


def test_reference_results_reproduce_published_values(tmp_path, reference):
    rows = pd.read_csv(reference / "published" / "holmes_diversity.csv")
    rows = rows.assign(
        variant=rows["variant"].map(AUTHORS_NAMES),
        space=rows["space"].str.replace("betavae", "beta_vae"),
        runs=5000,
        diversity=rows["at_5000"],
    )
    table = assess_tables(tmp_path, create_tables(seeds=0) | {"diversity": rows})
    table = table[table["seeds"] > 0]
    assert len(table) == 17
    assert set(table["seeds"]) == {10}
    assert list(table["mean"]) == pytest.approx(list(table["published"]), abs=6e-4)
    assert table["verdict"][table["verdict"] != "supported"].to_dict() == {
        "β-VAE does so at the expense of TLPs": "inconclusive",
        "β-TCVAE does so at the expense of TLPs": "inconclusive",
        "BigVAE does so at the expense of SLPs": "inconclusive",
    }
    for claim, row in table.iterrows():
        assert (row.low, row.high) == pytest.approx(PUBLISHED_INTERVALS[claim], abs=5e-4)


# The 95% intervals of the authors' 10 seeds.
PUBLISHED_INTERVALS = {
    "The Spectrum-Fourier explorer fills most bins of its space": (2.222, 2.500),
    "The Elliptical-Fourier explorer fills most bins of its space": (1.521, 1.633),
    "The Lenia-Statistics explorer fills most bins of its space": (1.516, 2.110),
    "The β-VAE explorer fills most bins of its space": (2.735, 2.907),
    "The Patch-β-VAE explorer fills most bins of its space": (1.417, 2.503),
    "HOLMES finds more diverse SLPs": (2.072, 2.484),
    "HOLMES finds more diverse TLPs": (1.106, 1.219),
    "VAE favours SLPs": (1.621, 2.414),
    "β-VAE favours SLPs": (1.485, 1.926),
    "β-TCVAE favours SLPs": (1.617, 2.108),
    "BigVAE favours TLPs": (-0.399, -0.040),
    "VAE does so at the expense of TLPs": (0.815, 0.995),
    "β-VAE does so at the expense of TLPs": (0.967, 1.068),
    "β-TCVAE does so at the expense of TLPs": (0.907, 1.003),
    "BigVAE does so at the expense of SLPs": (0.853, 1.288),
    "Guidance towards SLPs raises their diversity": (0.306, 0.801),
    "Guidance towards TLPs raises their diversity": (0.048, 0.283),
}


def read_documented_row(claim):
    page = (get_project_directory() / "docs" / "claims.md").read_text(encoding="utf-8")
    (line,) = (line for line in page.splitlines() if line.startswith(f"| {claim} |"))
    return line.replace("−", "-")


def test_the_docs_list_every_threshold_and_published_value():
    for claim in CLAIMS:
        sign = ">" if claim.side == "above" else "<"
        assert f"| {sign} {claim.threshold:g} | {claim.published:.3f} |" in read_documented_row(
            claim.text
        )


def test_published_growth_and_rank_agreement_match_reference_summaries(tmp_path, reference):
    text = (reference / "published" / "holmes.md").read_text(encoding="utf-8")
    leaves, counts = [], []
    for name, cells in re.findall(r"^\| ([^|]+) \| (.*) \|$", text, flags=re.MULTILINE):
        for module, slp, tlp in re.findall(r"(\d+): \d+ \((\d+), (\d+)\)", cells):
            leaves.append((AUTHORS_NAMES[name], module, int(slp), int(tlp)))
        if len(pairs := re.findall(r"(?:^|\| )(\d+) / (\d+)(?= \||$)", cells)) == 7:
            for bins, (slp, tlp) in zip((5, 10, 15, 20, 25, 30, 34), pairs, strict=True):
                counts.append((AUTHORS_NAMES[name], "elliptical", "slp", bins, int(slp)))
                counts.append((AUTHORS_NAMES[name], "statistics", "tlp", bins, int(tlp)))
    modules = pd.DataFrame(leaves, columns=["variant", "module", "slp", "tlp"])
    diversity = pd.DataFrame(counts, columns=["variant", "space", "subset", "bins", "diversity"])
    tables = create_tables(seeds=0) | {
        "modules": modules.assign(seed=0, is_leaf=True),
        "diversity": diversity.assign(seed=0, runs=5000),
    }
    table = assess_tables(tmp_path, tables).filter(
        regex="tree grows|keep their order", axis="index"
    )
    assert list(table["mean"]) == pytest.approx(list(table["published"]), abs=6e-4)
    assert len(table) == 4
