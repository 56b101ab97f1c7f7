"""The report as one self-contained page."""

from base64 import b64encode
from functools import partial
from pathlib import Path

import jinja2

from trigamma.report import fonts
from trigamma.report.document import Document, say, shade_colour
from trigamma.report.settings import Language


def render_html(document: Document, language: Language) -> str:
    """A page that carries its pictures and fonts, runs no script, and escapes all text."""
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
        "base64": lambda content: b64encode(content).decode(),
    }
    used = frozenset("0123456789").union(*(say(text, language) for text in document.texts()))
    return environment.get_template("report.html").render(
        document=document, language=language, fonts=fonts.web_fonts(used)
    )
