"""The example's network and data."""

import numpy as np
import torch

from trigamma import bundled, references
from trigamma.data.dataset import Dataset
from trigamma.models.classifier import Classifier

RESOURCES = bundled.ROOT / "resources"


def split(name: str) -> Dataset:
    """`train` or `test`."""
    with np.load(RESOURCES / "fashion-mnist" / f"{name}.npz") as arrays:
        return Dataset(arrays["x"].reshape(-1, 28, 28, 1), arrays["y"].astype(np.int64))


def untrained(seed: int) -> Classifier:
    """The network with new weights."""
    torch.manual_seed(seed)
    return Classifier(
        references.load(f"{RESOURCES / 'small_cnn.py'}:small_cnn")(), [0.286], [0.353]
    )
