"""Checks against published models with known answers. docs/benchmarks.md lists the files."""

from pathlib import Path

import pytest
import yaml

from tests.conftest import delivery, new_workspace, workspace  # noqa: F401
from trigamma import bundled


def pytest_addoption(parser):
    parser.addoption("--reference", required=True, help="the folder of published models and data")


@pytest.fixture(scope="session")
def reference(request):
    return Path(request.config.getoption("--reference")).resolve()


@pytest.fixture(scope="session")
def example():
    """The example's model, data and recipe."""
    text = bundled.EXAMPLE.read_text(encoding="utf-8").replace("../", f"{bundled.ROOT}/")
    return {key: yaml.safe_load(text)[key] for key in ("model", "data", "training")}
