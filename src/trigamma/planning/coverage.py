"""The jobs of coverage-driven testing."""

from collections.abc import Iterator

from trigamma.evaluation import Evaluation
from trigamma.planning.jobs import Job


def jobs(config: Evaluation) -> Iterator[Job]:  # noqa: ARG001
    """None yet."""
    return iter(())
