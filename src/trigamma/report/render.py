"""A document as a file in any format."""

from trigamma.report.document import Document
from trigamma.report.html import render_html
from trigamma.report.pdf import render_pdf
from trigamma.report.settings import Format, Language


def render(document: Document, language: Language, form: Format) -> bytes:
    """The file's content."""
    if form == "html":
        return render_html(document, language).encode()
    if form == "pdf":
        return render_pdf(document, language)
    from trigamma.report.docx import render_docx

    return render_docx(document, language)
