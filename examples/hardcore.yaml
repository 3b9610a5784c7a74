# Training among the obstacles of the original POET. With the box2d extra, the table `gymnasium` has
# the returns on BipedalWalkerHardcore: openended reproduce atep --configfile examples/hardcore.yaml

scale: laptop
output: results/hardcore
atep:
  only: [fbt]
  seeds: [0]
  terrain: {obstacles: true, obstacle_step: 0.2}
