# Explorers on three-channel Lenia: openended reproduce holmes --configfile examples/three_channels.yaml

output: results/three_channels
holmes:
  lenia: {channels: 3}
  only: [random, multi_frontier, map_elites]
  seeds: [0, 1, 2]
  reference:
    runs: 500
    random_runs: 125
    sets: {balanced: false, fitting: 600, training: 600, validation: 60, probe: 200}
