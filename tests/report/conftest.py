"""The report of the shared run, in every language and format."""

from functools import cache

import pytest

from tests.report.reading import case_of
from trigamma.report.compose import compose
from trigamma.report.render import render


@pytest.fixture(scope="session")
def case(evaluated):
    return case_of(evaluated)


@pytest.fixture(scope="session")
def document(case):
    return compose(case)


@pytest.fixture(scope="session")
def rendered(document):
    return cache(lambda language, form: render(document, language, form))
