"""The report as one self-contained page."""

from base64 import b64encode
from functools import partial
from pathlib import Path

import jinja2

from trigamma.report.document import Document, say, shade_colour
from trigamma.report.settings import Language


def render_html(document: Document, language: Language) -> str:
    """A page that loads nothing from elsewhere, and escapes all text."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "say": partial(say, language=language),
        "kind": lambda block: type(block).__name__,
        "colour": shade_colour,
        "embed": lambda png: f"data:image/png;base64,{b64encode(png).decode()}",
    }
    return environment.get_template("report.html").render(document=document, language=language)
