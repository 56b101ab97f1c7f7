"""The code, configs and commands on the pages of the manual. Each is listed once."""

import re

import pytest

from trigamma.bundled import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
FENCED = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.DOTALL | re.MULTILINE)
PROGRAMS = r"(?:trigamma|snakemake|make|python3?|pytest|pip|conda|micromamba|git) .+|\.ci/.+"
"""Within a sentence or a table, what starts with one of these is a command."""


def languages():
    return {found for page in PAGES for found, _ in FENCED.findall(page.read_text("utf-8"))}


def blocks(language):
    """The text of each block, by a name for its test."""
    names = {}
    for page in PAGES:
        for number, (found, text) in enumerate(FENCED.findall(page.read_text("utf-8"))):
            if found == language:
                names.setdefault(text, f"{page.stem}-{number}")
    return {name: text for text, name in names.items()}


def commands():
    """Every line of a shell block, and the commands within the text."""
    lines = "".join(blocks("sh").values()).replace("\\\n", " ").splitlines()
    for page in PAGES:
        spans = re.findall("`([^`]+)`", FENCED.sub("", page.read_text("utf-8")))
        lines += [span for span in spans if re.fullmatch(PROGRAMS, span, re.DOTALL)]
    return sorted({" ".join(re.sub(r"(^|\s)#.*", "", line).split()) for line in lines} - {""})


def cases(texts):
    return [pytest.param(text, id=name) for name, text in texts.items()]
