"""Coverage-driven testing in the report."""

from trigamma.report.case import Case
from trigamma.report.document import Block, Row


def headline(case: Case) -> list[Row]:  # noqa: ARG001
    """None yet."""
    return []


def evidence(case: Case) -> list[Block]:  # noqa: ARG001
    """None yet."""
    return []
