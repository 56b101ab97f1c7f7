"""Write the report in each language and format."""

from pathlib import Path

from trigamma import layout
from trigamma.evaluation import Evaluation
from trigamma.report.case import Case
from trigamma.report.compose import compose
from trigamma.report.html import render_html
from trigamma.report.settings import ReportSettings
from trigamma.results import Results
from trigamma.scoring.summary import Summary
from trigamma.tables import Table


def run(
    config: Evaluation, settings: ReportSettings, templates: str, root: Path, summary: Path
) -> Table:
    """A row for each file."""
    results = Results(root)
    document = compose(Case(config, Summary.model_validate_json(summary.read_bytes()), results))
    files = []
    for language in settings.languages:
        for form in settings.formats:
            path = results.path(layout.REPORT, language=language, format=form)
            path.write_text(render_html(document, language), encoding="utf-8")
            files.append(path.name)
    return Table.of({"file": files}, templates=templates)
