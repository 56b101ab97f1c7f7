"""Small defended models that benchmarks train for themselves, and keep under results/."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_model, save_model
from torch import nn
from torch.nn import functional as F

from benchmarks import harness, reference
from trigamma.data.dataset import Dataset
from trigamma.models.classifier import Classifier
from trigamma.training.optimizers import Adam

ROOT = Path(__file__).resolve().parent.parent
CACHE = ROOT / "results" / "benchmarks"
FASHION = ROOT / "resources" / "fashion-mnist"
BATCH = 64


class Quantise(nn.Module):
    """Bit-depth reduction (Xu et al., 2018). Its gradient is zero everywhere."""

    def __init__(self, bits):
        super().__init__()
        self.top = 2**bits - 1

    def forward(self, pixels):
        return torch.round(pixels * self.top) / self.top


class Saturate(nn.Module):
    """Keeps the prediction, and flattens the scores wherever the model is sure."""

    def forward(self, logits):
        return 100 * torch.tanh((logits - logits.mean(1, keepdim=True)) / 2)


def strided(channels, side):
    """Two strided convolutions and two linear layers."""
    return nn.Sequential(
        *(nn.Conv2d(channels, 12, 5, 2, 2), nn.ReLU(), nn.Conv2d(12, 24, 3, 2, 1), nn.ReLU()),
        *(nn.Flatten(), nn.Linear(24 * (side // 4) ** 2, 96), nn.ReLU(), nn.Linear(96, 10)),
    )


def wide(channels, side):
    """The same with even kernels and more channels."""
    return nn.Sequential(
        *(nn.Conv2d(channels, 16, 4, 2, 1), nn.ReLU(), nn.Conv2d(16, 32, 4, 2, 1), nn.ReLU()),
        *(nn.Flatten(), nn.Linear(32 * (side // 4) ** 2, 100), nn.ReLU(), nn.Linear(100, 10)),
    )


def pooled(channels, side):
    """Max pooling after an unpadded convolution, then a strided one."""
    return nn.Sequential(
        *(nn.Conv2d(channels, 8, 5), nn.MaxPool2d(2), nn.ReLU(), nn.Conv2d(8, 24, 4, 2), nn.ReLU()),
        *(nn.Flatten(), nn.Linear(24 * (side // 4 - 2) ** 2, 64), nn.ReLU(), nn.Linear(64, 10)),
    )


def normed(channels, side):
    """Three convolutions with batch norm."""
    layers = []
    for width_in, width in ((channels, 16), (16, 24), (24, 48)):
        layers += [nn.Conv2d(width_in, width, 3, 2, 1), nn.BatchNorm2d(width), nn.ReLU()]
    return nn.Sequential(*layers, nn.Flatten(), nn.Linear(48 * math.ceil(side / 8) ** 2, 10))


@dataclass(frozen=True)
class Recipe:
    """A network trained on `steps` of L∞ attack within `levels`, then wrapped."""

    data: str
    network: Callable[[int, int], nn.Module]
    seed: int
    levels: int
    steps: int
    epochs: int
    random_start: bool = True
    rate: float = 4e-3
    before: nn.Module | None = None
    after: nn.Module | None = None


def split(folder: Path, data: str) -> tuple[Dataset, Dataset]:
    """Training and test images."""
    if data == "mnist":
        images = reference.load_data(folder, "mnist_test")
        return images[200:], images[:200]
    if data == "cifar10":
        return tuple(reference.load_data(folder, f"cifar10_{part}") for part in ("train", "test"))
    files = [np.load(FASHION / f"{part}.npz") for part in ("train", "test")]
    return tuple(Dataset(arrays["x"], arrays["y"].astype(np.int64)) for arrays in files)


def perturb(network, x, y, epsilon, recipe):
    change = torch.empty_like(x).uniform_(-epsilon, epsilon) * recipe.random_start
    size = epsilon * (1.25 if recipe.steps == 1 else 2 / recipe.steps)
    for _ in range(recipe.steps):
        moved = (x + change).clamp(0, 1).requires_grad_()
        (gradient,) = torch.autograd.grad(F.cross_entropy(network(moved), y), moved)
        change = (change + size * gradient.sign()).clamp(-epsilon, epsilon)
    return (x + change).clamp(0, 1)


def train(network, data, recipe):
    x, y = harness.as_floats(data)
    optimizer = Adam(network.parameters(), 0)
    batches = [b for _ in range(recipe.epochs) for b in torch.randperm(len(y)).split(BATCH)]
    for done, batch in enumerate(batches):
        share = (done + 1) / len(batches)
        optimizer.lr = recipe.rate * min(5 * share, 1.25 * (1 - share))
        epsilon = recipe.levels / 255 * min(1, 2.5 * share)
        attacked = perturb(network, x[batch], y[batch], epsilon, recipe)
        F.cross_entropy(network(attacked), y[batch]).backward()
        optimizer.step()


def load(folder: Path, name: str, recipe: Recipe) -> tuple[Classifier, Dataset]:
    """The model, trained now unless its weights are kept, and its test images."""
    training, test = split(folder, recipe.data)
    side, _, channels = test.shape
    torch.manual_seed(recipe.seed)
    network = recipe.network(channels, side)
    path = CACHE / f"{name}.safetensors"
    if path.exists():
        load_model(network, path)
    else:
        train(network, training, recipe)
        CACHE.mkdir(parents=True, exist_ok=True)
        save_model(network, str(path))
    layers = [layer for layer in (recipe.before, network, recipe.after) if layer is not None]
    return Classifier(nn.Sequential(*layers)).eval().requires_grad_(False), test
