# Each table carries a stamp of its settings, files and code, which decides what reruns.
# Snakemake's further triggers would only add reruns that change nothing.
rerun-triggers: [mtime]
rerun-incomplete: true
scheduler: greedy
