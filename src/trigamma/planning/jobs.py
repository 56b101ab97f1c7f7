"""A job, as it is planned."""

from typing import Any, NamedTuple

from trigamma.evaluation import Evaluation
from trigamma.steps.subject import Subject


class Job(NamedTuple):
    """One call of a step. It is told nothing but `settings` and its rule's files."""

    pattern: str
    """Its table, from `layout`."""
    wildcards: dict[str, Any]
    step: str
    settings: dict[str, Any]
    libraries: tuple[str, ...] = ("torch",)
    """Those whose version could change its result."""

    @property
    def table(self) -> str:
        """The table's path under `output`."""
        return self.pattern.format(**self.wildcards)


def subject_of(config: Evaluation) -> Subject:
    """The model under test."""
    return Subject(source=config.model.source, device=config.device, threads=config.threads)
