"""The footer of a figure, which states its scale and seeds."""

from collections.abc import Iterable

import pandas as pd

from openended.analysis.seeds import get_group_column


def describe_seeds(table: pd.DataFrame, scale: str) -> str:
    """Return a sentence that names `scale` and the seeds of each variant or method in `table`."""
    rows = table.dropna(subset="seed") if "seed" in table else table.iloc[:0]
    if rows.empty:
        return f"Scale: {scale}."
    names_by_seeds: dict[str, list[str]] = {}
    for name, seeds in rows.groupby(get_group_column(rows) or (lambda _: ""), sort=False)["seed"]:
        names_by_seeds.setdefault(format_seeds(seeds), []).append(name)
    *exceptions, most_common = sorted(names_by_seeds, key=lambda text: len(names_by_seeds[text]))
    clauses = [f"{seeds} for {', '.join(names_by_seeds[seeds])}" for seeds in exceptions]
    sentence = "; ".join([*clauses, f"{most_common} for the rest" if clauses else most_common])
    return f"Scale: {scale}. {sentence[0].upper()}{sentence[1:]}."


def format_seeds(seeds: Iterable[float]) -> str:
    """Return "seed 4", "seeds 0 to 4" or "seeds 1, 5" for the distinct values of `seeds`."""
    first, *others = sorted(set(map(int, seeds)))
    if not others:
        return f"seed {first}"
    if len(others) > 1 and others[-1] - first == len(others):
        return f"seeds {first} to {others[-1]}"
    return f"seeds {', '.join(map(str, [first, *others]))}"
