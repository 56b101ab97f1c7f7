"""A job, as it is planned."""

from collections.abc import Callable
from typing import Any, NamedTuple

from trigamma.data.dataset import Shape
from trigamma.evaluation import Evaluation
from trigamma.steps.subject import Subject


class Sizes(NamedTuple):
    """What a job's cost follows from."""

    images: dict[str, int]
    """By split."""
    shape: Shape
    classes: int
    parameters: int
    activation_bytes: int
    """What a gradient keeps of one image."""
    seconds_per_pass: float


class Job(NamedTuple):
    """One call of a step. It is told nothing but `settings` and its rule's files."""

    pattern: str
    """Its table, from `layout`."""
    wildcards: dict[str, Any]
    step: str
    settings: dict[str, Any]
    libraries: tuple[str, ...] = ("torch",)
    """Those whose version could change its result."""
    work: Callable[[Sizes], float] = lambda _: 0
    """At most about this many images go forward or backward through the model."""

    @property
    def table(self) -> str:
        """The table's path under `output`."""
        return self.pattern.format(**self.wildcards)


def subject_of(config: Evaluation) -> Subject:
    """The model under test."""
    return Subject(source=config.model.source, device=config.device, threads=config.threads)
