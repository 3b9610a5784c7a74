# Settings written here change the chosen scale. README.md in this folder explains them.

scale: quick  # smoke, quick, laptop or paper
device: auto  # auto, cpu or cuda

# output: results/my_run
#
# holmes:
#   seeds: [0, 1, 2]
#   variants:
#     beta4: {model: {beta: 4}, label: β-VAE (4)}
#
# atep:
#   only: [epoet40, sbt]
