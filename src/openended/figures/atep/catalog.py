"""The registry of ATEP figures, keyed by file stem."""

from openended.figures.atep import costs, environments, generalization, networks, progress, suite

FIGURES = {
    "figure_02": progress.publish_annecs,
    "figure_03": costs.publish_costs,
    "figure_04": progress.publish_fitness_to_nodes,
    "figure_05": progress.publish_ratios,
    "figure_06_within": generalization.publish_within_run_figure,
    "figure_06_across": generalization.publish_cross_method_figure,
    "figure_07": generalization.publish_actions,
    "figure_09_10": networks.publish_networks,
    "family_tree": environments.publish_family_trees,
    "terrains": environments.publish_terrains,
    "suite": suite.publish_suite,
    "transfers": costs.publish_transfers,
}
