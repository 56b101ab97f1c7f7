# Any scheduler with a submit command, and a file system that every node shares. Needs the
# `cluster` extra. This command is for PBS: copy the folder and change it for another scheduler.
executor: cluster-generic
cluster-generic-submit-cmd: >-
  qsub -V -N {rule}
  -l select=1:ncpus={threads}:mem={resources.mem_mb}mb:ngpus={resources.gpu}
  -l walltime=00:{resources.runtime}:00
cluster-generic-cancel-cmd: qdel
jobs: 50
keep-going: true
retries: 2
latency-wait: 60
