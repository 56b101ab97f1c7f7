"""Classification tasks of several sizes and class counts, made from three public data sets."""

import gzip
from functools import cache
from pathlib import Path

import numpy as np
import torch

from benchmarks.reference import load_data
from trigamma.data.dataset import Dataset
from trigamma.models.tensors import to_pixels, to_tensor

FASHION = Path("/usr/share/datasets/fashion-mnist")
"""Where Debian's `dataset-fashion-mnist` puts its files."""
TINTS = np.array([[1, 0.25, 0.25], [0.25, 1, 0.25], [0.3, 0.4, 1], [1, 1, 0.2], [1, 1, 1]])
TEST_IMAGES = 600


@cache
def _fashion() -> Dataset:
    def read(name: str, header: int) -> np.ndarray:
        return np.frombuffer(gzip.decompress((FASHION / name).read_bytes()), np.uint8, -1, header)

    images = read("train-images-idx3-ubyte.gz", 16).reshape(-1, 28, 28, 1)
    return Dataset(images, read("train-labels-idx1-ubyte.gz", 8).astype(np.int64))


def _resized(pixels: np.ndarray, side: int) -> np.ndarray:
    levels = to_tensor(pixels, torch.device("cpu")).float()
    return to_pixels(torch.nn.functional.interpolate(levels, side, mode="bilinear", antialias=True))


def _some_classes(data: Dataset, count: int, rng: np.random.Generator) -> Dataset:
    renamed = rng.permutation(10)[data.labels]
    return Dataset(data.pixels, renamed)[renamed < count]


def _scenes(items: Dataset, photos: Dataset, classes: int, rng: np.random.Generator) -> Dataset:
    """Tinted garments on dimmed photographs. Past ten classes, tint and turn make the class too."""
    tints, labels = rng.integers(4 if classes == 40 else 5, size=len(items)), items.labels
    shapes = np.pad(items.pixels, ((0, 0), (2, 2), (2, 2), (0, 0))) / np.float32(255)
    if classes > 10:
        labels = labels + 10 * tints
    if classes > 50:
        turned = rng.random(len(items)) < 0.5
        shapes[turned], labels = shapes[turned].swapaxes(1, 2), labels + 50 * turned
    behind = 0.6 * photos.pixels[rng.integers(len(photos), size=len(items))].astype(np.float32)
    colours = (255 * TINTS[tints, None, None]).astype(np.float32)
    pixels = behind * (1 - np.minimum(1, 4 * shapes)) + shapes * colours
    return Dataset(pixels.clip(0, 255).astype(np.uint8), labels)


def make(task: str, reference: Path, rng: np.random.Generator) -> tuple[Dataset, Dataset]:
    """The training and test images of a task named SOURCE-CLASSES-SIDE."""
    source, classes, side = (int(part) if part.isdigit() else part for part in task.split("-"))
    if source == "digits":
        data = load_data(reference, "mnist_test")
    elif source == "photos":
        data = load_data(reference, "cifar10_train")
    else:
        data = _fashion()
    if source == "photos" and classes == 2:
        data = Dataset(data.pixels, np.isin(data.labels, [0, 1, 8, 9]).astype(np.int64))
    elif classes < 10:
        data = _some_classes(data, classes, rng)
    data = data[rng.permutation(len(data))[: TEST_IMAGES + (3000 if side > 32 else 7000)]]
    if source == "scenes":
        data = _scenes(data, load_data(reference, "cifar10_train"), classes, rng)
    if side != data.shape[0]:
        data = Dataset(_resized(data.pixels, side), data.labels)
    return data[TEST_IMAGES:], data[:TEST_IMAGES]
