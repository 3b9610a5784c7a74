# A search for gliders from random starts. See docs/creatures.md.
# openended explore frontier --goal-space motion --configfile examples/gliders.yaml --out search.h5

scale: paper
holmes:
  lenia: {size: 64, initial_radius: 1, R: [8, 14], T: [10, 10], mu: [0.1, 0.4], sigma: [0.005, 0.07]}
  variants:
    frontier: {parents: slp}
