"""How a model behaves on a few images."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from numpy.typing import NDArray

from trigamma.data.dataset import Dataset, describe_shape
from trigamma.errors import InputError
from trigamma.models import task
from trigamma.models.classifier import Classifier
from trigamma.models.tensors import to_tensor

NOISE = 1e-3
"""Scores may differ by this share of the largest through floating-point error alone."""


def check_dense_is_steady(model: Classifier, examples: Dataset) -> None:
    """A detector or a segmenter is judged by its own answers, so they must not vary."""
    with _taking(examples):
        first, second = model.score(examples.pixels), model.score(examples.pixels)
    if not np.allclose(first, second, atol=NOISE):
        raise InputError(
            "the model gives different outputs for the same image, so it cannot be its own oracle. "
            "Turn off its randomness in evaluation mode"
        )


def count_outputs(model: Classifier, examples: Dataset) -> int:
    """The number of classes, once the model is seen to give each image one fixed answer."""
    scores = steady_scores(model, examples)
    _check_repeats(model, examples, scores)
    return scores.shape[1]


def steady_scores(model: Classifier, examples: Dataset) -> NDArray[np.float32]:
    """The images' scores, if the first has the same ones when it is shown again, alone."""
    with _taking(examples):
        scores, alone = model.score(examples.pixels), model.score(examples.pixels[:1])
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


def describe_gradients(health: dict[str, int] | None, fault: str | None) -> str:
    """`gradient_health` in words. `fault` is why an ONNX model has no gradients."""
    if not health:
        cause = f", as {fault}" if fault else ""
        return f"none{cause}: only the attacks that need none will run, and γ1 will be partial"
    if health["zero"] or health["not_finite"]:
        return "of {images} images, {zero} zero and {not_finite} not finite".format(**health)
    return "finite"


@contextmanager
def _taking(examples: Dataset) -> Iterator[None]:
    try:
        yield
    except torch.OutOfMemoryError:
        raise
    except (RuntimeError, AssertionError) as error:
        raise InputError(
            f"the model does not take {describe_shape(examples.shape)} images: {error}\n"
            "Check `model.input_size`, `model.arguments`, and that `mean` has a value a channel."
        ) from error


def _gradient(model: Classifier, examples: Dataset) -> torch.Tensor:
    levels = to_tensor(examples.pixels, model.device).float().requires_grad_()
    loss = task.log_odds(model(levels), torch.tensor(examples.labels, device=model.device))
    return torch.autograd.grad(loss.sum(), levels)[0].flatten(1)
