"""The HOLMES figures that are derived from the summary tables, by file stem."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd

from openended.analysis.holmes import figure_tables
from openended.analysis.holmes.results import HolmesResults
from openended.figures.holmes import diversity, explorers, outcomes, similarity, training
from openended.figures.output import Drawing, publish_figure
from openended.figures.panels import BANDS

_MODULES = (
    "Leaves are in bold. Gray cells belong to an encoder that has collapsed or nearly so, "
    "which is marked with †."
)


@dataclass(frozen=True)
class TableFigure:
    """The table builder, draw function and text of a figure. `note` may use `{bins}` fields."""

    tabulate: Callable[[HolmesResults], pd.DataFrame]
    draw: Drawing
    title: str
    note: str


FIGURES = {
    "figure_02": TableFigure(
        figure_tables.tabulate_fixed_spaces,
        diversity.draw_radar,
        "Figure 2. Explorers with a fixed goal space, measured in every space",
        "Bins filled by all patterns ({bins.radar} per dimension), divided by the best single "
        f"exploration on that axis. {BANDS}",
    ),
    "figure_03": TableFigure(
        figure_tables.tabulate_first_seed_similarity,
        partial(similarity.draw_comparison, over_seeds=False),
        "Figure 3. Similarity of a VAE's training stages, and of HOLMES modules",
        _MODULES,
    ),
    "figure_05": TableFigure(
        figure_tables.tabulate_diversity_curves,
        partial(diversity.draw_class_diversity, x="runs"),
        "Figure 5. Diversity of localised (SLP) and Turing-like (TLP) patterns",
        f"{{bins.main}} bins per dimension. {BANDS}",
    ),
    "figure_09": TableFigure(
        figure_tables.tabulate_bin_sweep,
        partial(diversity.draw_class_diversity, x="bins"),
        "Figure 9. Final diversity against the number of bins",
        BANDS,
    ),
    "figure_11": TableFigure(
        figure_tables.tabulate_module_stages,
        similarity.draw_stage_tree,
        "Figure 11. Similarity of training stages in each HOLMES module",
        "In each square, stages run from left to right and from top to bottom. Leaves are in bold, "
        "and † marks an encoder that has collapsed or nearly so. Gray: before the module existed, "
        "or while it gave every pattern the same code.",
    ),
    "figure_12": TableFigure(
        figure_tables.tabulate_similarity_over_seeds,
        partial(similarity.draw_comparison, over_seeds=True),
        "Figure 12. Similarity of stages and of modules, over all seeds",
        f"Each matrix shows the one seed that its axis names. {_MODULES} {BANDS}",
    ),
    "figure_13": TableFigure(
        figure_tables.tabulate_baselines,
        similarity.draw_baselines,
        "Figure 13. Explorers with one monolithic goal space",
        "Each panel shows only the seeds that its axis names. A row's own explorer has the thick "
        f"line. {{bins.main}} bins per dimension. {BANDS} † marks an encoder that has collapsed or "
        "nearly so.",
    ),
    "figure_14": TableFigure(
        figure_tables.tabulate_connections,
        similarity.draw_connections,
        "Figure 14. Similarity of modules under each scheme of lateral connections",
        f"Each panel shows the seeds that its axis names. {_MODULES}",
    ),
    "evaluation_spaces": TableFigure(
        figure_tables.tabulate_user_spaces,
        diversity.draw_user_spaces,
        "Diversity in your own evaluation spaces",
        f"{{bins.main}} bins per dimension. {BANDS}",
    ),
    "explorers": TableFigure(
        figure_tables.tabulate_explorers,
        explorers.draw_explorers,
        "All explorers against random search",
        "Bins filled by all patterns ({bins.main} per dimension). Bars are means, and dots are "
        "seeds. Explorers are sorted by the last column.",
    ),
    "outcomes": TableFigure(
        figure_tables.tabulate_outcomes,
        outcomes.draw_outcomes,
        "Classes of the discovered patterns, and failed explorations",
        "Shares of all rollouts, the random ones included, averaged over the finished seeds.",
    ),
    "training": TableFigure(
        figure_tables.tabulate_training,
        training.draw_training,
        "Training curves",
        "Lines: training loss on augmented patterns. Dots: loss on held-out patterns. A tree has a "
        "line for each module while it is a leaf. New patterns arrive before every stage, so a "
        "loss may rise.",
    ),
}


def publish_table_figure(name: str, results: HolmesResults, path: Path, *, scale: str) -> None:
    """Write the figure `name` of `FIGURES` to `path`. Its footer lists any failed explorations."""
    figure = FIGURES[name]
    note = figure.note.format(bins=results.bins)
    if failed := [f"{row.variant} seed {row.seed}" for row in results.failures.itertuples()]:
        note += f" Failed, and so left out of all figures: {', '.join(failed)}."
    table = figure.tabulate(results)
    publish_figure(path, table, figure.draw, title=figure.title, scale=scale, note=note)
