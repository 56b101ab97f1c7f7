import numpy as np
import pytest
import torch

from trigamma import references
from trigamma.config.model import ModelSource
from trigamma.models.load import load_classifier

NETS = """
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self, classes=3, channels=3, slope=0.1):
        super().__init__()
        self.features = nn.Sequential(
            nn.Conv2d(channels, 4, 3), nn.BatchNorm2d(4), nn.ReLU(inplace=True), nn.MaxPool2d(2)
        )
        self.head = nn.Sequential(nn.Dropout(), nn.LeakyReLU(slope), nn.Linear(36, classes))

    def forward(self, x):
        return self.head(self.features(x).view(x.size(0), -1))
"""


@pytest.fixture
def pixels():
    return np.random.default_rng(0).integers(0, 256, (5, 8, 8, 3), dtype=np.uint8)


@pytest.fixture
def inputs(pixels):
    """The pixels as a network with `normalize: false` takes them."""
    return torch.from_numpy(pixels).permute(0, 3, 1, 2).contiguous() / 255


@pytest.fixture
def build(tmp_path):
    """Makes the `Net` of `nets.py`, with batch-norm statistics that matter."""
    (tmp_path / "nets.py").write_text(NETS)

    def make(**arguments):
        torch.manual_seed(0)
        network = references.load(f"{tmp_path}/nets.py:Net")(**arguments)
        network.features[1].running_mean.normal_(0, 0.2)
        network.features[1].running_var.uniform_(0.5, 2)
        return network.eval()

    return make


@pytest.fixture
def source(tmp_path):
    """Validates a `model` section as if its config lay in `tmp_path`."""
    return lambda **section: ModelSource.model_validate(section, context={"base": tmp_path})


@pytest.fixture
def load(source):
    return lambda **section: load_classifier(source(**section), torch.device("cpu"))
