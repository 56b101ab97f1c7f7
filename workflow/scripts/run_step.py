"""The script of every rule. The rule's `job` parameter names the step to run."""

import sys

# Under `--sdm conda` the environment holds the libraries, and the package comes from the host.
sys.path.append(snakemake.params.source)

from trigamma.execution.submission import submit

submit(snakemake)
