# The frontier explorer against random search, in all five analytic spaces at 64x64:
# openended reproduce holmes --configfile examples/frontier.yaml

scale: laptop
output: results/frontier
holmes:
  only: [random, frontier]
  seeds: [0, 1, 2]
  exploration: {runs: 2500, random_runs: 500}
  reference:
    repeats: 2
    runs: 3000
    random_runs: 600
    sets: {fitting: 4000, training: 4000, validation: 500, probe: 1000}
  pretraining: {epochs: 15}
