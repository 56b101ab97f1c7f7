"""Checks that install the package, or start a scheduler. `make deployment` runs them."""

import pytest

from tests.conftest import delivery, new_workspace, workspace  # noqa: F401
from tests.workspaces import without_timings

SECTIONS = {"adversarial": {"attacks": {"pgd": {"method": "pgd"}}, "curve": False, "shards": 2}}


@pytest.fixture(scope="session")
def same_as_local(new_workspace):  # noqa: F811
    """Has a small evaluation run in some other way, and compares it with a plain local run."""

    def scores(run):
        user = new_workspace().configure(**SECTIONS)
        run(user)
        return without_timings((user.output / "summary.json").read_text("utf-8"))

    local = scores(lambda user: user.trigamma("run", user.config))
    return lambda run: scores(run) == local
