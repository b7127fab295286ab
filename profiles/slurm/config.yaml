# Checked with snakemake-executor-plugin-slurm 2.8.0 and Slurm 22.05.
# A site sets its account and its partitions; `layerwise doctor --profile` checks them.
default-resources:
  # slurm_account: my_account
  # cuda: 12 # with --use-conda, for drivers below 580 and for the V100
  slurm_partition: gpu # cards of 16 GB or more
set-resources:
  train_decoder: &large {slurm_partition: gpu} # cards of 40 GB or more
  attack_decoder: *large
  grade_decoder: *large
  represent_prompts: *large
  project_prompts: *large
  prepare_images: &cpu {slurm_partition: cpu}
  prepare_questions: *cpu
  find_neighbours: *cpu

executor: slurm
jobs: 100
local-cores: 2 # downloads, summaries and notebooks run on the submitting host
latency-wait: 60
retries: 3 # of faults that may pass; a try that Slurm stops after it saved progress is not counted
slurm-no-requeue: true # the workflow resubmits, so that sites which cancel on pre-emption work too
keep-going: true
