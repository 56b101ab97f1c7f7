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
GRADIENT_TOLERANCE = 0.02
"""How far its input gradient may, as a share of its length. Rounding flips a few ReLUs."""

Change = Callable[[Classifier, Tensor], bool]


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


def accelerate(model: Classifier, examples: Pixels) -> Accelerated:
    """Apply each speed-up that leaves the scores and input gradients of two examples unchanged."""
    levels = _dithered(to_tensor(examples[:2], model.device).float())
    fast = copy.deepcopy(model).eval().requires_grad_(False)
    changes = ["frozen"]
    response = expected = _respond(fast, levels)
    for change in (fold_batch_norm, channels_last):
        if found := _try(change, _sharing_weights(fast), levels, expected):
            fast, response = found
            changes.append(change.__name__)
    if response.gradient is None or not response.saved_bytes:
        return Accelerated(fast, pixel_batch(levels.shape[2:], model.device), changes)
    # The backward pass makes a gradient for each activation.
    per_image = max(1, 2 * response.saved_bytes // len(levels))
    size = gradient_batch(per_image, sum(_storages(fast).values()), model.device)
    return Accelerated(fast, size, changes)


def activation_bytes(model: Classifier, examples: Pixels) -> int:
    """What autograd keeps of one image for the backward pass."""
    return _respond(model, to_tensor(examples[:2], model.device).float()).saved_bytes // 2


def attempt(
    change: Change, model: Classifier, levels: Tensor, expected: Tensor
) -> Classifier | None:
    """A changed copy of the model, if the change applies and keeps its scores and gradients."""
    dithered = _dithered(levels.float())
    found = _try(change, copy.deepcopy(model), dithered, _respond(model, dithered))
    with torch.no_grad():
        return found[0] if found and _same_scores(found[0](levels), expected) else None


def _try(
    change: Change, changed: Classifier, levels: Tensor, expected: _Response
) -> tuple[Classifier, _Response] | None:
    try:
        with torch.no_grad():
            if not change(changed, levels):
                return None
        response = _respond(changed, levels)
    except (RuntimeError, AttributeError, TypeError):
        # Such as a parent that reads a folded layer's fields.
        return None
    if expected.gradient is None or response.gradient is None:
        same_gradient = expected.gradient is response.gradient
    else:
        error = (response.gradient - expected.gradient).norm()
        same_gradient = bool(error <= GRADIENT_TOLERANCE * expected.gradient.norm())
    same = same_gradient and _same_scores(response.scores, expected.scores)
    return (changed, response) if same else None


def _same_scores(scores: Tensor, expected: Tensor) -> bool:
    return bool((scores - expected).abs().max() <= TOLERANCE * expected.abs().max())


def _dithered(levels: Tensor) -> Tensor:
    """On a flat background max pooling ties, and rounding decides where the gradient goes."""
    noise = torch.rand(levels.shape, generator=torch.Generator().manual_seed(0))
    return torch.lerp(levels, 255 * noise.to(levels.device), 1 / 32)


def _sharing_weights(model: Classifier) -> Classifier:
    """A copy whose weights can be replaced, but not written to, without changing the model's."""
    return copy.deepcopy(
        model, {id(p): nn.Parameter(p.detach(), False) for p in model.parameters()}
    )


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


def channels_last(model: Classifier, levels: Tensor) -> bool:
    """Keep weights and activations in the layout that convolution kernels prefer."""
    layers = [module for module in model.modules() if isinstance(module, nn.Conv2d)]
    # A transformer's only convolution cuts the image into patches.
    only_patches = len(layers) == 1 and layers[0].stride == layers[0].kernel_size != (1, 1)
    if only_patches or not any(p.ndim == 4 for p in model.parameters()):
        return False
    model.memory_format = torch.channels_last
    model.to(memory_format=torch.channels_last)
    try:
        model(levels)
    except RuntimeError:
        model.views_may_copy = True
    return True


def fold_batch_norm(model: Classifier, levels: Tensor) -> bool:
    """Merge each batch norm into the convolution that feeds it."""
    if not any(isinstance(module, nn.BatchNorm2d) for module in model.modules()):
        return False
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
