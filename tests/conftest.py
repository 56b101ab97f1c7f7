"""A tiny evaluation on disk, for tests that run the workflow as a user would."""

import os
import shutil
import tempfile

import numpy as np
import pytest
import torch
from safetensors.torch import save_model

from tests import workspaces
from tests.evaluated import evaluate
from trigamma import references
from trigamma.data.dataset import Dataset
from trigamma.models.classifier import Classifier
from trigamma.training.recipe import Recipe
from trigamma.training.trainer import train

os.environ.setdefault("OMP_NUM_THREADS", "1")
# Runs note there which configs `verify` may replay without asking.
STATE = tempfile.TemporaryDirectory()
os.environ["XDG_STATE_HOME"] = STATE.name
torch.set_num_threads(1)


def pytest_collection_modifyitems(items):
    """The files that run the workflow go first, so that the workers finish together."""
    makers = {"new_workspace", "new_reader"}
    slow = {item.path for item in items if makers.intersection(item.fixturenames)}
    items.sort(key=lambda item: item.path not in slow)


@pytest.fixture(scope="session")
def delivery(tmp_path_factory):
    return deliver(tmp_path_factory.mktemp("delivery"))


def deliver(folder):
    """What a customer hands over: net.py, weights.safetensors, train.npz and test.npz."""
    (folder / "net.py").write_text(workspaces.NETWORK)
    for seed, (split, count) in enumerate({"train": 600, "test": 120}.items()):
        x, y = workspaces.stripes(count, seed)
        np.savez(folder / f"{split}.npz", x=x, y=y)
    torch.manual_seed(0)
    model = Classifier(references.load(f"{folder / 'net.py'}:net")(), [0.5], [0.25])
    data = Dataset(*workspaces.stripes(600, 0))
    model, _ = train(model, data, Recipe(**workspaces.TRAINING), np.random.default_rng(0))
    save_model(model.network, str(folder / "weights.safetensors"))
    return folder


@pytest.fixture(scope="session")
def new_workspace(delivery, tmp_path_factory):
    """Makes a workspace that a module or a class can keep."""

    def make():
        folder = tmp_path_factory.mktemp("workspace")
        shutil.copytree(delivery, folder, dirs_exist_ok=True)
        return workspaces.Workspace(folder)

    return make


@pytest.fixture
def workspace(new_workspace):
    return new_workspace()


@pytest.fixture(scope="session")
def evaluated(new_workspace):
    """A finished run with every section. Tests that change it work on a copy."""
    return evaluate(new_workspace())
