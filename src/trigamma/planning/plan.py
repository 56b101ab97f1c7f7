"""Every job of a config, with the stamp that says whether its stored table still holds.

Snakemake's own records miss changed modules, files replaced by older ones and changes inside
folders, and are lost with `.snakemake/`. So each table carries a stamp of its settings, the
user's files, the code and the libraries, and digests of the other results that it goes with.
"""

import itertools
import json
from functools import cache
from pathlib import Path
from typing import Any, get_args

from pydantic_core import to_jsonable_python

from trigamma import layout, tables
from trigamma.digests import SOURCE_ROOT, Digests, installed_version
from trigamma.planning import adversarial, backdoor, coverage, poisoning, prepare
from trigamma.planning.config import Config
from trigamma.planning.jobs import Job, Sizes
from trigamma.report.settings import Format, Language

STAGES = (prepare, adversarial, poisoning, backdoor, coverage)
PACKAGE = SOURCE_ROOT / "trigamma"
_version = cache(installed_version)


def _record(table: str) -> dict[str, Any]:
    return tables.read_record(Path(table))


class Plan:
    """The jobs of one config, by the path of their tables."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self.root = Path(config.output)
        self._digests = Digests(self.root / layout.DIGESTS)
        evaluation = {"config": config.evaluation}
        report = evaluation | {"settings": config.report, "templates": self._templates()}
        report |= {"thresholds": config.thresholds}
        jobs = [job for stage in STAGES for job in stage.jobs(config)]
        self.evidence = list(dict.fromkeys(self.path(job.table) for job in jobs))
        self.reports = [
            self.path(layout.REPORT.format(language=language, format=form))
            for language in dict.fromkeys(config.report.languages)
            for form in dict.fromkeys(config.report.formats)
        ]
        jobs.append(Job(layout.SCORES, {}, "aggregate_scores", evaluation, ("scikit-learn",)))
        jobs.append(Job(layout.REPORT_INDEX, {}, "write_report", report, ("trigamma",)))
        self.jobs = {self.path(job.table): job for job in jobs}

    def path(self, pattern: str) -> str:
        """A path from `layout`, under the output folder."""
        return f"{self.root}/{pattern}"

    def tables(self, pattern: str) -> list[str]:
        """The planned tables of one kind."""
        return [path for path, job in self.jobs.items() if job.pattern == pattern]

    def job(self, pattern: str, wildcards: Any) -> Job:
        """The job that writes one table."""
        return self.jobs[self.path(pattern.format(**dict(wildcards.items())))]

    def describe(self, table: str) -> str:
        """All that the job's process is told, as JSON."""
        job = self.jobs[table]
        description = {
            "title": " ".join([job.step, *map(str, job.wildcards.values())]),
            "step": job.step,
            "settings": to_jsonable_python(job.settings),
            "stamp": self._stamp(job),
            "root": str(self.root),
            "folder": str(self.root),
        }
        return json.dumps(description)

    def stale(self) -> list[str]:
        """The stored tables that this config, these files and this code would not give."""
        # A model that cannot be found or fetched is reported now, not as a job is described.
        self._digests.dump(self.config.model.source)
        found = [path for path in self.jobs if Path(path).exists() and not self._holds(path)]
        if self.root.exists():
            self._digests.save()
        return found

    def due(self) -> list[Job]:
        """The jobs whose tables are missing or stale, or made from others that are."""
        due = {path for path in self.jobs if not self._holds(path)}
        sources = {p: set(map(self.path, _record(p)["files"])) for p in self.jobs.keys() - due}
        while more := {path for path in sources.keys() - due if sources[path] & due}:
            due |= more
        return [job for path, job in self.jobs.items() if path in due]

    def complete(self) -> bool:
        """Whether every result is there and holds."""
        return all(map(self._holds, self.jobs))

    def sizes(self) -> Sizes | None:
        """What the preflight measured, if it has run."""
        try:
            return Sizes(**_record(self.path(layout.PREFLIGHT))["facts"]["sizes"])
        except (OSError, ValueError, KeyError):
            return None

    def withdraw(self, scores: bool) -> None:
        """Remove the last run's reports, in any language, and perhaps its scores."""
        names = itertools.product(get_args(Language), get_args(Format))
        files = [layout.REPORT.format(language=language, format=form) for language, form in names]
        for file in [layout.REPORT_INDEX, *files, *([layout.SCORES, layout.SUMMARY] * scores)]:
            Path(self.path(file)).unlink(missing_ok=True)

    def _holds(self, table: str) -> bool:
        try:
            record = _record(table)
            return record["stamp"] == self._stamp(self.jobs[table]) and all(
                self._digests.path(self.path(file)) == digest
                for file, digest in record["files"].items()
            )
        except (OSError, ValueError, KeyError, TypeError):
            # A table that is cut short or has lost its record, or whose companion is gone.
            return False

    def _stamp(self, job: Job) -> dict[str, Any]:
        return {
            "format": tables.FORMAT,
            "settings": self._digests.dump(job.settings),
            "code": self._digests.code(PACKAGE / "steps" / f"{job.step}.py"),
            "libraries": {name: _version(name) for name in job.libraries},
        }

    def _templates(self) -> str:
        return self._digests.path(PACKAGE / "report" / "templates")
