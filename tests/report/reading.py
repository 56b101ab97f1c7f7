"""Reading a report back, as text."""

import re
from html.parser import HTMLParser
from io import BytesIO

import docx
import pypdf
from docx.oxml.ns import qn

from trigamma.planning.config import load_config
from trigamma.report.case import Case
from trigamma.results import Results
from trigamma.scoring.summary import Summary


def case_of(user):
    config = load_config([user.config])
    summary, results = Summary.model_validate(user.summary()), Results(user.output)
    return Case(config.evaluation, summary, results, config.report, config.thresholds)


class Page(HTMLParser):
    def __init__(self, content):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(re.sub("<style>.*?</style>", "", content.decode(), flags=re.DOTALL))

    def handle_starttag(self, tag, _):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


def squeezed(text):
    """Lines break in other places in each format."""
    return "".join(text.split())


def text_of(content, form):
    if form == "html":
        return squeezed(Page(content).text)
    if form == "docx":
        body = docx.Document(BytesIO(content)).element
        return squeezed("".join(run.text or "" for run in body.iter(qn("w:t"))))
    return squeezed("".join(p.extract_text() for p in pypdf.PdfReader(BytesIO(content)).pages))
