"""The manual's links lead somewhere, and it leaves out no table."""

import re

import pytest

from tests.docs.shown import PAGES
from trigamma import layout
from trigamma.bundled import ROOT


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_paths_lead_somewhere(page):
    text = page.read_text("utf-8")
    links = [page.parent / link for link in re.findall(r"\]\((?!http)([^)#]+)", text)]
    paths = re.findall(r"`((?:src|tests|benchmarks|validation|deployment|workflow)/[\w./]*)`", text)
    assert [path for path in (*links, *map(ROOT.joinpath, paths)) if not path.exists()] == []


def test_every_table_is_documented():
    manual = (ROOT / "docs/results.md").read_text("utf-8")
    tables = [path for path in vars(layout).values() if str(path).endswith(".parquet")]
    named = (re.sub(r"{(\w+)}", lambda found: found[1].upper(), path) for path in tables)
    assert [path for path in named if path not in manual] == []
