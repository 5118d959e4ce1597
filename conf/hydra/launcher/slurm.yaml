# Sends the jobs to a Slurm cluster; needs the cluster extra.
# submitit_slurm with limits that suit hwad's jobs. Add your site's hydra.launcher.partition or account.
defaults:
  - submitit_slurm
  - _self_

cpus_per_task: 5    # one for each outer fold
mem_gb: 8
timeout_min: 720
array_parallelism: 64
