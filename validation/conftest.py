"""Checks against published models with known answers. docs/benchmarks.md lists the files."""

from pathlib import Path

import pytest

from tests.conftest import delivery, new_workspace, workspace  # noqa: F401


def pytest_addoption(parser):
    parser.addoption("--reference", required=True, help="the folder of published models and data")


@pytest.fixture(scope="session")
def reference(request):
    return Path(request.config.getoption("--reference")).resolve()
