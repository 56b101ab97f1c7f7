"""Write the report in each language and format."""

from itertools import product
from pathlib import Path

from trigamma import layout
from trigamma.evaluation import Evaluation
from trigamma.report.case import Case
from trigamma.report.compose import compose
from trigamma.report.render import render
from trigamma.report.settings import ReportSettings, Thresholds
from trigamma.report.verdict import judge, passed
from trigamma.results import Results
from trigamma.scoring.summary import Summary
from trigamma.tables import Table


def run(
    config: Evaluation,
    settings: ReportSettings,
    thresholds: Thresholds,
    templates: str,
    root: Path,
    summary: Path,
) -> Table:
    """A row for each file. The fact `passed` is the verdict, or None without thresholds."""
    results, scores = Results(root), Summary.model_validate_json(summary.read_bytes())
    document = compose(Case(config, scores, results, settings, thresholds))
    files = []
    for language, form in dict.fromkeys(product(settings.languages, settings.formats)):
        path = results.path(layout.REPORT, language=language, format=form)
        path.write_bytes(render(document, language, form))
        files.append(path.name)
    return Table.of({"file": files}, templates=templates, passed=passed(judge(thresholds, scores)))
