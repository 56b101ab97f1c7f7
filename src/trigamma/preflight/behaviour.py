"""How a model behaves on a few images."""

import time

import numpy as np
import torch
from numpy.typing import NDArray

from trigamma.data.dataset import Dataset
from trigamma.errors import InputError
from trigamma.models import task
from trigamma.models.classifier import Classifier
from trigamma.models.hardware import pixel_batch
from trigamma.models.tensors import to_tensor

NOISE = 1e-3
"""Scores may differ by this share of the largest through floating-point error alone."""


def count_outputs(model: Classifier, examples: Dataset) -> int:
    """The number of classes, once the model is seen to give each image one fixed answer."""
    scores = steady_scores(model, examples)
    _check_repeats(model, examples, scores)
    return scores.shape[1]


def steady_scores(model: Classifier, examples: Dataset) -> NDArray[np.float32]:
    """The images' scores, if the first has the same ones when it is shown again, alone."""
    height, width, channels = examples.shape
    try:
        scores, alone = model.score(examples.pixels), model.score(examples.pixels[:1])
    except torch.OutOfMemoryError:
        raise
    except (RuntimeError, AssertionError) as error:
        raise InputError(
            f"the model does not take {channels}×{height}×{width} images: {error}\n"
            "Check `model.input_size`, `model.arguments`, and that `mean` has a value a channel."
        ) from error
    if _differ(scores[:1], alone):
        _check_repeats(model, examples[:1], alone)
        raise InputError(
            "the model's output for an image depends on the others in its batch, so no verdict on "
            "it could be replayed. Batch norm needs running statistics in evaluation mode"
        )
    return scores


def _check_repeats(model: Classifier, examples: Dataset, scores: NDArray[np.float32]) -> None:
    if _differ(scores, model.score(examples.pixels)):
        raise InputError(
            "the model gives different outputs for the same image, so no verdict on it could be "
            "replayed. Turn off its randomness in evaluation mode: `F.dropout(x)` needs "
            "`training=self.training`"
        )


def _differ(first: NDArray[np.float32], second: NDArray[np.float32]) -> bool:
    return bool(np.abs(first - second).max() > NOISE * np.abs(first).max())


def gradient_health(model: Classifier, examples: Dataset) -> dict[str, int] | None:
    """How many of the images have a zero or a non-finite gradient. None if there are none."""
    if not model.gives_gradients(examples.pixels):
        return None
    slopes = torch.cat([_gradient(model, examples[i : i + 4]) for i in range(0, len(examples), 4)])
    return {
        "images": len(examples),
        "zero": int(slopes.eq(0).all(1).sum()),
        "not_finite": int((~slopes.isfinite()).any(1).sum()),
    }


def seconds_per_pass(model: Classifier, data: Dataset) -> float:
    """The cost of putting one image forward through a model that is warm."""
    examples = data[: pixel_batch(data.shape, model.device)]
    model.score(examples.pixels)
    began = time.perf_counter()
    model.score(examples.pixels)
    return (time.perf_counter() - began) / len(examples)


def _gradient(model: Classifier, examples: Dataset) -> torch.Tensor:
    levels = to_tensor(examples.pixels, model.device).float().requires_grad_()
    loss = task.log_odds(model(levels), torch.tensor(examples.labels, device=model.device))
    return torch.autograd.grad(loss.sum(), levels)[0].flatten(1)
