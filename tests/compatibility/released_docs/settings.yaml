# Every key that docs/settings.md of release 0.1.0 lists, at its `paper` value.
scale: paper
output: null
device: auto
holmes:
  seeds: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]
  side_seeds: null
  only: []
  also: []
  system: null
  lenia:
    size: 256
    steps: 199
    R: [2, 20]
    T: [1, 20]
    mu: [0.0, 1.0]
    sigma: [0.001, 0.3]
    rings: [1, 3]
    core: polynomial
    mutation:
      R: 0.5
      T: 0.5
      mu: 0.1
      sigma: 0.05
      beta: 0.1
      cells: 0.05
      weights: 0.5
  exploration:
    runs: 5000
    random_runs: 1000
    stage_runs: 100
    epochs: 100
    min_living: 10
    validation_every: 10
    stale_boxes: false
    guidance_sharpness: 5.0
  training:
    batch_size: 128
    learning_rate: 0.001
    weight_decay: 1.0e-05
    recent_share: 0.3
    precision: auto
    augmentation:
      zoom_probability: 0.6
      max_zoom: 2.0
      roll_probability: 0.6
      rotate_probability: 0.6
      max_angle: 20.0
      flip_probability: 0.2
  tree:
    channels: 16
    hidden: 64
    alternation_period: 10
    connection_epochs: 2
    first_split_epoch: 2000
    min_leaf_epochs: 200
    min_leaf_draws: 500
    plateau_threshold: 20.0
    plateau_window: 50
    max_splits: 11
  monolith:
    channels: 64
    hidden: 512
  reference:
    repeats: 8
    runs: 5000
    random_runs: 1000
    patch_side: 32
    sets:
      fitting: 15000
      training: 37500
      validation: 5000
      probe: 3000
      balanced: true
  pretraining:
    epochs: 1400
    beta: 5.0
    latent: 8
    channels: 32
    hidden: 256
    batch_size: 64
    learning_rate: 0.001
    precision: auto
  bins:
    main: 20
    radar: 10
    fewest: 5
    most: 34
  variants:
    custom:
      model:
        tree: false
        objective: vae
        beta: 1.0
        latent: 16
        connections: []
        epoch_share: 1.0
      space: null
      descriptor: null
      appearance: false
      guidance: null
      parents: null
      label: Custom
      max_seeds: null
      frontier:
        neighbours: 3
        dimensions: 6
        by_class: true
        best_share: 0.15
        strength: [0.03, 1.0]
        random_share: 0.5
atep:
  loop:
    iterations: 20000
    active_pairs: 20
    transfer_interval: 25
    reproduction_interval: 150
    snapshot_interval: 500
    recent_scores: 5
    children: 8
    neighbours: 5
    solved_score: 200.0
    too_hard_below: 25.0
    too_easy_above: 340.0
  es:
    population: 512
    initial_deviation: 0.1
    learning_rate: 0.01
    learning_rate_decay: 0.9999
    least_learning_rate: 0.001
    noise: 0.1
    noise_decay: 0.999
    least_noise: 0.01
    weight_decay: 0.01
  neat:
    population: 1000
    survivors: 4
    crossover_probability: 0.3
    mutations: 3
    link_probability: 0.85
    node_probability: 0.15
    weight_probability: 0.95
    gene_rate: null
    weight_step: 1.0
    redraw_probability: 0.15
    weight_range: 1.0
    max_hidden_nodes: 1000
    excess_coefficient: 1.0
    disjoint_coefficient: 1.0
    weight_coefficient: 3.7
    bias_coefficient: 0.0
    species_threshold: 3.0
    stagnation: 60
  walker:
    velocity_iterations: 180
    position_iterations: 60
    course_points: 200
    max_steps: 2000
  terrain:
    initial_weight_deviation: 0.25
    bias_deviation: 0.1
    add_node_rate: 0.1
    delete_node_rate: 0.075
    perturb_rate: 0.75
    perturb_deviation: 0.1
    notches: true
  generalisation:
    latest_environments: 20
    own_environments: 80
    episodes: 30
    mastered_score: 300.0
    recorded_agents: 5
  seeds: [0, 1, 2, 3]
  only: []
  tested: [sbt, fbt, epoet40, epoet20]
  methods:
    custom:
      agent: es
      transfer: fitness
      hidden: [40, 40]
