"""What a run shows on the terminal."""

import logging
import sys
from pathlib import Path

from snakemake_interface_logger_plugins.common import LogEvent

from trigamma import layout


class Brief(logging.Filter):
    """Turns Snakemake's page for each job into a line. `--verbose` keeps the page."""

    def __init__(self, output: Path) -> None:
        super().__init__()
        self._causes = output / layout.CAUSES
        self._titles: dict[int, str] = {}
        self._finished = ""

    def filter(self, record: logging.LogRecord) -> bool:
        """Whether Snakemake should show the record as it is."""
        fields = vars(record)
        match fields.get("event"):
            case LogEvent.JOB_INFO:
                words = [fields["rule_name"], *fields["wildcards"].values()]
                self._titles[fields["jobid"]] = " ".join(words)
            case LogEvent.JOB_FINISHED:
                self._finished = self._titles.get(fields["job_id"], "")
            case LogEvent.PROGRESS:
                print(f"[{fields['done']}/{fields['total']}] {self._finished}", file=sys.stderr)
        # A job that left its cause needs no account of how Snakemake called it.
        explained = bool(self._titles) and any(self._causes.glob("*"))
        return record.levelno >= logging.WARNING and not explained


def show_pairs(pairs: list[tuple[str, str]]) -> None:
    """Names and values, in two columns."""
    width = max(len(name) for name, _ in pairs)
    for name, value in pairs:
        print(f"{name:<{width}}  {value}".replace("\n", "\n" + " " * (width + 2)))
