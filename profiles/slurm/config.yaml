# Slurm, with a file system that every node shares. Needs the `slurm` extra.
# For GPUs, write `device: cuda` in the config. For a partition or an account, add
# `--default-resources slurm_partition=gpu slurm_account=lab`.
executor: slurm
jobs: 50
keep-going: true
retries: 2
latency-wait: 60
# squeue needs no accounting database, which sacct does.
slurm-status-command: squeue
slurm-no-account: true
slurm-init-seconds-before-status-checks: 5
