# For tests: every stage runs, on too little data to mean anything.

holmes:
  seeds: [0, 1]
  side_seeds: 1
  lenia: {size: 32, steps: 50, R: [2, 4]}
  exploration: {runs: 200, random_runs: 60, stage_runs: 40, epochs: 4}
  training: {batch_size: 32}
  monolith: {channels: 8, hidden: 32}
  tree:
    channels: 8
    hidden: 32
    alternation_period: 4
    connection_epochs: 1
    first_split_epoch: 5
    min_leaf_epochs: 3
    min_leaf_draws: 16
    plateau_threshold: 5000
    plateau_window: 3
    max_splits: 3
  reference:
    repeats: 1
    runs: 400
    random_runs: 100
    patch_side: 16
    sets: {fitting: 100, training: 100, validation: 20, probe: 60}
  pretraining: {epochs: 4, channels: 8, hidden: 32, batch_size: 32}
  bins: {most: 24}

atep:
  seeds: [0]
  fresh_ablation: false
  # Thresholds that an untrained walker meets, so that environments are admitted and archived.
  loop:
    iterations: 30
    active_pairs: 3
    transfer_interval: 2
    reproduction_interval: 4
    snapshot_interval: 3
    recent_scores: 2
    children: 4
    solved_score: -5000
    too_hard_below: -10000
    test_pushes: 2
    validation_pushes: 2
    validation_interval: 4
  walker: {course_points: 36, velocity_iterations: 30}
  es: {population: 16, learning_rate: 0.05}
  neat: {population: 32}
  generalisation: {latest_environments: 3, own_environments: 4, episodes: 2, recorded_agents: 2}
  benchmark: {pushes: 1, selection_pushes: 1, stages: 2, gymnasium_episodes: 0}
