"""All that a report is written from."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple

from trigamma import layout
from trigamma.evaluation import Evaluation
from trigamma.phrases import Phrase
from trigamma.report.settings import ReportSettings, Thresholds
from trigamma.results import Results
from trigamma.scoring.summary import Summary
from trigamma.tables import read_record


@dataclass(frozen=True)
class Case:
    """One evaluation. Figures come from `summary`, so that the two cannot differ."""

    config: Evaluation
    summary: Summary
    results: Results
    settings: ReportSettings = field(default_factory=ReportSettings)
    thresholds: Thresholds = field(default_factory=Thresholds)

    @property
    def item(self) -> str:
        """The model's name and version."""
        return " ".join(filter(None, [self.config.model.label, self.config.model.version]))

    @cached_property
    def records(self) -> dict[str, dict[str, Any]]:
        """The record of every table that the scores were computed from."""
        files = read_record(self.results.path(layout.SCORES))["files"]
        return {f: read_record(self.results.root / f) for f in files if f.endswith(".parquet")}

    def description(self, part: Literal["model", "data"]) -> Phrase | str | None:
        """What the config says of the model or the data."""
        stated = getattr(self.config, part).description
        translated = getattr(self.settings, f"{part}_description")
        return translated.phrase(stated) if translated else stated

    def class_name(self, label: int | None) -> str:
        """How the report shows a class."""
        return "—" if label is None else self.summary.model.classes[label]


class Weakness(NamedTuple):
    """A finding for the first page, with the measure of clause 4 that answers it."""

    severity: float
    """From 0 to 1: the share of the model's answers that are lost."""
    finding: Phrase
    measure: Phrase
