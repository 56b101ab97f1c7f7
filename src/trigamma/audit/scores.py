"""Every score again, from the per-sample tables and the settings that they were made with."""

from collections.abc import Iterator
from typing import Any

from trigamma import layout
from trigamma.audit.differences import ABSENT, Difference, differences
from trigamma.audit.findings import Findings
from trigamma.audit.folder import Folder
from trigamma.evaluation import Evaluation
from trigamma.scoring.collect.summary import summarise

MOST_SHOWN = 8


def check_scores(folder: Folder, config: Evaluation, findings: Findings) -> None:
    """summary.json and scores.parquet against the tables."""
    summary = summarise(config, folder)
    computed = summary.model_dump(mode="json")
    _report(folder, layout.SUMMARY, differences(folder.summary, computed), findings)

    def by_name(rows: list[dict[str, Any]]) -> dict[str, Any]:
        return {
            f"{'.'.join([*row['path'], row['figure']])} ({key})": row[key]
            for row in rows
            for key in ("value", "low", "high", "status")
        }

    stored, rows = folder.table(layout.SCORES).rows.to_pylist(), summary.to_rows().to_pylist()
    _report(folder, layout.SCORES, differences(by_name(stored), by_name(rows)), findings)
    findings.counts["figures"] += len(stored)


def _report(folder: Folder, file: str, found: Iterator[Difference], findings: Findings) -> None:
    faults = []
    for key, stored, computed in found:
        if not folder.same_code and _harmless(key, stored, computed):
            findings.note("This version words some reasons differently, or adds figures.")
        else:
            faults.append(f"{key} is {stored!s:.60}, but the tables give {computed!s:.60}")
    if faults and not folder.same_code:
        # Either the file was edited or the scoring has changed since, and only that code can tell.
        findings.gap(
            f"{len(faults)} figures in {folder.place(file)} are not this version's ({faults[0]}). "
            "Verify with the version that made them."
        )
        return
    for what in faults[:MOST_SHOWN]:
        findings.fault(folder.place(file), what)
    if more := len(faults[MOST_SHOWN:]):
        findings.fault(folder.place(file), f"{more} more figures differ")


def _harmless(key: str, stored: Any, computed: Any) -> bool:
    """Whether another version may differ so. A status that is left out would be read as `ok`."""
    if key.endswith(("reason", "reason_zh")):
        return bool(stored and computed)
    whole_row = isinstance(computed, dict) and "status" in computed
    return stored is ABSENT and not whole_row and not key.endswith(".status")
