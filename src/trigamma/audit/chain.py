"""Each table records the digests of the files that it was made from, or with."""

import os
from pathlib import Path
from typing import Any

from trigamma import layout
from trigamma.audit.findings import Findings
from trigamma.digests import digest_file
from trigamma.tables import read_record


class Chain:
    """Every file that the report and the scores rest on, checked against what records it."""

    def __init__(self, top: Path, findings: Findings) -> None:
        self._top, self._findings = top, findings
        self.digests: dict[Path, str | None] = {}
        """None for a file that is missing."""
        self.records: dict[Path, dict[str, Any]] = {}
        self._followed: set[Path] = set()
        self.follow(top / layout.REPORT_INDEX)
        self.follow(top / layout.SCORES)

    def follow(self, table: Path) -> None:
        """Check what a table records, and what those files record in turn."""
        if table in self._followed or not self._digest(table):
            return
        self._followed.add(table)
        try:
            record = read_record(table)
            files = dict(record.get("files", {}))
        except (OSError, ValueError, KeyError, TypeError, AttributeError):
            # An export for other programs has no record, and its digest is all there is to check.
            if not table.match(layout.ENLARGED):
                self._fault(table, "is damaged, or was rewritten without its record")
            return
        self.records[table] = record
        base = self._base(table, files)
        for name, recorded in files.items():
            file = Path(os.path.normpath(base / name))
            if (found := self._digest(file)) and found != recorded:
                self._fault(file, "has changed: its digest is not the one that the results record")
            if found and file.suffix == ".parquet":
                self.follow(file)

    def _base(self, table: Path, files: dict[str, str]) -> Path:
        """Names start at the output folder of the table's own model."""
        bases = [p for p in table.parents if p.is_relative_to(self._top)]
        bases = [p for p in bases if p == self._top or (p / layout.SCORES).exists()]
        return max(bases, key=lambda base: sum(self._agrees(base / n, d) for n, d in files.items()))

    def _agrees(self, file: Path, digest: str) -> bool:
        file = Path(os.path.normpath(file))
        return self._inside(file) and self._digest(file) == digest

    def _inside(self, file: Path) -> bool:
        """A folder must not have a device, a pipe or the auditor's own files read as its own."""
        return file.is_file() and file.resolve().is_relative_to(self._top)

    def _digest(self, file: Path) -> str | None:
        if file not in self.digests:
            self.digests[file] = digest_file(file) if self._inside(file) else None
            if not self.digests[file]:
                self._fault(file, "is not a file of this folder" if file.exists() else "is missing")
        return self.digests[file]

    def _fault(self, file: Path, what: str) -> None:
        self._findings.fault(os.path.relpath(file, self._top), what)
