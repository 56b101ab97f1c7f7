"""The report as one self-contained page."""

from collections.abc import Iterable

from trigamma.report import fonts
from trigamma.report.document import Document, Text, say
from trigamma.report.settings import Language
from trigamma.report.templating import TEMPLATES


def render_html(document: Document, language: Language) -> str:
    """A page that carries its pictures and fonts, runs no script, and escapes all text."""

    def characters(texts: Iterable[Text]) -> frozenset[str]:
        # The digits are for a PDF's page numbers.
        return frozenset("0123456789").union(*(say(text, language) for text in texts))

    embedded = fonts.web_fonts(characters(document.texts()), characters(document.bold_texts()))
    page = TEMPLATES.get_template("report.html")
    return page.render(document=document, language=language, fonts=embedded)
