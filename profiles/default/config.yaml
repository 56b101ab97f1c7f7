# Each table carries a stamp of its settings, files and code, which decides what reruns.
# Snakemake's further triggers would only add reruns that change nothing.
rerun-triggers: [mtime]
rerun-incomplete: true
scheduler: greedy
# The workflow locks its output folder itself, with a lock that ends when its owner does.
nolock: true
