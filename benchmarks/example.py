"""The example's network and data."""

from pathlib import Path

import numpy as np
import torch
import yaml
from safetensors.torch import save_model

from trigamma import bundled, references
from trigamma.data.dataset import Dataset
from trigamma.models.classifier import Classifier
from trigamma.training.recipe import Recipe
from trigamma.training.trainer import train

RESOURCES = bundled.ROOT / "resources"
ARCHITECTURE, MEAN, STD = f"{RESOURCES / 'small_cnn.py'}:small_cnn", 0.286, 0.353


def split(name: str) -> Dataset:
    """`train` or `test`."""
    with np.load(RESOURCES / "fashion-mnist" / f"{name}.npz") as arrays:
        return Dataset(arrays["x"].reshape(-1, 28, 28, 1), arrays["y"].astype(np.int64))


def untrained(seed: int) -> Classifier:
    """The network with new weights."""
    torch.manual_seed(seed)
    return Classifier(references.load(ARCHITECTURE)(), [MEAN], [STD])


def trained_into(folder: Path) -> dict:
    """The `model` section of the network, trained with the example's recipe."""
    model, _ = train(untrained(0), split("train"), Recipe(), np.random.default_rng(0))
    save_model(model.network, str(folder / "weights.safetensors"))
    section = {"architecture": ARCHITECTURE, "weights": str(folder / "weights.safetensors")}
    return section | {"mean": MEAN, "std": STD}


def config() -> dict:
    """The example's config, with paths that hold from anywhere."""
    return yaml.safe_load(
        bundled.EXAMPLE.read_text("utf-8").replace("../resources", str(RESOURCES))
    )
