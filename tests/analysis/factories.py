"""Synthetic HOLMES tables with the workflow's columns, in which every claim of the paper holds."""

import itertools

import numpy as np
import pandas as pd

from openended.analysis.columns import TABLE_COLUMNS
from openended.analysis.holmes.results import HolmesResults
from openended.analysis.holmes.settings import BinSettings
from openended.goal_spaces.names import SPACES
from openended.storage.tables import write_csv

FAMILIES = {
    "random": ["random"],
    "monolithic": ["vae", "beta_vae", "beta_tcvae", "big_vae"],
    "contrastive": ["triplet_clr", "simclr"],
    "holmes": ["holmes"],
    "guided": ["holmes_slp", "holmes_tlp"],
    "ablation": [
        "holmes_no_connection",
        *(f"holmes_only_{name}" for name in ("lf", "gfi", "lfi", "recon")),
    ],
    "fixed": [f"bc_{space}" for space in SPACES],
}
VARIANTS = {name: family for family, names in FAMILIES.items() for name in names}
RATIOS = {  # SLP and TLP diversity over random search
    "random": (1, 1),
    "vae": (3, 0.7),
    "beta_vae": (3, 0.7),
    "beta_tcvae": (3, 0.7),
    "big_vae": (0.7, 1.4),
    "holmes": (2, 1.3),
    "holmes_slp": (2.9, 0.85),
    "holmes_tlp": (1.5, 1.6),
}
MODULE_CKA = {
    "holmes_no_connection": 0.85,
    "holmes_only_lf": 0.8,
    "holmes_only_gfi": 0.7,
    "holmes_only_recon": 0.4,
}
# The side that a variant's tree grows on: "0" holds mostly SLPs and "1" mostly TLPs.
SPLITS = {"holmes_slp": ["0", "00", "000"], "holmes_tlp": ["0", "01", "011"]}


def create_tables(variants=VARIANTS, seeds=3, stages=4, splits=None):
    """Return each table by name. `splits` lists the modules that every tree splits, in order."""
    rng = np.random.default_rng(0)
    rows = {name: [] for name in COLUMNS}
    rows["variants"] = [(name, name.upper(), family) for name, family in variants.items()]
    for (name, family), seed in itertools.product(variants.items(), range(seeds)):
        new_rows = {
            "diversity": _generate_diversity(name, rng),
            "classes": [(30, 10 + 10 * seed, 60, 0)],
        }
        created_stages = {"0": 1}
        if family in ("holmes", "guided", "ablation"):
            parents = SPLITS.get(name, ["0", "00", "01"]) if splits is None else splits
            for index, parent in enumerate(parents):
                created_stages |= dict.fromkeys(
                    (f"{parent}0", f"{parent}1"), min(stages, 2 + 3 * index)
                )
            new_rows["module_cka"] = _generate_pairs(created_stages, MODULE_CKA.get(name, 0.2), rng)
        if family in ("monolithic", "contrastive", "holmes"):
            level = 0.7 if family == "contrastive" else 0.98
            new_rows["stage_cka"] = [
                (module, *pair)
                for module, start in created_stages.items()
                for pair in _generate_pairs(range(start, stages + 1), level, rng)
            ]
        if family not in ("random", "fixed"):
            new_rows["modules"] = _generate_modules(created_stages, rng)
            new_rows["training"] = _generate_training(created_stages, stages, family)
        for table, new in new_rows.items():
            rows[table] += [(name, seed, *row) for row in new]
    return {name: pd.DataFrame(rows[name], columns=COLUMNS[name].split()) for name in rows}


COLUMNS = {
    "variants": "variant label family",
    "failures": "variant seed failure",
    "classes": "variant seed dead slp tlp failed",
    "diversity": "variant seed space subset bins runs diversity",
    "modules": "variant seed module order is_leaf slp tlp encoder_state",
    "module_cka": "variant seed first second cka",
    "stage_cka": "variant seed module first second cka",
    "training": "variant seed stage epoch module loss reconstruction validation",
}


def create_results(directory, tables, **options):
    directory.mkdir(parents=True, exist_ok=True)
    for name, table in tables.items():
        # Text columns are recognised by the whole header.
        write_csv(directory / f"{name}.csv", table.reindex(columns=TABLE_COLUMNS[name]))
    return HolmesResults(directory, BinSettings(), **options)


def _generate_diversity(name, rng):
    slp, tlp = RATIOS.get(name, (1.1, 1.1))
    points = [(20, 1000), (20, 3000), *((bins, 5000) for bins in (5, 10, 15, 20, 25, 30, 34))]
    for space in SPACES:
        for subset, ratio in ("all", 1 + (name == f"bc_{space}")), ("slp", slp), ("tlp", tlp):
            for bins, runs in points:
                yield space, subset, bins, runs, int(ratio * bins * runs * rng.normal(0.01, 3e-4))


def _generate_modules(created_stages, rng):
    for order, module in enumerate(created_stages):
        high_count, low_count = rng.integers(90, 110), rng.integers(5, 15)
        counts = (high_count, low_count) if module.startswith("00") else (low_count, high_count)
        yield module, order, f"{module}0" not in created_stages, *counts, "active"


def _generate_pairs(names, level, rng):
    for name in names:
        yield name, name, 1.0
    for first, second in itertools.combinations(names, 2):
        value = level + rng.uniform(-0.01, 0.01)
        yield from [(first, second, value), (second, first, value)]


def _generate_training(created_stages, stages, family):
    for module, start in created_stages.items():
        for epoch in range(
            2 * (start - 1), 2 * min(stages, created_stages.get(f"{module}0", stages))
        ):
            loss = 500 + 900 / (epoch + len(module))
            reconstruction = np.nan if family == "contrastive" else 0.9 * loss
            yield epoch // 2 + 1, epoch, module, loss, reconstruction, 1.1 * loss
