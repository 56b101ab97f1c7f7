"""The manual's commands that take too long for tests/docs/test_commands.py."""

import json
import subprocess
import sys

from trigamma.bundled import ROOT


def test_make_demo_gives_the_three_scores():
    subprocess.run(["make", "demo"], cwd=ROOT, check=True)
    summary = json.loads((ROOT / "results/demo/summary.json").read_text("utf-8"))
    assert 0 < summary["adversarial"]["gamma1"] < 1
    assert 0 < summary["poisoning"]["gamma2"] <= 1
    assert 0 <= summary["backdoor"]["triggers"]["badnets"]["gamma3"] < 1


def test_a_new_fixture_can_be_made(tmp_path):
    command = [sys.executable, "-m", "tests.audit.make_fixture", tmp_path / "version-N"]
    subprocess.run(command, cwd=ROOT, check=True)
    assert (tmp_path / "version-N/out/report/report.en.html").exists()
