"""Run one job for Snakemake: call its step, and store the table with its record.

A step is a module's `run` function. Its arguments are filled by name from the job's settings and
the rule's inputs and outputs; `root` is the output folder, and `workers` the cores it was given.
"""

import inspect
import json
import os
import sys
import time
import traceback
from datetime import UTC, datetime
from importlib import import_module
from pathlib import Path
from typing import Any

from pydantic import validate_call

from trigamma.digests import digest_file, digest_json
from trigamma.errors import InputError
from trigamma.layout import CAUSES
from trigamma.steps import progress
from trigamma.steps.environment import describe_machine


def run_job(snakemake: Any) -> None:
    """Exit with status 1 on failure, leaving the cause for the terminal and the rest in the log."""
    job = json.loads(snakemake.params.job)
    progress.report_to(os.fdopen(os.dup(2), "w"), job["title"])
    with Path(snakemake.log[0]).open("w") as log:
        os.dup2(log.fileno(), 1)
        os.dup2(log.fileno(), 2)
    try:
        _run(job, dict(snakemake.input.items()), dict(snakemake.output.items()), snakemake.threads)
    except Exception as error:
        traceback.print_exc()
        cause = (
            str(error)
            if isinstance(error, InputError)
            else f"{job['title']} failed with {type(error).__name__}: {error}\n"
            f"The traceback is in {snakemake.log[0]}"
        )
        causes = Path(job["root"], CAUSES)
        causes.mkdir(parents=True, exist_ok=True)
        (causes / digest_json(cause)).write_text(cause, encoding="utf-8")
        _leave(1)
    _leave(0)


def _run(job: dict[str, Any], inputs: dict[str, Any], outputs: dict[str, Any], cores: int) -> None:
    began = time.perf_counter()
    root, target = Path(job["root"]), Path(outputs.pop("table"))
    # The gate only has to come first. What it holds decides nothing here.
    inputs.pop("gate", None)
    step = import_module(f"trigamma.steps.{job['step']}").run
    offered = {"root": root, "workers": cores} | inputs | outputs
    wanted = {k: v for k, v in offered.items() if k in inspect.signature(step).parameters}
    files = _digests(inputs, root)
    table = validate_call(step)(**job["settings"], **wanted)
    record = {
        "stamp": job["stamp"],
        "files": files | _digests(outputs, root),
        "machine": describe_machine(),
        "seconds": time.perf_counter() - began,
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
    }
    table.write(target, record)
    print(f"{job['title']}: {len(table)} rows in {record['seconds']:.1f} s")


def _digests(named: dict[str, Any], root: Path) -> dict[str, str]:
    paths = [p for value in named.values() for p in ([value] if isinstance(value, str) else value)]
    return {Path(path).relative_to(root).as_posix(): digest_file(path) for path in paths}


def _leave(status: int) -> None:
    """Everything is written, and taking torch apart would cost each job a further half second."""
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)
