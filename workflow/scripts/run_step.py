"""The script of every rule. The job comes as JSON on the standard input."""

import json
import sys

source, log, cores = sys.argv[1:]
# Under `--sdm conda` the environment holds the libraries, and the package comes from the host.
sys.path.append(source)

from trigamma.execution.submission import submit  # noqa: E402

submit(json.load(sys.stdin) | {"log": log, "cores": int(cores)})
