# snakemake --profile workflow/profiles/slurm --config scale=paper
# docs/clusters.md explains this file.

default-resources:
  # Fill in these three. Left empty, the first two are your cluster's defaults.
  slurm_account: ""
  slurm_partition: ""
  gpu_partition: ""  # Left empty, nothing asks for a GPU.

  mem_mb: 4000 * attempt
  runtime: 30 * attempt  # minutes

executor: slurm
jobs: 200
cores: 1024  # Otherwise a job's threads are cut to the cores of the login node.
latency-wait: 60
keep-going: true

# A job that meets its time limit is submitted again, and continues from its checkpoint.
retries: 5
slurm-requeue: true
slurm-jobname-prefix: openended  # The workflow finds its preempted jobs by this prefix.

# Sized for the paper scale.
set-threads:
  reference_exploration: 2
  explore_fixed: 2
  explore_learned: 8
  vae_space: 8
  measure: 2
  evolve: 16
  generalise_within: 4
  generalise_across: 4
  atep_benchmark: 4

set-resources:
  reference_exploration: {runtime: 120}
  explore_fixed: {runtime: 120}
  explore_learned: {runtime: 720, mem_mb: 8000 + 4000 * attempt}
  vae_space: {runtime: 720, mem_mb: 12000 + 4000 * attempt}
  evolve: {runtime: 720, mem_mb: 8000 + 4000 * attempt}
  # These have no checkpoint, so each try gets longer.
  measure: {runtime: 120 * attempt, mem_mb: 6000 * attempt}
  pca_space: {runtime: 60 * attempt, mem_mb: 8000 * attempt}
  generalise_within: {runtime: 60 * attempt}
  generalise_across: {runtime: 120 * attempt}
  atep_benchmark: {runtime: 120 * attempt}

# Jobs of seconds share a submission.
groups:
  holmes_tables: holmes_summary
  holmes_figures: holmes_summary
  holmes_claims: holmes_summary
  atep_tables: atep_summary
  atep_figures: atep_summary
  atep_claims: atep_summary
  tree_gallery: galleries
  atep_video: videos
  claims: claims
group-components:
  galleries: 3
  videos: 3
  claims: 3
