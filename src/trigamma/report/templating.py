"""The templates of the HTML page and of a DOCX table. Both escape all text."""

from base64 import b64encode
from pathlib import Path

import jinja2

from trigamma.report.document import say, shade_colour

TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.filters |= {
    "say": jinja2.pass_context(lambda context, text: say(text, context["language"])),
    "kind": lambda block: type(block).__name__,
    "colour": shade_colour,
    "base64": lambda content: b64encode(content).decode(),
}
