"""The processor time of each step of the example, and the share that is start-up and scheduling.

That share is all that is spent outside the steps: Snakemake, planning, imports and forks.
"""

import re
import shutil
import tempfile
from pathlib import Path

import psutil

from benchmarks import example, harness, workflow
from trigamma import layout
from trigamma.tables import read_record


def busy():
    """The whole machine's processor seconds, so that no process can be overlooked."""
    times = psutil.cpu_times()
    return times.user + times.nice + times.system


def steps(output):
    """A row for each kind of job. Of a job's several tables, only one has its record."""
    for pattern in [value for name, value in vars(layout).items() if name.isupper()]:
        files = output.glob(re.sub(r"{\w+}", "*", pattern))
        records = [read_record(file) for file in files if file.suffix == ".parquet"]
        if seconds := [record["cpu_seconds"] for record in records if "cpu_seconds" in record]:
            yield {"Table": pattern, "Jobs": len(seconds), "Seconds": sum(seconds)}


def main():
    parser = harness.options(__doc__)
    parser.add_argument("--keep", type=Path, help="where to move the results afterwards")
    options = parser.parse_args()
    harness.begin(options.threads)
    with tempfile.TemporaryDirectory() as scratch:
        folder, cores = Path(scratch), str(harness.CORES)
        command = workflow.command(folder, example.config(), "--cores", cores)
        before, wall = busy(), workflow.wall_time(command, folder)
        total, rows = busy() - before, list(steps(folder / "out"))
        again = workflow.wall_time(command, folder)
        if options.keep:
            shutil.move(folder / "out", options.keep)
    harness.show(sorted(rows, key=lambda row: -row["Seconds"]))
    rest = total - sum(row["Seconds"] for row in rows)
    print(f"{wall:.0f} s on {cores} cores, and {again:.1f} s to find that nothing has changed.")
    print(f"Outside the steps: {rest:.0f} of {total:.0f} processor seconds, {rest / total:.0%}")


if __name__ == "__main__":
    main()
