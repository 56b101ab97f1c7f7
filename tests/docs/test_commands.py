"""Every command that the manual shows is run here, or else is traced to what does run it."""

import re
import runpy
import shlex
import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest
import yaml

from tests.docs import shown
from tests.docs.stand_ins import PGD, SMALL
from trigamma.bundled import ROOT
from trigamma.digests import digest_file

CI = (ROOT / ".ci/run").read_text()
DEPLOYMENT = "".join(file.read_text("utf-8") for file in ROOT.glob("deployment/*.py"))
HUB_MODEL = "--model timm:resnet18.a1_in1k", "--model nets.py:build --weights checkpoint.pth"
FOLDERS = ("results/demo", "received", "results/v1", "results/v2", "results/v3")


@pytest.fixture(scope="module")
def reader(new_reader):
    """Someone with a config and some finished results."""
    user = new_reader()
    user.config.write_text(yaml.safe_dump(SMALL | {"adversarial": PGD}))
    user.trigamma("run", user.config)
    for folder in FOLDERS:
        shutil.copytree(user.output, user.folder / folder)
    return user


@pytest.mark.parametrize("command", shown.commands())
def test_a_command_is_run(command, reader, new_reader, monkeypatch):
    evidence = digest_file(reader.folder / "received/scores.parquet")
    match shlex.split(command.replace(*HUB_MODEL).replace("3f…", evidence)):
        case ["trigamma", name]:
            assert f"trigamma {name}" in reader.trigamma(name, "--help").stdout
        case ["trigamma", "init", *options]:
            user = new_reader()
            user.trigamma("init", *options)
            assert "jobs to run" in user.trigamma("check", user.config).stdout
        case ["trigamma", *options] if scheduler := {"slurm", "cluster"}.intersection(options):
            assert f'run_with("--profile", "{scheduler.pop()}")' in DEPLOYMENT
            assert "craft_pairs" in reader.trigamma(*options, "--dry-run", "--forceall").stdout
        case ["trigamma" | "snakemake", *options] as words if "--cores" in options:
            (reader.output / "adversarial/pgd.parquet").unlink()
            reader.call(*words)
            assert reader.summary()["adversarial"]["attacks"]["pgd"]["attempts"] == 8
        case ["trigamma", *options]:
            assert reader.trigamma(*options).stdout
        case ["snakemake", *options]:
            reader.call("snakemake", *options, "--configfile", reader.config)
        case ["python", "-m", "tests.docs.reference" | "tests.adversarial.test_docs" as module]:
            rewrites_nothing(module, monkeypatch)
        case words:
            is_run_elsewhere(words)


def rewrites_nothing(module, monkeypatch):
    written = {}
    monkeypatch.setattr(
        Path, "write_text", lambda path, text, *_, **__: written.update({path: text})
    )
    runpy.run_path(ROOT / f"{module.replace('.', '/')}.py", run_name="__main__")
    assert written
    stale = [path.name for path, text in written.items() if path.read_text("utf-8") != text]
    assert not stale, f"run `python -m {module}`"


def is_run_elsewhere(words):
    """The commands that need minutes, the network or the reference folder."""
    match words:
        case [".ci/run"]:
            subprocess.run(["bash", "-n", ROOT / ".ci/run"], check=True)
        case ["make", "benchmark", *_]:
            is_run_elsewhere(["python", *shlex.split(recipe(words)[-1])[1:]])
        case ["make", target, *_]:
            assert recipe([*words, "REFERENCE=reference"])
            assert f"make {target}" in CI or f'"make", "{target}"' in DEPLOYMENT
        case ["pytest", *options]:
            assert "make validate" in CI
            [file] = [option for option in options if option.startswith("validation")]
            assert (ROOT / file).exists()
            declares(options, "validation/conftest.py")
        case ["pip", "install", *_, package]:
            assert '"install"' in DEPLOYMENT
            project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
            name, *extras = re.findall(r"[\w.]+", package)
            assert name in (".", project["name"])
            assert set(extras) <= project["optional-dependencies"].keys()
        case ["python", "-m", "tests.audit.make_fixture" as module, _]:
            assert module in DEPLOYMENT
        case ["python", "-m", "benchmarks."]:
            assert (ROOT / "benchmarks").is_dir()
        case ["python", "-m", module, *options] if module.startswith("benchmarks"):
            # They are run by hand, on an idle machine that has the peers.
            name = module.partition(".")[2] or "__main__"
            declares(options, f"benchmarks/{name}.py", "benchmarks/harness.py")
        case _:
            pytest.fail(f"nothing runs `{shlex.join(words)}`")


def recipe(words):
    return subprocess.check_output([*words, "-ns"], cwd=ROOT, text=True).splitlines()


def declares(options, *files):
    source = "".join((ROOT / file).read_text("utf-8") for file in files)
    names = [option.partition("=")[0] for option in options if option.startswith("--")]
    assert [name for name in names if f'"{name}"' not in source] == []


def test_a_command_that_nothing_runs_fails():
    with pytest.raises(pytest.fail.Exception, match="nothing runs"):
        is_run_elsewhere(["sbatch", "job.sh"])


def test_every_block_is_in_a_language_that_is_run():
    assert shown.languages() <= {"sh", "yaml", "python", "snakemake", "mermaid"}
