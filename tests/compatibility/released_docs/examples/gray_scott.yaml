# The workflow on Gray-Scott: openended reproduce holmes --configfile examples/gray_scott.yaml

output: results/gray_scott
holmes:
  system: examples/gray_scott.py:GrayScott
  only: [random, vae, holmes]
  seeds: [0]
  reference:
    runs: 400
    random_runs: 100
    # Few patterns are localised, so the sets take all living ones alike.
    sets: {balanced: false, fitting: 500, training: 500, validation: 60, probe: 200}
