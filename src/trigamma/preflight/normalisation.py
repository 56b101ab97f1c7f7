"""Which of the common normalisations a model does best with."""

from contextlib import suppress
from typing import Any, NamedTuple

import torch

from trigamma.config.data import DataSettings
from trigamma.config.model import ModelSource
from trigamma.data.dataset import Dataset, same_labels
from trigamma.data.read import sample_dataset
from trigamma.errors import InputError
from trigamma.models import hardware, task
from trigamma.models.load import describe_model, load_classifier
from trigamma.preflight.behaviour import count_outputs

VALUES = 2**23
"""Pixel values tried: 55 photographs, or the most of small images."""
FEWEST_IMAGES, MOST_IMAGES = 32, 1000
ANY: dict[str, dict[str, Any]] = {
    "none: pixels in [0, 1]": {"normalize": False},
    "pixels in [-1, 1]": {"mean": 0.5, "std": 0.5},
    "pixels in [0, 255]": {"mean": 0, "std": "1/255"},
}
GREY: dict[str, dict[str, Any]] = {"MNIST's mean and std": {"mean": 0.1307, "std": 0.3081}}
COLOUR: dict[str, dict[str, Any]] = {
    "ImageNet's mean and std": {"mean": [0.485, 0.456, 0.406], "std": [0.229, 0.224, 0.225]},
    "CIFAR-10's mean and std": {"mean": [0.4914, 0.4822, 0.4465], "std": [0.247, 0.2435, 0.2616]},
    "CIFAR-10's mean, narrow std": {
        "mean": [0.4914, 0.4822, 0.4465],
        "std": [0.2023, 0.1994, 0.201],
    },
    "Caffe's: BGR in [0, 255], less ImageNet's mean": {
        "mean": ["103.939/255", "116.779/255", "123.68/255"],
        "std": "1/255",
        "channel_order": "bgr",
    },
}


class Trial(NamedTuple):
    """How the model did with some settings of the `model` section."""

    name: str
    settings: dict[str, Any]
    accuracy: float
    loss: float
    images: int


def try_normalisations(source: ModelSource, data: DataSettings) -> list[Trial]:
    """The best first. A published model that states its own is tried with that alone."""
    spec = describe_model(source).input.with_classes(data.classes)
    affordable = VALUES // sample_dataset(data.test, spec, 1).pixels.size
    images = sample_dataset(data.test, spec, min(MOST_IMAGES, max(FEWEST_IMAGES, affordable)))
    if source.published:
        # It may come without its preprocessing. Any other fault shows again below.
        with suppress(InputError):
            return [_try(source, "the model's own", {}, images)]
    pixels = torch.tensor(images.pixels).flatten(0, 2) / 255
    measured = {"mean": pixels.mean(0), "std": pixels.std(0).clamp(min=0.01)}
    own = {key: [round(v, 4) for v in values.tolist()] for key, values in measured.items()}
    candidates = ANY | (COLOUR if images.shape[2] == 3 else GREY)
    candidates["these images' mean and std"] = own
    trials = sorted((_try(source, *pair, images) for pair in candidates.items()), key=_rank)
    if images.shape[2] == 3 and "channel_order" not in trials[0].settings:
        swapped = trials[0].settings | {"channel_order": "bgr"}
        trials.append(_try(source, f"{trials[0].name}, BGR", swapped, images))
    return sorted(trials, key=_rank)


def _try(source: ModelSource, name: str, settings: dict[str, Any], images: Dataset) -> Trial:
    source = ModelSource.model_validate(source.model_dump() | {"normalize": True} | settings)
    model = load_classifier(source, hardware.choose_device("auto"))
    outputs = count_outputs(model, images[:2])
    if not model.multilabel and images.labels.max() >= outputs:
        raise InputError(f"the data has label {images.labels.max()}, but only {outputs} outputs")
    scores = model.score(images.pixels)
    odds = task.log_odds(torch.tensor(scores), torch.tensor(images.labels))
    loss = float(torch.nn.functional.softplus(odds).mean())
    accuracy = float(same_labels(model.decide(scores), images.labels).mean())
    return Trial(name, settings, accuracy, loss, len(images))


def _rank(trial: Trial) -> tuple[float, float]:
    return -trial.accuracy, trial.loss
