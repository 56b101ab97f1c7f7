"""Which of the package's own files a job depends on."""

import json
import shutil
import subprocess
import sys

import pytest

from trigamma.digests import SOURCE_ROOT, Digests

STAMPS = """import json, sys
from pathlib import Path
from trigamma.planning.config import load_config
from trigamma.planning.plan import Plan

plan = Plan(load_config([Path("my.yaml")]))
stamps = {job.table: plan.describe(path)["stamp"] for path, job in plan.jobs.items()}
assert not {"torch", "matplotlib", "sklearn"} & sys.modules.keys(), "planning must stay quick"
print(json.dumps(stamps))
"""
CONCLUSIONS = {"scores.parquet", "report/report.parquet"}


@pytest.fixture(scope="module")
def stamps(new_workspace):
    """Plans the default suites with a copy of the package, in which one file has a line more."""
    user = new_workspace().configure(adversarial=None, poisoning=None, backdoor=None, coverage=None)
    package = shutil.copytree(SOURCE_ROOT / "trigamma", user.folder / "trigamma")

    def plan(name="errors.py", line=""):
        text = (package / name).read_text("utf-8")
        (package / name).write_text(text + line, "utf-8")
        output = subprocess.check_output([sys.executable, "-B", "-c", STAMPS], cwd=user.folder)
        (package / name).write_text(text, "utf-8")
        return json.loads(output)

    before = plan()
    return lambda *edit: {table for table, stamp in plan(*edit).items() if stamp != before[table]}


def test_an_empty_class_folder_counts(tmp_path):
    before = Digests().path(tmp_path)
    (tmp_path / "cat").mkdir()
    assert Digests().path(tmp_path) != before


def test_a_comment_changes_nothing(stamps):
    assert stamps("adversarial/search.py", "# A remark.\n") == set()


def test_a_method_changes_only_its_own_pairs(stamps):
    changed = stamps("adversarial/methods/deepfool.py", "EDITED = 1\n")
    assert changed == {"adversarial/deepfool.parquet", "model/preflight.parquet", *CONCLUSIONS}


def test_the_search_loop_changes_every_attack_and_no_training(stamps):
    changed = stamps("adversarial/search.py", "EDITED = 1\n")
    assert {"adversarial/pgd.parquet", "adversarial/blur.parquet"} <= changed
    assert not {table for table in changed if table.startswith(("controls/", "data/"))}


@pytest.mark.parametrize("file", ["report/compose.py", "report/templates/report.css"])
def test_the_report_changes_only_the_report(file, stamps):
    assert stamps(file, "edited = {}\n") == {"report/report.parquet"}
