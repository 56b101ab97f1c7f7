"""The evidence behind γ1."""

from trigamma.phrases import Phrase
from trigamma.report.case import Case
from trigamma.report.document import Block
from trigamma.scoring.adversarial import AdversarialScore


def cautions(case: Case, section: AdversarialScore) -> list[Phrase]:  # noqa: ARG001
    """What a reader of the conclusion must know of the test itself."""
    return []


def blocks(case: Case, section: AdversarialScore) -> list[Block]:  # noqa: ARG001
    """Every table and figure."""
    return []
