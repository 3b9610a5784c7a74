# A first look, in which the main comparisons of HOLMES get a verdict.

holmes:
  seeds: [0, 1, 2, 3]
  # Only the main comparisons run, so that they get enough seeds. holmes.also adds any of these.
  seed_counts:
    holmes_slp: 0
    holmes_tlp: 0
    beta_vae: 0
    beta_tcvae: 0
    big_vae: 0
    triplet_clr: 0
    simclr: 0
    holmes_only_lf: 0
    holmes_only_gfi: 0
    holmes_only_lfi: 0
    holmes_only_recon: 0
  lenia: {size: 64, R: [2, 6]}
  exploration: {runs: 800, random_runs: 200, stage_runs: 100, epochs: 16, batch_size: 10}
  training: {batch_size: 64}
  monolith: {channels: 24, hidden: 128}
  tree:
    first_split_epoch: 48
    min_leaf_epochs: 24
    min_leaf_draws: 100
    plateau_threshold: 80
    plateau_window: 12
    max_splits: 4
  reference:
    repeats: 1
    runs: 2500
    random_runs: 400
    patch_side: 16
    sets: {fitting: 1200, training: 1200, validation: 200, probe: 500}
  pretraining: {epochs: 25, channels: 16, hidden: 128}

atep:
  seeds: [0]
  fresh_ablation: false
  loop:
    iterations: 200
    active_pairs: 2
    transfer_interval: 10
    reproduction_interval: 10
    validation_interval: 5
    snapshot_interval: 10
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
  generalisation: {latest_environments: 6, own_environments: 12, episodes: 4}
  benchmark: {pushes: 16, selection_pushes: 2, stages: 4, gymnasium_episodes: 2}
