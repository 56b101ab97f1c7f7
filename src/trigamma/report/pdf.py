"""The report as a PDF: the HTML page, set on A4 by WeasyPrint with its fonts embedded."""

import json
from typing import Any

from trigamma.errors import InputError
from trigamma.report import fonts
from trigamma.report.document import Document, printable, say
from trigamma.report.html import render_html
from trigamma.report.settings import Language

OR_DROP = "or remove pdf from report.formats"


def render_pdf(document: Document, language: Language) -> bytes:
    """Nothing is fetched: the page holds all that it needs."""
    weasyprint = _library()
    _, missing = fonts.for_text("".join(say(text, language) for text in document.texts()))
    page = fonts.spell_out(render_html(document, language), missing)
    fetcher = weasyprint.URLFetcher(allowed_protocols=["data"])
    return weasyprint.HTML(string=page, url_fetcher=fetcher).write_pdf()


def check_pdf(texts: object) -> None:
    """Refuse before any long job what would spoil the PDF after them all."""
    _library()
    _, missing = fonts.for_text(printable(json.dumps(texts, ensure_ascii=False)))
    if missing:
        raise InputError(
            f"report.formats: no font on this machine has {' '.join(sorted(missing)[:10])}, which "
            "the config uses and the PDF would need. Install one (for Chinese, Japanese and "
            f"Korean on Debian or Ubuntu: `apt install fonts-noto-cjk`), {OR_DROP}"
        )


def _library() -> Any:
    try:
        import weasyprint
    except ImportError:
        mend = "run `pip install 'trigamma[pdf]'`"
        raise InputError(f"report.formats: pdf needs WeasyPrint; {mend}, {OR_DROP}") from None
    except OSError:
        raise InputError(
            "report.formats: pdf needs Pango, which WeasyPrint cannot load. On Debian or Ubuntu "
            f"run `apt install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0`, {OR_DROP}"
        ) from None
    return weasyprint
