"""Each way to install, in a new environment, used from an empty folder outside the checkout."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from trigamma.bundled import ROOT

# The example's own model and data, with one attack in place of its five minutes of tests.
BRIEF = [
    *("adversarial={attacks: {pgd: {method: pgd}}, curve: false, samples: 50}", "coverage=False"),
    *("poisoning=False", "backdoor=False", "hardening=False"),
]


def call(*command, **options):
    environment = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
    subprocess.run(list(map(str, command)), check=True, env=environment, **options)


def wheel(folder):
    call(sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "--wheel-dir", folder, ROOT)
    return next(folder.glob("*.whl"))


def git_url(_):
    return f"git+{ROOT.as_uri()}"


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    """The libraries are installed once, by the first package's own requirements."""
    folder = tmp_path_factory.mktemp("venv")
    call(sys.executable, "-m", "venv", folder)
    yield folder / "bin"
    shutil.rmtree(folder)


@pytest.mark.parametrize("source", [wheel, git_url])
def test_the_example_runs_once_installed(source, environment, tmp_path_factory):
    call(environment / "pip", "uninstall", "-q", "-y", "trigamma")
    call(environment / "pip", "install", "-q", "--no-compile", source(tmp_path_factory.mktemp("w")))
    empty = tmp_path_factory.mktemp("empty")
    call(environment / "trigamma", "init", "--example", cwd=empty)
    call(environment / "trigamma", "run", "trigamma.yaml", "--config", *BRIEF, cwd=empty)
    summary = json.loads((empty / "results/demo/summary.json").read_text("utf-8"))
    assert summary["model"]["clean_accuracy"] > 0.87
    assert (empty / "results/demo/report/report.zh.docx").exists()


@pytest.mark.skipif(not shutil.which("micromamba"), reason="needs micromamba")
def test_the_conda_environment_gives_the_same_scores(same_as_local, tmp_path):
    prefix = tmp_path / "conda"
    call("micromamba", "create", "-q", "-y", "-p", prefix, "-f", ROOT / "envs/environment.yaml")
    call(prefix / "bin/pip", "install", "-q", "--no-deps", ROOT)
    assert same_as_local(
        lambda user: call(prefix / "bin/trigamma", "run", user.config, cwd=user.folder)
    )
    shutil.rmtree(prefix)
