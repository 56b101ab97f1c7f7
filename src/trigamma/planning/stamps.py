"""The stamp that says whether a stored table still holds.

Snakemake's own records miss changed modules, files replaced by older ones and changes inside
folders, and are lost with `.snakemake/`. So each table carries a stamp of its settings, the
user's files, the code and the libraries, and digests of the other results that it goes with.
"""

import os
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from trigamma import tables
from trigamma.digests import SOURCE_ROOT, Digests, installed_version
from trigamma.planning.jobs import Job

PACKAGE = SOURCE_ROOT / "trigamma"
_version = cache(installed_version)


def stamp(job: Job, digests: Digests) -> dict[str, Any]:
    """All that decides a job's result, other than the results before it."""
    return {
        "format": tables.FORMAT,
        "settings": digests.dump(job.settings),
        "code": digests.code(PACKAGE / "steps" / f"{job.step}.py"),
        "libraries": {name: _version(name) for name in job.libraries},
    }


def due(jobs: Mapping[str, tuple[Path, Job]], digests: Digests) -> set[str]:
    """The tables that are missing or stale, or made from others that are.

    `jobs` gives each table's job, and the folder that the paths in its record start from.
    """
    sources = {table: _sources(table, *planned, digests) for table, planned in jobs.items()}
    found = {table for table, files in sources.items() if files is None}
    while more := {t for t, files in sources.items() if files and files & found} - found:
        found |= more
    return found


def _sources(table: str, root: Path, job: Job, digests: Digests) -> set[str] | None:
    """The files that a table goes with, if it holds."""
    try:
        record = tables.read_record(Path(table))
        named = record["files"] | record["imports"]
        files = {os.path.normpath(f"{root}/{name}"): digest for name, digest in named.items()}
        stored = record["stamp"]
        same = all(digests.path(file) == digest for file, digest in files.items())
    except (OSError, ValueError, KeyError, TypeError):
        # A table that is cut short or has lost its record, or whose companion is gone.
        return None
    return set(files) if same and stored == stamp(job, digests) else None
