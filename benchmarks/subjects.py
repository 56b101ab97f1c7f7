"""The four models that every method is timed on, each with images that it has not been tuned on."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from benchmarks import example, reference
from trigamma.data.dataset import Dataset


class Subject(NamedTuple):
    prepare: Callable[[Path, Path], tuple[dict, Dataset]]
    """From the reference folder and a scratch one, the `model` section and the images."""
    counts: dict[str, int]
    batch: int
    """The batch that suits peers."""
    raced_on: str
    """The model on which all peers run, to find the fastest."""


def small_cnn(_folder, scratch):
    return example.trained_into(scratch), example.split("test")[1000:]


def resnet20(folder, _scratch):
    section = reference.config_of(folder, "resnet20-12fca82f.th")["model"]
    return section, reference.load_data(folder, "cifar10_test")[1000:]


def published(architecture, folder, _scratch):
    return {"architecture": architecture}, reference.load_data(folder, "imagenet_photos")[32:]


RESNET18, VIT = "timm:resnet18.a1_in1k", "timm:vit_tiny_patch16_224.augreg_in21k_ft_in1k"
SUBJECTS = {
    "cnn": Subject(small_cnn, {"few": 32, "many": 512}, 128, "cnn"),
    "resnet20": Subject(resnet20, {"few": 8, "many": 64}, 32, "resnet20"),
    "resnet18": Subject(partial(published, RESNET18), {"few": 2, "many": 12}, 6, "resnet20"),
    "vit": Subject(partial(published, VIT), {"few": 2, "many": 12}, 6, "resnet20"),
}
