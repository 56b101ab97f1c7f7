"""One attack from Python, on a module and arrays. docs/python.md describes it."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from pydantic import TypeAdapter, ValidationError

from trigamma.adversarial.attack import AnyAttack, Attack, LearnedAttack
from trigamma.adversarial.budget import Budget
from trigamma.adversarial.craft import craft
from trigamma.config.fields import Effort
from trigamma.config.reading import explain
from trigamma.data.dataset import Dataset, Labels, Pixels, same_labels
from trigamma.data.forms.arrays import as_pixels
from trigamma.errors import InputError
from trigamma.models.classifier import Classifier
from trigamma.preflight.behaviour import steady_scores

_ATTACKS = TypeAdapter[Attack](AnyAttack)


@dataclass(frozen=True)
class Result:
    """A row for each image given. One that was misclassified to begin with is left as it is."""

    images: Pixels
    """N × H × W × C, 8-bit, each within the budget of its original."""
    predictions: Labels
    correct: NDArray[np.bool_]
    """Whether the original is classified correctly."""
    robust: NDArray[np.bool_]
    """Whether the attack image is too."""
    budget: Budget
    forward_passes: int
    backward_passes: int

    @property
    def resistance(self) -> float:
        """The standard's TN / N: of the correctly classified images, the share that resist."""
        return float(self.robust.sum() / self.correct.sum())


def attack(
    model: torch.nn.Module,
    images: ArrayLike | torch.Tensor,
    labels: ArrayLike | torch.Tensor,
    method: str = "ensemble",
    *,
    mean: float | Sequence[float] = 0.0,
    std: float | Sequence[float] = 1.0,
    effort: Effort = "standard",
    seed: int = 0,
    **settings: Any,
) -> Result:
    """Attack every correctly classified image, on the device where the model is.

    `images` are 8-bit, or in [0, 1], with their channels first or last. `labels` are class
    indices, or N × K booleans for a multi-label model. `settings` are the method's, as in a config.
    """
    chosen = _choose({"method": method, **settings}, effort)
    data = Dataset(as_pixels(_array(images)), _labels(_array(labels)))
    if len(data.pixels) != len(data):
        raise InputError(f"there are {len(data.pixels)} images but {len(data)} labels")
    device = next(model.parameters(), torch.empty(0)).device
    means, stds = (np.atleast_1d(values).tolist() for values in (mean, std))
    judge = Classifier(_copied(model).float(), means, stds, data.labels.ndim == 2)
    judge = judge.to(device).eval().requires_grad_(False)
    scores = steady_scores(judge, data)
    if not chosen.can_run(judge, data.pixels):
        raise InputError(f"{method} needs gradients, which the model does not give; try square")
    if obstacle := chosen.obstacle(judge, data.shape):
        raise InputError(obstacle.en)

    pixels, predictions = data.pixels.copy(), judge.decide(scores)
    correct = same_labels(predictions, data.labels)
    if not correct.any():
        raise InputError("no image is classified correctly; check `mean`, `std` and the labels")
    ids = np.flatnonzero(correct)
    pairs = craft(judge, data[ids], chosen, seed=seed, name=method, sample_ids=ids.tolist())
    chosen.check_changed(method, data.shape, not np.array_equal(pairs.images, pixels[ids]))
    pixels[ids], predictions[ids] = pairs.images, pairs.predictions
    robust = same_labels(predictions, data.labels)
    costs = pairs.forward_passes, pairs.backward_passes
    return Result(pixels, predictions, correct, robust, pairs.budget, *costs)


def _copied(model: torch.nn.Module) -> torch.nn.Module:
    """Pruning and weight norm keep computed weights, which `deepcopy` refuses unless detached."""
    kept = (value for module in model.modules() for value in vars(module).values())
    computed = {id(t): t.detach() for t in kept if isinstance(t, torch.Tensor) and not t.is_leaf}
    return copy.deepcopy(model, computed)


def _choose(given: dict[str, Any], effort: Effort) -> Attack:
    if workflow_only := given.keys() & {"samples", "usual_samples", "weight"}:
        raise InputError(f"`{workflow_only.pop()}` applies to the workflow only; remove it")
    context = {"effort": effort, "base": Path.cwd()}
    try:
        chosen = _ATTACKS.validate_python(given, context=context)
    except ValidationError as error:
        raise explain(error, given["method"]) from None
    if isinstance(chosen, LearnedAttack):
        raise InputError(f"{chosen.method} first learns from other images: run it in the workflow")
    return chosen


def _array(values: ArrayLike | torch.Tensor) -> NDArray[Any]:
    return values.numpy(force=True) if isinstance(values, torch.Tensor) else np.asarray(values)


def _labels(values: NDArray[Any]) -> Labels:
    if values.ndim == 1 and values.dtype.kind in "iu":
        return values.astype(np.int64)
    if values.ndim == 2 and values.dtype == bool:
        return values
    raise InputError(
        f"the labels are {values.dtype} of shape {values.shape}; give class indices, or N × K "
        "booleans for a multi-label model"
    )
