"""Whether the report can be written. It is no job, so its settings make no other job rerun."""

from trigamma.planning.config import Config
from trigamma.report.pdf import check_pdf


def check_report(config: Config) -> None:
    """HTML and DOCX need nothing beyond the package."""
    if "pdf" in config.report.formats:
        model, data = config.model, config.data
        described = [model.label, model.version, model.description, data.description, data.source]
        # A data set in class folders takes its class names from them.
        folders = [p.name for p in data.test.path.glob("*/")]
        names = list(config.adversarial.attacks) if config.adversarial else []
        check_pdf([config.report.model_dump(), described, data.classes or folders, names])
