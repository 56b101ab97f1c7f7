"""A faster copy of a model, to search with. It never decides a verdict."""

import copy
import itertools
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_weights

from trigamma.data.dataset import Pixels
from trigamma.models.classifier import Classifier
from trigamma.models.hardware import gradient_batch, pixel_batch
from trigamma.models.tensors import to_tensor

TOLERANCE = 1e-4
"""How far a faster copy's scores may stray, as a share of the largest score."""


class Accelerated(NamedTuple):
    """A frozen copy, the batch that suits it, and the changes that it took."""

    model: Classifier
    batch_size: int
    changes: list[str]


def accelerate(model: Classifier, examples: Pixels) -> Accelerated:
    """Apply each speed-up that leaves the scores of a few example images as they were."""
    levels = to_tensor(examples[:2], model.device).float()
    fast = copy.deepcopy(model).eval().requires_grad_(False)
    changes = ["frozen"]
    with torch.no_grad():
        expected = fast(levels)
    for change in (fold_batch_norm, channels_last):
        if (changed := attempt(change, fast, levels, expected)) is not None:
            fast = changed
            changes.append(change.__name__)
    return Accelerated(fast, _batch_size(fast, levels), changes)


@torch.no_grad()
def attempt(
    change: Callable[[Classifier, Tensor], bool],
    model: Classifier,
    levels: Tensor,
    expected: Tensor,
) -> Classifier | None:
    """A changed copy of the model, if the change applies and gives the expected scores."""
    changed = copy.deepcopy(model)
    try:
        if not change(changed, levels):
            return None
        error = (changed(levels) - expected).abs().max()
    except (RuntimeError, AttributeError):
        # Such as `.view` on channels-last memory, or a parent that reads a folded layer's fields.
        return None
    return changed if error <= TOLERANCE * expected.abs().max() else None


def channels_last(model: Classifier, levels: Tensor) -> bool:  # noqa: ARG001
    """Keep weights and activations in the layout that convolution kernels prefer."""
    if not any(p.ndim == 4 for p in model.parameters()):
        return False
    model.memory_format = torch.channels_last
    model.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    return True


def fold_batch_norm(model: Classifier, levels: Tensor) -> bool:
    """Merge each batch norm into the convolution that feeds it."""
    pairs = _convolutions_feeding_norms(model, levels)
    for convolution, norm in pairs:
        assert norm.running_mean is not None
        assert norm.running_var is not None
        convolution.weight, convolution.bias = fuse_conv_bn_weights(
            convolution.weight,
            convolution.bias,
            norm.running_mean,
            norm.running_var,
            norm.eps,
            norm.weight,
            norm.bias,
        )
    folded = {norm for _, norm in pairs}
    for parent in list(model.modules()):
        for name, child in parent.named_children():
            if child in folded:
                # timm keeps the activation inside its batch norm.
                setattr(parent, name, nn.Sequential(*child.children()))
    return bool(pairs)


def _convolutions_feeding_norms(
    model: Classifier, levels: Tensor
) -> list[tuple[nn.Conv2d, nn.BatchNorm2d]]:
    """Found by watching a forward pass, which works on models that cannot be traced."""
    calls: Counter[nn.Module] = Counter()
    pairs = []
    latest: tuple[nn.Conv2d, Tensor, int] | None = None

    def after_convolution(module: nn.Conv2d, _inputs: object, output: Tensor) -> None:
        nonlocal latest
        calls[module] += 1
        latest = module, output, output._version

    def before_norm(module: nn.BatchNorm2d, inputs: tuple[Tensor, ...]) -> None:
        calls[module] += 1
        # An in-place activation in between leaves the same tensor at a later version.
        if latest and inputs and inputs[0] is latest[1] and inputs[0]._version == latest[2]:
            pairs.append((latest[0], module))

    with ExitStack() as hooks:
        for module in model.modules():
            if isinstance(module, nn.Conv2d) and "weight" in module._parameters:
                hooks.enter_context(module.register_forward_hook(after_convolution))
            elif isinstance(module, nn.BatchNorm2d) and module.running_mean is not None:
                hooks.enter_context(module.register_forward_pre_hook(before_norm))
        model(levels)
    return [pair for pair in pairs if calls[pair[0]] == calls[pair[1]] == 1]


def _batch_size(model: Classifier, levels: Tensor) -> int:
    weights = {
        t.untyped_storage().data_ptr(): t.nbytes
        for t in itertools.chain(model.parameters(), model.buffers())
    }
    kept: dict[int, Tensor] = {}

    def note(tensor: Tensor) -> Tensor:
        kept[tensor.untyped_storage().data_ptr()] = tensor
        return tensor

    with torch.enable_grad(), torch.autograd.graph.saved_tensors_hooks(note, lambda t: t):
        model(levels.clone().requires_grad_())
    saved = sum(t.nbytes for address, t in kept.items() if address not in weights)
    kept.clear()
    if not saved:
        return pixel_batch(levels.shape[2:], model.device)
    # The backward pass makes a gradient for each activation.
    return gradient_batch(2 * saved // len(levels), sum(weights.values()), model.device)
