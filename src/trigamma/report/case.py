"""All that a report is written from."""

from dataclasses import dataclass
from typing import NamedTuple

from trigamma.evaluation import Evaluation
from trigamma.phrases import Phrase
from trigamma.results import Results
from trigamma.scoring.summary import Summary


@dataclass(frozen=True)
class Case:
    """One evaluation. Figures come from `summary`, so that the two cannot differ."""

    config: Evaluation
    summary: Summary
    results: Results

    def class_name(self, label: int | None) -> str:
        """How the report shows a class."""
        return "—" if label is None else self.summary.model.classes[label]


class Weakness(NamedTuple):
    """A finding for the first page, with the measure of clause 4 that answers it."""

    severity: float
    """From 0 to 1: the share of the model's answers that are lost."""
    finding: Phrase
    measure: Phrase
