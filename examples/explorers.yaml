# The laptop scale, with this project's explorers and the field's baselines beside the paper's:
# openended reproduce holmes --configfile examples/explorers.yaml

scale: laptop
holmes:
  also: [frontier, frontier_statistics, multi_frontier, multi_frontier_fitted, map_elites, aurora]
