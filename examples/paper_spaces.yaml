# Engineered spaces for the paper's grid, from 12,000 reference runs in place of 160,000.
# The sets for the β-VAEs are mere tokens: ask for the three spaces by name, as snakemake targets.

scale: paper
output: results/paper_spaces
holmes:
  reference:
    repeats: 2
    runs: 1500
    random_runs: 300
    sets: {fitting: 3000, training: 20, validation: 20, probe: 20}
