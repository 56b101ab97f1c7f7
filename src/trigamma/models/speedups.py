"""Changes to a copy of a model that should leave its scores and gradients as they are.

Each is given example images and says whether it changed anything. `fast` checks the outcome.
"""

import itertools
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import torch
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_weights

from trigamma.models.classifier import Classifier
from trigamma.models.stems import Stem
from trigamma.models.winograd import Winograd

MOST_WINOGRAD_BYTES = 2**29
"""Kernels grow fourfold. The later layers of a larger model, which gain least, stay direct."""


def channels_last(model: Classifier, levels: Tensor) -> bool:
    """Keep weights and activations in the layout that convolution kernels prefer."""
    layers = [module for module in model.modules() if isinstance(module, nn.Conv2d)]
    # A transformer's only convolution cuts the image into patches.
    only_patches = len(layers) == 1 and layers[0].stride == layers[0].kernel_size != (1, 1)
    if only_patches or not any(p.ndim == 4 for p in model.parameters()):
        return False
    model.memory_format = torch.channels_last
    model.to(memory_format=torch.channels_last)
    for module in model.modules():
        if isinstance(module, nn.MaxPool2d):
            module.register_forward_hook(_keep_layout_of_gradient)
    # A view that merges the batch with the channels fails only from two images on.
    pair = levels[[0, 0]]
    try:
        model(pair)
    except RuntimeError:
        model.views_may_copy = True
        model(pair)
    return True


def _keep_layout_of_gradient(_pool: nn.Module, _inputs: object, output: object) -> None:
    """Flattening hands back the other layout, in which the pool's gradient is four times slower."""
    if isinstance(output, Tensor) and output.requires_grad and output.ndim == 4:
        output.register_hook(lambda slope: slope.contiguous(memory_format=torch.channels_last))


def pool_first(model: Classifier, _levels: Tensor) -> bool:
    """A ReLU and the max pool after it commute, and the pool leaves fewer values to rectify."""
    changed = False
    for chain in [module for module in model.modules() if type(module) is nn.Sequential]:
        for index, pair in enumerate(itertools.pairwise(list(chain))):
            if tuple(map(type, pair)) == (nn.ReLU, nn.MaxPool2d):
                chain[index], chain[index + 1], changed = pair[1], nn.ReLU(), True
    return changed


def quick_convolutions(model: Classifier, _levels: Tensor) -> bool:
    """On a CPU, replace torch's kernels where they are slow. The weights can then learn nothing."""
    changed, room = False, MOST_WINOGRAD_BYTES
    for layer in filter(_is_ordinary, model.modules()):
        assert isinstance(layer, nn.Conv2d)
        if Stem.suits(layer):
            vars(layer)["_conv_forward"], changed = Stem(layer), True
        elif Winograd.suits(layer) and (room := room - 4 * layer.weight.nbytes) >= 0:
            vars(layer)["_conv_forward"], changed = Winograd(layer), True
    return changed


def _is_ordinary(layer: nn.Module) -> bool:
    return (
        type(layer) is nn.Conv2d
        and "weight" in layer._parameters
        and (layer.groups, layer.dilation, layer.padding_mode) == (1, (1, 1), "zeros")
        and layer.weight.is_cpu
    )


@contextmanager
def plain_convolutions(model: nn.Module) -> Iterator[None]:
    """Undoes `quick_convolutions` for a while, for code that reads autograd's graph."""
    quick = {m: vars(m).pop("_conv_forward") for m in model.modules() if "_conv_forward" in vars(m)}
    try:
        yield
    finally:
        for layer, kernel in quick.items():
            vars(layer)["_conv_forward"] = kernel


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
