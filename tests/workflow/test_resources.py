"""What jobs ask for, and which GPU they get."""

import re
import subprocess
import sys

import numpy as np
import pytest
import torch
from torch import nn

from tests import workspaces
from tests.adversarial.toys import attack_of, labelled, pictures, small_cnn
from trigamma import bundled
from trigamma.adversarial.craft import craft
from trigamma.data.dataset import Dataset
from trigamma.models.classifier import Classifier
from trigamma.planning import resources
from trigamma.planning.config import load_config
from trigamma.planning.jobs import Sizes
from trigamma.planning.plan import Plan
from trigamma.training.recipe import Recipe
from trigamma.training.trainer import train

PGD = {"attacks": {"pgd": {"method": "pgd"}}, "curve": False}


def test_requests_grow_with_the_model_and_the_data(workspace):
    plan = Plan(load_config([workspace.configure(adversarial=PGD | {"samples": "all"}).config]))
    job = plan.jobs[plan.path("adversarial/pgd.parquet")]
    small = Sizes({"test": 100}, (32, 32, 3), 10, 10**5, 10**5, 1e-4)
    large = Sizes({"test": 5000}, (224, 224, 3), 1000, 10**9, 10**8, 0.1)
    assert resources.memory_mb(job, 2000, small, 0) < 2100
    assert resources.memory_mb(job, 2000, large, 0) > 2000 + 2 * 4000
    assert resources.runtime_minutes(job, 240, small) <= 15
    assert resources.runtime_minutes(job, 240, large) > 5000 * 21 * 0.1 / 60


def test_only_jobs_that_use_the_model_ask_for_a_gpu(workspace):
    profile = ("--profile", bundled.PROFILES / "gpu")
    planned = workspace.configure(adversarial=PGD).snakemake("--dry-run", *profile).stdout
    asked = dict(re.findall(r"rule (\w+):.*?gpu=(\d)", planned, re.DOTALL))
    assert {rule for rule, count in asked.items() if count == "1"} == {
        *("preflight", "predict_clean", "craft_pairs")
    }


def test_the_longest_chain_of_jobs_starts_first(workspace):
    attacks = {"attacks": {m: {"method": m} for m in ("fgsm", "square", "advgan")}, "curve": False}
    planned = workspace.configure(adversarial=attacks).snakemake("--dry-run").stdout
    found = re.findall(r"output: \S+/out/(\S+)\.parquet(?:.+\n|\n)+? +priority: (\d+)", planned)
    rank = {table.removeprefix("adversarial/"): int(priority) for table, priority in found}
    assert rank["generators/advgan"] > rank["square"] > rank["fgsm"]
    assert rank["model/seeds"] == rank["square"]


def test_training_data_can_be_added_after_a_check(workspace):
    workspace.configure(data={"test": "test.npz"}, training=None, poisoning=True)
    workspace.trigamma("check", workspace.config)
    workspace.configure(poisoning=True)
    assert "train_copy" in workspace.trigamma("check", workspace.config).stdout


def test_processes_take_different_gpus_and_wait_for_a_free_one(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    code = "from trigamma.models.gpus import first_free; print(first_free('ab')); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    jobs = [subprocess.Popen([sys.executable, "-u", "-c", code], **pipes) for _ in range(2)]
    taken = [job.stdout.readline() for job in jobs]
    assert sorted(taken) == ["0\n", "1\n"]
    third = subprocess.Popen([sys.executable, "-u", "-c", code], **pipes)
    jobs[1].kill()
    assert third.communicate("\n")[0] == taken[1]
    for job in jobs:
        job.communicate("\n")


class Cramped(nn.Module):
    """A network on a device that has room for three images."""

    def __init__(self, network):
        super().__init__()
        self.network = network

    def forward(self, x):
        if len(x) > 3:
            raise torch.OutOfMemoryError
        return self.network(x)


def test_an_attack_halves_its_batch_when_memory_runs_out():
    model = small_cnn((8, 8, 3), 4)
    seeds = labelled(model, pictures(20, (8, 8, 3)))
    cramped = Classifier(Cramped(model.network), [0.5], [0.25]).eval()
    roomy, halved = (craft(m, seeds, attack_of("pgd", epsilon=1 / 255)) for m in (model, cramped))
    assert 0 < roomy.resisted.sum() < 20
    assert halved.resisted.tolist() == roomy.resisted.tolist()


def test_training_halves_its_compute_batch_but_not_its_training_batch():
    def trained(wrap):
        torch.manual_seed(0)
        model = Classifier(wrap(nn.Sequential(nn.Flatten(), nn.Linear(144, 3))))
        recipe = Recipe(epochs=2, batch_size=16, optimizer="sgd")
        data = Dataset(*workspaces.stripes(50, 0))
        model, log = train(model, data, recipe, np.random.default_rng(0))
        return next(model.parameters()), log[-1]["loss"]

    (weights, loss), (halved, halved_loss) = trained(nn.Sequential), trained(Cramped)
    torch.testing.assert_close(halved, weights)
    assert halved_loss == pytest.approx(loss)
