"""Every job of a config, and which of them must run."""

from functools import cache, cached_property
from pathlib import Path
from typing import Any, ClassVar

from pydantic_core import to_jsonable_python

from trigamma import layout, retests, tables
from trigamma.config.model import ModelSource
from trigamma.digests import Digests
from trigamma.hardening.measure import Remedy
from trigamma.planning import adversarial, backdoor, coverage, hardening, poisoning, prepare, stamps
from trigamma.planning.config import Config
from trigamma.planning.jobs import Job, Sizes
from trigamma.planning.resources import USUAL_SIZES

STAGES = (prepare, adversarial, poisoning, backdoor, coverage, hardening)
CHECKS = (layout.PREFLIGHT, layout.ACCURACY)
CHECKED_BY = {
    **dict.fromkeys([layout.CARD, layout.TRANSFER_CARD, layout.DATA, layout.PREFLIGHT], ()),
    **dict.fromkeys([layout.MODEL_LOG, layout.PREDICTIONS, layout.ACCURACY], (layout.PREFLIGHT,)),
}
"""The jobs that the checks need cannot wait for them. All others do."""


@cache
def _sizes(preflight: Path, _written: int) -> Sizes:
    """Every job's requests ask for them, and the record grows with the number of attacks."""
    sizes = Sizes(**tables.read_facts(preflight)["sizes"])
    # The config may have gained a split since, and the preflight is then yet to run again.
    return sizes._replace(images=USUAL_SIZES.images | sizes.images)


class Plan:
    """The jobs of one config, by the path of their tables."""

    made: ClassVar[dict[str, "Plan"]] = {}
    """The plans of hardened models, by their folder, for the modules that run them."""

    def __init__(self, config: Config, outer: "Plan | None" = None) -> None:
        self.config = config
        self.root = Path(config.output)
        self.top: Plan = outer or self
        self._digests: Digests = outer._digests if outer else Digests(self.root / layout.DIGESTS)
        self.retests = [self._retest(*named) for named in retests.remedies(config).items()]
        evaluation = {"config": config.evaluation}
        report = evaluation | {"settings": config.report, "templates": self._templates()}
        report |= {"thresholds": config.thresholds}
        jobs = [job for stage in STAGES for job in stage.jobs(config)]
        self.evidence = list(dict.fromkeys(self.path(job.table) for job in jobs))
        self.evidence += [inner.path(layout.SCORES) for inner in self.retests]
        self.reports = [
            self.path(layout.REPORT.format(language=language, format=form))
            for language in dict.fromkeys(config.report.languages)
            for form in dict.fromkeys(config.report.formats)
        ]
        jobs.append(Job(layout.SCORES, {}, "aggregate_scores", evaluation, ("scikit-learn",)))
        if not outer:
            jobs.append(Job(layout.REPORT_INDEX, {}, "write_report", report, ("trigamma",)))
        self.jobs = {self.path(job.table): job for job in jobs}

    @property
    def models(self) -> list[ModelSource]:
        """The model under test, and any that pairs are transferred to."""
        return [job.settings["source"] for job in self.jobs.values() if job.step == "load_model"]

    def path(self, pattern: str) -> str:
        """A path from `layout`, under the output folder."""
        return f"{self.root}/{pattern}"

    def tables(self, pattern: str) -> list[str]:
        """The planned tables of one kind."""
        return [path for path, job in self.jobs.items() if job.pattern == pattern]

    def job(self, pattern: str, wildcards: Any) -> Job:
        """The job that writes one table."""
        return self.jobs[self.path(pattern.format(**dict(wildcards.items())))]

    def describe(self, table: str) -> dict[str, Any]:
        """All that the job's process is told besides its rule's files, as plain data."""
        job = self.jobs[table]
        title = " ".join([job.step, *map(str, job.wildcards.values())])
        return {
            "title": title if self.top is self else f"{self.root.name}: {title}",
            "step": job.step,
            "settings": to_jsonable_python(job.settings),
            "stamp": stamps.stamp(job, self._digests),
            "stamped_code": sorted(self._digests.code_files),
            "root": str(self.root),
            "folder": str(self.top.root),
        }

    def checks(self, table: str) -> list[str]:
        """The tables of the checks that must pass before a job starts."""
        patterns = (
            CHECKED_BY.get(self.jobs[table].pattern, CHECKS) if table in self.jobs else CHECKS
        )
        own = [path for path in map(self.path, patterns) if path in self.jobs]
        inner = [plan for plan in self.retests if table in plan.jobs]
        return own + [path for plan in inner for path in plan.checks(table)]

    def whole(self) -> dict[str, tuple["Plan", Job]]:
        """Every job, those of hardened models too, with the plan that it belongs to."""
        plans = (self, *self.retests)
        return {table: (plan, job) for plan in plans for table, job in plan.jobs.items()}

    @cached_property
    def due(self) -> dict[str, Job]:
        """The jobs that had to run when this was first asked."""
        # A model that cannot be found or fetched is reported now, not as a job is described.
        self._digests.dump(self.models)
        jobs = {table: (plan.root, job) for table, (plan, job) in self.whole().items()}
        found = stamps.due(jobs, self._digests)
        self.remember_digests()
        return {table: job for table, (_, job) in jobs.items() if table in found}

    def remember_digests(self) -> None:
        """Spare the next process the work. A run that was only planned leaves no folder."""
        if self.root.exists():
            self._digests.save()

    def sizes(self) -> Sizes | None:
        """What the preflight measured, if it has run."""
        try:
            table = self.root / layout.PREFLIGHT
            return _sizes(table, table.stat().st_mtime_ns)
        except (OSError, ValueError, KeyError, TypeError):
            return None

    def _retest(self, name: str, remedy: Remedy) -> "Plan":
        output = self.path(layout.HARDENED.format(name=name))
        config = self.config.model_copy(update=dict(retests.retest(self.config, remedy)))
        Plan.made[output] = Plan(config.model_copy(update={"output": output}), self)
        return Plan.made[output]

    def _templates(self) -> str:
        return self._digests.path(stamps.PACKAGE / "report" / "templates")
