"""A faster copy of a model, to search with. It never decides a verdict."""

import copy
import itertools
from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from trigamma.data.dataset import Pixels
from trigamma.models.classifier import Classifier
from trigamma.models.hardware import gradient_batch, pixel_batch
from trigamma.models.speedups import (
    channels_last,
    fold_batch_norm,
    pool_first,
    quick_convolutions,
)
from trigamma.models.tensors import to_tensor

TOLERANCE = 1e-4
"""How far a faster copy's scores may stray, as a share of the largest score."""
GRADIENT_TOLERANCE = 0.02
"""How far its input gradient may, as a share of its length. Rounding flips a few ReLUs."""

Change = Callable[[Classifier, Tensor], bool]
SAME_LAYERS = (fold_batch_norm, channels_last)
"""These keep the order of the layers, and equal activations equal."""
EVERY = (*SAME_LAYERS, pool_first, quick_convolutions)


class Accelerated(NamedTuple):
    """A frozen copy, the batch that suits it, and the changes that it took."""

    model: Classifier
    batch_size: int
    changes: list[str]


class _Response(NamedTuple):
    scores: Tensor
    gradient: Tensor | None
    saved_bytes: int
    """What autograd keeps for the backward pass, other than weights."""


class _Changed(NamedTuple):
    model: Classifier
    response: _Response
    names: list[str]


def accelerate(
    model: Classifier, examples: Pixels, changes: Sequence[Change] = EVERY
) -> Accelerated:
    """A frozen copy, with those changes that leave an example's scores and gradient as they are."""
    fast, response, names = _changed(model, examples[:1], changes)
    if response.gradient is None or not response.saved_bytes:
        return Accelerated(fast, pixel_batch(examples.shape[1:], model.device), names)
    weights = sum(_storages(fast).values())
    # The backward pass makes a gradient for each activation.
    return Accelerated(fast, gradient_batch(2 * response.saved_bytes, weights, model.device), names)


def trainable(model: Classifier, examples: Pixels) -> Classifier:
    """A frozen copy, with only those changes under which its weights could learn again."""
    return _changed(model, examples[:2], [channels_last]).model


def activation_bytes(model: Classifier, examples: Pixels) -> int:
    """What autograd keeps of one image for the backward pass."""
    return _respond(model, to_tensor(examples[:1], model.device).float()).saved_bytes


def _changed(model: Classifier, examples: Pixels, changes: Sequence[Change]) -> _Changed:
    """The changes are checked together, and one by one only if that fails."""
    levels = _dithered(to_tensor(examples, model.device).float())
    changed = copy.deepcopy(model).eval().requires_grad_(False)
    expected = _respond(changed, levels)
    if found := _try(changes, changed, levels, expected):
        return found
    kept = _Changed(copy.deepcopy(model).eval().requires_grad_(False), expected, [])
    for change in changes:
        if found := _try([change], copy.deepcopy(kept.model), levels, expected):
            kept = found._replace(names=kept.names + found.names)
    return kept


def _try(
    changes: Sequence[Change], model: Classifier, levels: Tensor, expected: _Response
) -> _Changed | None:
    """The model with the changes that apply to it, unless they alter its response."""
    try:
        with torch.no_grad():
            names = [change.__name__ for change in changes if change(model, levels)]
        response = _respond(model, levels) if names else expected
    except (RuntimeError, AttributeError, TypeError, ValueError):
        # Such as a parent that reads a folded layer's fields.
        return None
    if expected.gradient is None or response.gradient is None:
        same_gradient = expected.gradient is response.gradient
    else:
        error = (response.gradient - expected.gradient).norm()
        same_gradient = bool(error <= GRADIENT_TOLERANCE * expected.gradient.norm())
    same = same_gradient and _same_scores(response.scores, expected.scores)
    return _Changed(model, response, names) if same else None


def _same_scores(scores: Tensor, expected: Tensor) -> bool:
    return bool((scores - expected).abs().max() <= TOLERANCE * expected.abs().max())


def _dithered(levels: Tensor) -> Tensor:
    """On a flat background max pooling ties, and rounding decides where the gradient goes."""
    noise = torch.rand(levels.shape, generator=torch.Generator().manual_seed(0))
    return torch.lerp(levels, 255 * noise.to(levels.device), 1 / 32)


def _storages(model: Classifier) -> dict[int, int]:
    tensors = itertools.chain(model.parameters(), model.buffers())
    return {t.untyped_storage().data_ptr(): t.nbytes for t in tensors}


def _respond(model: Classifier, levels: Tensor) -> _Response:
    kept: dict[int, int] = {}

    def note(tensor: Tensor) -> Tensor:
        kept[tensor.untyped_storage().data_ptr()] = tensor.nbytes
        return tensor.detach()

    inputs = levels.clone().requires_grad_()
    try:
        with torch.enable_grad(), torch.autograd.graph.saved_tensors_hooks(note, lambda t: t):
            scores = model(inputs)
            # Unequal weights, since the plain sum of some models' scores is constant.
            weights = torch.linspace(0, 1, scores.shape[1] + 1, device=scores.device)[1:]
            [gradient] = torch.autograd.grad((scores * weights).sum(), inputs)
    except RuntimeError:
        # The model gives no gradients. If it cannot run at all, it fails again here.
        with torch.no_grad():
            return _Response(model(levels), None, 0)
    own = _storages(model)
    saved = sum(size for address, size in kept.items() if address not in own)
    return _Response(scores.detach(), gradient, saved)
