"""Published models and images, from a folder that is not part of this project.

docs/benchmarks.md says what the folder holds and where each file was published.
"""

from pathlib import Path

import numpy as np
import torch

from trigamma.config.model import ModelSource
from trigamma.data.dataset import Dataset
from trigamma.models.classifier import Classifier
from trigamma.models.load import load_classifier

CIFAR = {
    "mean": [125.3 / 255, 123.0 / 255, 113.9 / 255],
    "std": [63.0 / 255, 62.1 / 255, 66.7 / 255],
}
IMAGENET = {"mean": [0.485, 0.456, 0.406], "std": [0.229, 0.224, 0.225]}
RAW = {"normalize": False}
RAW_MNIST = RAW | {"arguments": {"channels": 1, "side": 28}}

# Checkpoint: the network, the rest of its `model` section, and its test data.
MODELS = {
    "cifar_cnn_a_adv.model": ("cnn_a", CIFAR, "cifar10_sdp200"),
    "cifar_cnn_a_mix.model": ("cnn_a", CIFAR, "cifar10_sdp200"),
    "mnist_cnn_a_adv.model": ("cnn_a", RAW_MNIST, "mnist_sdp200"),
    "mnist_wong_kolter.pth": ("cnn_a", RAW_MNIST, "mnist_test"),
    "resnet20-12fca82f.th": ("ResNet20", IMAGENET, "cifar10_test"),
    "badnet-MNIST.pth": ("SoftmaxNet", {"mean": 0.5, "std": 0.5}, "mnist_test"),
    "badnets_8_02_ckpt.pth": ("EluVgg", RAW, "cifar10_test"),
    "l2_inv_0_02_ckpt.pth": ("EluVgg", RAW, "cifar10_test"),
}


def config_of(folder: Path, checkpoint: str) -> dict:
    """The `model` and `data` sections for a checkpoint."""
    network, settings, data = MODELS[checkpoint]
    return {
        "model": {
            "architecture": f"{folder / 'architectures.py'}:{network}",
            "weights": str(folder / "models" / checkpoint),
            **settings,
        },
        "data": {"test": str(folder / "data" / f"{data}.npz")},
    }


def load_model(folder: Path, checkpoint: str) -> Classifier:
    """A checkpoint, on the CPU."""
    source = ModelSource.model_validate(config_of(folder, checkpoint)["model"])
    return load_classifier(source, torch.device("cpu"))


def load_data(folder: Path, name: str) -> Dataset:
    """One of the folder's data sets."""
    with np.load(folder / "data" / f"{name}.npz") as arrays:
        return Dataset(arrays["x"], arrays["y"].astype(np.int64))


def correct(model: Classifier, data: Dataset) -> Dataset:
    """The images that the model classifies correctly."""
    return data[model.predict(data.pixels) == data.labels]
