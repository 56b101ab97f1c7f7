"""Run one job: call its step, and store the table with its record.

A step is a module's `run` function. Its arguments are filled by name from the job's settings and
the rule's inputs and outputs. `root` is the output folder, `workers` the cores that it was given,
and `fingerprint` a digest of all that decides its result. It returns a table, or yields one in
parts if that could outgrow memory.
"""

import inspect
import os
import site
import sys
import sysconfig
import time
import traceback
from datetime import UTC, datetime
from importlib import import_module
from pathlib import Path
from typing import Any

from pydantic import validate_call

from trigamma.digests import SOURCE_ROOT, digest_file, digest_json
from trigamma.errors import InputError
from trigamma.execution import causes, lock
from trigamma.steps import progress
from trigamma.steps.environment import describe_machine
from trigamma.tables import Table, write_parts


def run_job(job: dict[str, Any]) -> int:
    """The exit status. The cause of a failure is left for the terminal, and the rest in the log."""
    progress.report_to(os.fdopen(os.dup(2), "w"), job["title"])
    with Path(job["log"]).open("w") as log:
        os.dup2(log.fileno(), 1)
        os.dup2(log.fileno(), 2)
    try:
        with lock.working_in(Path(job["folder"])):
            _run(job)
    except Exception as error:
        causes.leave(
            job["folder"],
            str(error)
            if isinstance(error, InputError)
            else f"{job['title']} failed with {type(error).__name__}: {error}\n"
            f"The traceback is in {job['log']}",
        )
        traceback.print_exc()
        return 1
    finally:
        sys.stdout.flush()
        sys.stderr.flush()
    return 0


def _run(job: dict[str, Any]) -> None:
    began = time.perf_counter()
    root, inputs, outputs = Path(job["root"]), job["inputs"], job["outputs"]
    target = Path(outputs.pop("table"))
    # The gate only has to come first. What it holds decides nothing here.
    inputs.pop("gate", None)
    step = import_module(f"trigamma.steps.{job['step']}").run
    files = _digests(inputs, root)
    fingerprint = digest_json([job["stamp"], files])
    offered = {"root": root, "workers": job["cores"], "fingerprint": fingerprint} | inputs | outputs
    wanted = {k: v for k, v in offered.items() if k in inspect.signature(step).parameters}

    def record() -> dict[str, Any]:
        return {
            # First, so that making the record does not count as the step's work.
            "cpu_seconds": round(_cpu_seconds() - before_step, 3),
            "stamp": job["stamp"],
            "files": files | _digests(outputs, root),
            "imports": _unstamped_imports(job["stamped_code"], root),
            "machine": describe_machine(),
            "seconds": time.perf_counter() - began,
            "finished": datetime.now(UTC).isoformat(timespec="seconds"),
        }

    call, before_step = validate_call(step), _cpu_seconds()
    result = call(**job["settings"], **wanted)
    rows = write_parts([result] if isinstance(result, Table) else result, target, record)
    print(f"{job['title']}: {rows} rows in {time.perf_counter() - began:.1f} s")


def _cpu_seconds() -> float:
    """This process's, and those of its workers that have ended."""
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def _unstamped_imports(stamped: list[str], root: Path) -> dict[str, str]:
    """The user's modules that reading the source could not find, as after a change to sys.path."""
    known = (*site.getsitepackages(), site.getusersitepackages(), sysconfig.get_path("stdlib"))
    known += (str(SOURCE_ROOT / "trigamma"),)
    specs = [vars(m).get("__spec__") for m in list(sys.modules.values()) if inspect.ismodule(m)]
    # Some versions of torch write a module for themselves into a temporary folder.
    files = {s.origin for s in specs if s and s.has_location and "_remote_module" not in s.name}
    own = {Path(file).resolve() for file in files if not file.startswith(known)}
    own -= {Path(file).resolve() for file in stamped}
    return {os.path.relpath(file, root): digest_file(file) for file in own if file.is_file()}


def _digests(named: dict[str, Any], root: Path) -> dict[str, str]:
    paths = [p for value in named.values() for p in ([value] if isinstance(value, str) else value)]
    return {os.path.relpath(path, root): digest_file(path) for path in paths}
