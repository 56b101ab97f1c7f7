"""Every score again, from the per-sample tables and the settings that they were made with."""

import math
import re
from collections.abc import Iterator
from typing import Any

from pydantic_core import to_jsonable_python

from trigamma import layout
from trigamma.audit.findings import Findings
from trigamma.audit.folder import Folder
from trigamma.evaluation import Evaluation
from trigamma.planning.plan import STAGES
from trigamma.scoring.collect.summary import summarise
from trigamma.tables import read_record

ABSENT = "absent"
MOST_SHOWN = 8
LOCATED = re.compile("[0-9a-f]{40}|==|^torchvision:")
"""What stands in a stamp for a file, a commit or a library."""

Difference = tuple[str, Any, Any]


def check_scores(folder: Folder, config: Evaluation, findings: Findings) -> None:
    """summary.json and scores.parquet against the tables."""
    summary = summarise(config, folder)
    computed = summary.model_dump(mode="json")
    _report(folder, layout.SUMMARY, _differences(folder.summary, computed), findings)

    def by_name(rows: list[dict[str, Any]]) -> dict[str, Any]:
        return {
            f"{'.'.join([*row['path'], row['figure']])} ({key})": row[key]
            for row in rows
            for key in ("value", "low", "high", "status")
        }

    stored, rows = folder.table(layout.SCORES).rows.to_pylist(), summary.to_rows().to_pylist()
    _report(folder, layout.SCORES, _differences(by_name(stored), by_name(rows)), findings)
    findings.counts["figures"] += len(stored)


def check_settings(folder: Folder, config: Evaluation, findings: Findings) -> None:
    """The settings that the report states must be those that each job was given."""
    stated = {layout.SCORES: {"config": folder.record["facts"]["config"]}}
    for job in (job for stage in STAGES for job in stage.jobs(config)):
        if job.table in folder.record["files"]:
            given = to_jsonable_python(job.settings)
            # Its other settings are constants of the version that planned it.
            stated[job.table] = {
                k: v for k, v in given.items() if isinstance(v, dict) or k == "seed"
            }
        elif folder.same_code or (folder.root / job.table).exists():
            findings.fault(folder.place(job.table), "is called for, but the scores leave it out")
    for table, settings in stated.items():
        with findings.reading(folder.place(table)):
            stamped = read_record(folder.root / table)["stamp"]["settings"]
            for key, used, claimed in _differences(stamped, settings):
                if ABSENT not in (used, claimed) and not _stands_for(key, used, claimed):
                    what = f"was made with {key} = {used}, but the settings say {claimed}"
                    findings.fault(folder.place(table), what)


def _stands_for(key: str, stamped: Any, plain: Any) -> bool:
    if key.endswith(".method"):
        return str(stamped).partition("@")[0] == str(plain).rpartition(":")[2]
    return key.endswith("image_folder") or bool(LOCATED.search(str(stamped)))


def _report(folder: Folder, file: str, found: Iterator[Difference], findings: Findings) -> None:
    faults = []
    for key, stored, computed in found:
        added = stored is ABSENT and not (isinstance(computed, dict) and "status" in computed)
        reworded = key.endswith(("reason", "reason_zh")) and stored and computed
        if not folder.same_code and (added or reworded):
            findings.note("This version words some reasons differently, or adds figures.")
        else:
            faults.append(f"{key} is {stored!s:.60}, but the tables give {computed!s:.60}")
    if faults and not folder.same_code:
        # Either the file was edited or the scoring has changed since, and only that code can tell.
        findings.gaps.append(
            f"{len(faults)} figures in {folder.place(file)} are not this version's ({faults[0]}). "
            "Verify with the version that made them."
        )
        return
    for what in faults[:MOST_SHOWN]:
        findings.fault(folder.place(file), what)
    if more := len(faults[MOST_SHOWN:]):
        findings.fault(folder.place(file), f"{more} more figures differ")


def _differences(first: Any, second: Any, key: str = "") -> Iterator[Difference]:
    if isinstance(first, list) and isinstance(second, list) and len(first) == len(second):
        first, second = dict(enumerate(first)), dict(enumerate(second))
    if isinstance(first, dict) and isinstance(second, dict):
        for name in first | second:
            inner = f"{key}.{name}".lstrip(".")
            yield from _differences(first.get(name, ABSENT), second.get(name, ABSENT), inner)
    elif isinstance(first, float) and isinstance(second, float):
        if not math.isclose(first, second, rel_tol=1e-9, abs_tol=1e-12):
            yield key, first, second
    elif first != second:
        yield key, first, second
