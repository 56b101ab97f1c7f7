"""Compute γ1–γ3."""

from pathlib import Path

from trigamma import trust
from trigamma.evaluation import Evaluation
from trigamma.results import Results
from trigamma.scoring.collect.summary import summarise
from trigamma.tables import Table


def run(config: Evaluation, root: Path, summary: Path) -> Table:
    """A row for each figure. The same figures go to `summary` as JSON."""
    scores = summarise(config, Results(root))
    summary.write_text(scores.model_dump_json(indent=2) + "\n", encoding="utf-8")
    trust.remember(stored := config.model_dump(mode="json"))
    return Table(scores.to_rows(), {"config": stored})
