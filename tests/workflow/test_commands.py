"""`init`, `check` and `run` as a user meets them."""

import re
from dataclasses import replace

import numpy as np
import pytest
import yaml

from tests import workspaces
from trigamma import bundled
from trigamma.tables import read_record

PGD = {"attacks": {"pgd": {"method": "pgd"}}, "curve": False}
MODEL = workspaces.BASE["model"]


def test_check_run_and_run_again(workspace):
    user = workspace.configure(adversarial=PGD)
    checked = user.trigamma("check", user.config).stdout
    assert re.search(r"clean accuracy +\d", checked)
    assert re.search(r"4 jobs to run.*craft_pairs × 1 +0:00:\d\d", checked, re.DOTALL)

    first = replace(user, forks=False).trigamma("run", user.config, "--cores", "2")
    assert "predict_clean" not in first.stderr
    assert "craft_pairs pgd" in first.stderr
    assert f"{user.summary()['adversarial']['gamma1']:.3f}" in first.stdout
    assert str(user.output / "report/report.en.html") in first.stdout

    assert read_record(user.output / "adversarial/pgd.parquet")["cpu_seconds"] > 0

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


def test_the_example_does_not_leak_into_a_users_config(workspace):
    planned = workspace.configure().snakemake("--dry-run").stdout
    assert "train_model" not in planned
    assert str(bundled.ROOT / "results") not in planned


@pytest.mark.parametrize(
    ("options", "cause"),
    [(["--configfile", "b.yaml"], "name one config file"), (["--config", "seed"], "name=value")],
)
def test_a_bad_option_is_named(options, cause, workspace):
    done = workspace.configure().trigamma("run", workspace.config, *options, check=False)
    assert done.returncode == 2
    assert cause in done.stderr
