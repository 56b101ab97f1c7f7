"""Reading a report back, as text."""

import copy
import re
from functools import cache, reduce
from html.parser import HTMLParser
from io import BytesIO
from operator import getitem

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


def edited(summary, changes):
    """A copy, with a new value at each dotted path."""
    summary = copy.deepcopy(summary)
    for path, value in changes.items():
        *keys, last = path.split(".")
        reduce(getitem, keys, summary)[last] = value
    return summary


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


@cache
def pages_of(pdf):
    """The text of each page, which is slow to extract."""
    return [page.extract_text() for page in pypdf.PdfReader(BytesIO(pdf)).pages]


def text_of(content, form):
    if form == "html":
        return squeezed(Page(content).text)
    if form == "docx":
        body = docx.Document(BytesIO(content)).element
        return squeezed("".join(run.text or "" for run in body.iter(qn("w:t"))))
    return squeezed("".join(pages_of(content)))
