"""A user's folder with a tiny stand-in for each file that the manual names."""

import re
import shutil

import numpy as np
import openpyxl
import torch
from PIL import Image

from tests.docs import shown
from trigamma import references
from trigamma.bundled import ROOT
from trigamma.data.dataset import Dataset
from trigamma.models.classifier import Classifier
from trigamma.training.recipe import Recipe
from trigamma.training.trainer import train

NETS = """from collections import OrderedDict

import torch
from torch import nn


def build(classes=4):
    return nn.Sequential(OrderedDict(
        conv1=nn.Conv2d(3, 6, 3, 2), bn1=nn.BatchNorm2d(6), layer1=nn.ReLU(),
        layer2=nn.Conv2d(6, 8, 3, 2), relu=nn.ReLU(), pool=nn.AdaptiveAvgPool2d(1),
        flatten=nn.Flatten(), fc=nn.Linear(8, classes),
    ))


class Detector(nn.Conv2d):
    def __init__(self):
        super().__init__(3, 2, 3, 32)

    def forward(self, x):
        corners, one = super().forward(x).sigmoid().mean((2, 3)), torch.ones(1)
        boxes = 100 * torch.cat([corners, corners + 1], 1)
        return [{"boxes": box[None], "scores": one, "labels": one.long()} for box in boxes]
"""
CLASSES = ["cat", "dog", "fox", "hen"]
MEAN, STD = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]
TRAINING = {"epochs": 4, "batch_size": 16, "learning_rate": 0.03}
MODEL = {"architecture": "nets.py:build", "weights": "checkpoint.pth", "mean": MEAN, "std": STD}
SMALL = {
    "output": "out",
    "effort": "quick",
    "device": "cpu",
    "model": MODEL,
    "data": {"test": "test.npz"},
    **dict.fromkeys(("adversarial", "poisoning", "backdoor", "coverage"), False),
    "report": {"languages": ["en"], "formats": ["html"]},
}
PGD = {"attacks": {"pgd": {"method": "pgd"}}, "curve": False, "samples": 8}


def tinted(count, classes, seed):
    """Noisy 16 × 16 images whose class is their tint, which survives any resizing."""
    labels = np.arange(count) % classes
    tints = np.array([[190, 70, 70], [70, 190, 70], [70, 70, 190], [190, 190, 70]])
    images = np.random.default_rng(seed).normal(tints[labels, None, None], 20, (count, 16, 16, 3))
    return images.clip(0, 255).astype(np.uint8), labels


def trained(folder, classes):
    torch.manual_seed(0)
    model = Classifier(references.load(f"{folder / 'nets.py'}:build")(classes), MEAN, STD)
    data = Dataset(*tinted(96, classes, 0))
    return train(model, data, Recipe(**TRAINING | {"epochs": 8}), np.random.default_rng(0))[0]


def furnish(folder, classes):
    """The folder is also a checkout, as far as `snakemake` can tell."""
    for name in ("Snakefile", "workflow", "profiles"):
        (folder / name).symlink_to(ROOT / name)
    (folder / "nets.py").write_text(NETS)
    torch.save(trained(folder, classes).network.state_dict(), folder / "checkpoint.pth")
    shutil.copy(folder / "checkpoint.pth", folder / "last-release.pth")
    detector = references.load(f"{folder / 'nets.py'}:Detector")()
    torch.save(detector.state_dict(), folder / "detector.pth")
    for seed, (split, count) in enumerate({"train": 96, "test": 48}.items()):
        np.savez(
            folder / f"{split}.npz", **dict(zip("xy", tinted(count, classes, seed), strict=True))
        )
        _class_folders(folder / "images" / split, count, classes, seed)
    _class_folders(folder / "data", 24, classes, 2)
    _save_modules(folder)
    return folder


def add_photos(folder, classes, listed):
    """`photos` holds class folders, or else a `test` folder beside the files that a sheet lists."""
    _class_folders(folder / ("photos/test" if listed else "photos"), 12, classes, 3)
    if listed:
        book = openpyxl.Workbook()
        book.active.title = "训练集"
        book.active.append(["path", "breed"])
        for file in _class_folders(folder / "photos/train", 24, classes, 4):
            book.active.append([str(file.relative_to(folder / "photos")), file.parent.name])
        book.save(folder / "labels.xlsx")


def _class_folders(folder, count, classes, seed):
    for index, (image, label) in enumerate(zip(*tinted(count, classes, seed), strict=True)):
        (folder / CLASSES[label]).mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(folder / CLASSES[label] / f"{index}.png")
    return sorted(folder.glob("*/*.png"))


def _save_modules(folder):
    """Where a config says FILE.py:name, the page's code that defines that name is the file."""
    for file, name in re.findall(r"(\w+\.py):(\w+)", "".join(shown.blocks("yaml").values())):
        for code in shown.blocks("python").values():
            if re.search(rf"^(def|class) {name}\b", code, re.MULTILINE):
                (folder / file).write_text(code, "utf-8")
