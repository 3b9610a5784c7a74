# The papers' main effects, with enough seeds for verdicts.

holmes:
  seeds: [0, 1, 2, 3, 4]
  lenia: {size: 64, R: [2, 6]}
  exploration: {runs: 2000, random_runs: 400, stage_runs: 100, epochs: 20, batch_size: 10}
  # A tree's cost on so small a grid goes by its steps, so the steps are few and large.
  training: {learning_rate: 0.003}
  monolith: {channels: 24, hidden: 128}
  tree:
    first_split_epoch: 120
    min_leaf_epochs: 60
    min_leaf_draws: 200
    plateau_threshold: 60
    plateau_window: 10
    max_splits: 5
  reference:
    repeats: 2
    runs: 3000
    random_runs: 600
    patch_side: 16
    sets: {fitting: 4000, training: 4000, validation: 500, probe: 1000}
  pretraining: {epochs: 100}

atep:
  seeds: [0, 1, 2, 3]
  loop:
    iterations: 250
    active_pairs: 3
    transfer_interval: 10
    reproduction_interval: 10
    validation_interval: 5
    snapshot_interval: 25
    recent_scores: 3
    children: 48
    # The published 340 is out of reach for these agents, so that it would admit solved terrains.
    too_easy_above: 220
    # Short runs cannot learn terrains that are far beyond their agents.
    too_hard_below: 100
    # A small population can converge on standing still, or on falling.
    restart_after: 80
  walker: {course_points: 100, velocity_iterations: 30}
  # Larger mutations, so that terrains change within a few dozen admissions.
  terrain: {centered: true, perturb_deviation: 0.2, add_node_rate: 0.2}
  # With the published 0.1 and 0.01, ES stands still for hundreds of iterations.
  es: {population: 128, initial_deviation: 0.15, learning_rate: 0.05, weight_decay: 0}
  neat:
    population: 160
    survivors: 24
    gene_rate: 0.1
    weight_step: 0.5
    redraw_probability: 0.05
  generalisation: {latest_environments: 8, own_environments: 20, episodes: 8}
  benchmark: {stages: 6, gymnasium_episodes: 10}
