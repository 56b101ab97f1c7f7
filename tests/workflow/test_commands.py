"""`init`, `check` and `run` as a user meets them, and the workflow as a Snakemake module."""

import re
import subprocess
import sys

import numpy as np
import pytest
import yaml

from tests import workspaces
from trigamma import bundled

PGD = {"attacks": {"pgd": {"method": "pgd"}}, "curve": False}
MODEL = workspaces.BASE["model"]


def test_check_run_and_run_again(workspace):
    user = workspace.configure(adversarial=PGD)
    checked = user.trigamma("check", user.config).stdout
    assert re.search(r"clean accuracy +\d", checked)
    assert re.search(r"4 jobs to run.*craft_pairs × 1 +0:00:\d\d", checked, re.DOTALL)

    first = user.trigamma("run", user.config, "--cores", "2")
    assert "predict_clean" not in first.stderr
    assert "craft_pairs pgd" in first.stderr
    assert f"{user.summary()['adversarial']['gamma1']:.3f}" in first.stdout
    assert str(user.output / "report/report.en.html") in first.stdout

    second = user.trigamma("run", user.config)
    assert second.stdout == first.stdout
    assert not re.search(r"\[\d+/\d+\]", second.stderr)


@pytest.mark.parametrize(
    ("sections", "cause"),
    [
        ({"adversarial": {"sample": 5}}, "adversarial.sample: unknown key; did you mean `samples`"),
        ({"data": {"test": "absent.npz"}}, "absent.npz does not exist"),
        ({"adversarial": {"attacks": {"a": {"method": "pgd", "epsilon": 8}}}}, "write 8/255"),
        ({"model": MODEL | {"architecture": "torch.nn:Identity"}}, "weights.safetensors"),
        ({"model": MODEL | {"mean": -30}}, "near chance"),
        ({"data": {"test": "test.npz", "train": "test.npz"}}, "also in data.train"),
        ({"data": {"test": "normalised.npz"}}, "already normalised"),
    ],
)
def test_a_fault_stops_the_run_with_one_message_before_any_attack(sections, cause, workspace):
    x, y = workspaces.stripes(9, 0)
    np.savez(workspace.folder / "normalised.npz", x=(x / 255 - 0.5) / 0.25, y=y)
    user = workspace.configure(**{"adversarial": PGD} | sections)
    done = user.trigamma("run", user.config, check=False)
    assert done.returncode in (1, 2)
    assert cause in done.stderr
    assert done.stderr.count("Error") == 1
    assert not (user.output / "adversarial").exists()


def test_init_finds_the_normalisation_and_writes_a_config_that_checks(workspace):
    # Where a network has learnt one level of brightness as zero, no other will do.
    centred = "def centred():\n    model = net()\n    model.register_forward_pre_hook(gate)\n"
    gate = "def gate(_, x):\n    return 2 * x[0] * (x[0].flatten(1).mean(1).abs() < 0.1)"
    source = f"{workspaces.NETWORK}\n{gate}[:, None, None, None]\n{centred}    return model\n"
    (workspace.folder / "net.py").write_text(source)
    options = [
        "--model",
        "net.py:centred",
        "--weights",
        "weights.safetensors",
        "--test",
        "test.npz",
    ]
    workspace.trigamma("init", "a folder/新.yaml", *options)
    written = yaml.safe_load((workspace.folder / "a folder/新.yaml").read_text("utf-8"))
    assert np.allclose(written["model"]["mean"], 0.5, atol=0.01)
    assert written["data"] == {"test": "../test.npz"}
    workspace.trigamma("check", "a folder/新.yaml")
    assert "exists already" in workspace.trigamma("init", "a folder/新.yaml", check=False).stderr


def test_the_workflow_is_a_module(workspace):
    workspace.configure(adversarial=PGD)
    (workspace.folder / "Snakefile").write_text(
        "import yaml\nfrom trigamma import bundled\n\n"
        "module robustness:\n"
        "    snakefile: str(bundled.SNAKEFILE)\n"
        "    config: yaml.safe_load(open('my.yaml'))\n\n"
        "use rule * from robustness as robustness_*\n"
    )
    command = [sys.executable, "-m", "snakemake", "--cores", "2", "robustness_all"]
    subprocess.run(command, cwd=workspace.folder, check=True)
    before = workspace.summary()["adversarial"]["attacks"]["pgd"]
    assert before["attempts"] == 100

    workspace.configure(adversarial=PGD | {"samples": 30})
    subprocess.run(command, cwd=workspace.folder, check=True)
    assert workspace.summary()["adversarial"]["attacks"]["pgd"]["attempts"] == 30


def test_the_example_does_not_leak_into_a_users_config(workspace):
    planned = workspace.configure().snakemake("--dry-run").stdout
    assert "train_model" not in planned
    assert str(bundled.ROOT / "results") not in planned
