"""Every benchmark in turn, with the options behind the figures in the docs. It takes hours."""

import subprocess
import sys

from benchmarks import harness

RUNS = (
    *("methods", "whole", "rules", "step", "ensemble", "pgd"),
    *("minimal --images 64", "lrp --images 128", "training", "poisons", "coverage"),
    *("scan_calibration", "scan_accuracy", "scan_speed --models 14 15 40 41 27"),
    *("scale --photos 48", "reading --threads 2 --repeats 1"),
)


def main():
    names = list(dict.fromkeys(run.split()[0] for run in RUNS))
    parser = harness.options(__doc__)
    parser.add_argument("--only", action="append", choices=names)
    options, failed = parser.parse_args(), []
    shared = ["--reference", str(options.reference), "--threads", str(options.threads)]
    for name, *own in (run.split() for run in RUNS if run.split()[0] in (options.only or names)):
        print("##", name, *own, end="\n\n", flush=True)
        if subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *shared, *own]).returncode:
            failed.append(name)
    if failed:
        sys.exit(f"Failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
