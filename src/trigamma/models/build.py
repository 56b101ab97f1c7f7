"""From an architecture of any form to a network."""

import copy
import sys
from pathlib import Path
from types import ModuleType

import torch
from torch import nn
from torch.nn.parameter import is_lazy

from trigamma import references
from trigamma.config.model import ModelSource
from trigamma.data.spec import InputSpec
from trigamma.errors import InputError
from trigamma.models.built import Built
from trigamma.models.checkpoint import CONVERT, read_checkpoint
from trigamma.models.libraries.timm_models import from_timm
from trigamma.models.libraries.torchvision_models import from_torchvision
from trigamma.models.libraries.transformers_models import from_transformers
from trigamma.models.weights import load_weights

LIBRARIES = {"timm": from_timm, "torchvision": from_torchvision, "hf": from_transformers}


def delivered(source: ModelSource) -> Built:
    """The network under test. With `train: true` its weights are yet to be learnt."""
    if source.form.exported:
        return _exported(source)
    built = _construct(source, source.published)
    if source.weights is None:
        return built
    saved = read_checkpoint(source.weights, _home(source))
    if isinstance(saved, nn.Module):
        return built._replace(network=_whole(saved, built.network, source.weights))
    load_weights(built.network, saved, source.weights)
    return built


def untrained(source: ModelSource) -> Built:
    """The same network with new weights, drawn from torch's global generator."""
    if source.form.exported:
        raise InputError(f"{source.architecture} is an exported graph, which cannot be trained")
    if source.published:
        # The preprocessing comes with the published weights.
        with torch.random.fork_rng(devices=[]):
            published = delivered(source)
        return published._replace(network=_construct(source, published=False).network)
    built = _construct(source, published=False)
    if source.form.kind == "code":
        with torch.random.fork_rng(devices=[]):
            again = _construct(source, published=False)
        if _share_weights(built.network, again.network):
            _reset(built.network)
    saved = read_checkpoint(source.weights, _home(source)) if source.weights else None
    if isinstance(saved, nn.Module):
        whole = _whole(saved, built.network, source.weights)
        _reset(whole)
        shapes = {key: value.shape for key, value in whole.state_dict().items()}
        new = {k: v for k, v in built.network.state_dict().items() if v.shape == shapes.get(k)}
        whole.load_state_dict(new, strict=False)
        return built._replace(network=whole)
    return built


def _exported(source: ModelSource) -> Built:
    if source.form.kind == "onnx":
        from trigamma.models.onnx_model import load_onnx as load
    else:
        from trigamma.models.program import load_program as load
    network = load(Path(source.architecture), source.output_key)
    channels, height, width = network.signature.image
    if channels not in (None, 1, 3):
        raise InputError(f"{source.architecture} takes {channels} channels, but images have 1 or 3")
    if not network.signature.dtype.is_floating_point and not source.std:
        raise InputError(f"{source.architecture} takes bytes: give `mean: 0` and `std: 1/255`")
    size = (height, width) if height and width else None
    if size and (source.crop or source.input_size or size) != size:
        raise InputError(
            f"{source.architecture} takes only {height} × {width} images: "
            "remove model.input_size and model.crop, or make them that size"
        )
    return Built(network, InputSpec.model_validate({"channels": channels, "size": size}))


def _construct(source: ModelSource, published: bool) -> Built:
    try:
        kind = source.form.kind
        built = _call(source) if kind == "code" else LIBRARIES[kind](source, published)
    except InputError:
        raise
    except Exception as error:
        given = f" with model.arguments {source.arguments}" if source.arguments else ""
        raise InputError(
            f"building {source.architecture}{given} failed: {type(error).__name__}: {error}"
        ) from error
    return built._replace(network=_bare(built.network))


def _call(source: ModelSource) -> Built:
    named = references.load(source.architecture)
    is_instance = isinstance(named, nn.Module) and not source.arguments
    network = copy.deepcopy(named) if is_instance else named(**source.arguments)
    if not isinstance(network, nn.Module):
        raise InputError(
            f"{source.architecture} returns {type(network).__name__}, not a torch.nn.Module"
        )
    return Built(network)


def _home(source: ModelSource) -> ModuleType | None:
    if source.form.kind != "code":
        return None
    return sys.modules.get(references.load(source.architecture).__module__)


def _bare(network: nn.Module) -> nn.Module:
    """In float32, and without DataParallel or torch.compile round it."""
    if isinstance(network, nn.DataParallel):
        return _bare(network.module)
    if (compiled := network._modules.get("_orig_mod")) is not None:
        return _bare(compiled)
    return network.float()


def _whole(saved: nn.Module, named: nn.Module, path: Path | None) -> nn.Module:
    """A pickled module is used as it is, since its layers' settings are part of the model."""
    saved = _bare(saved)
    if type(saved).__qualname__ != type(named).__qualname__:
        raise InputError(
            f"{path} holds a {type(saved).__name__}, but model.architecture builds a "
            f"{type(named).__name__}. Name the right architecture. {CONVERT}"
        )
    return saved


def _share_weights(first: nn.Module, second: nn.Module) -> bool:
    """Whether a builder loads weights of its own, rather than drawing them."""
    pairs = zip(first.parameters(), second.parameters(), strict=False)
    return any(not is_lazy(a) and torch.equal(a, b) and _is_drawn(a) for a, b in pairs)


def _is_drawn(weight: torch.Tensor) -> bool:
    """Constant and identity initialisations hold few different values."""
    return not is_lazy(weight) and weight.ndim > 1 and weight.unique().numel() > 3


@torch.no_grad()
def _reset(network: nn.Module) -> None:
    # A weight that no layer knows how to draw, such as a class token, must be forgotten too.
    for weight in network.parameters():
        if weight.requires_grad and _is_drawn(weight):
            weight.normal_(weight.mean().item(), weight.std().item())
    for layer in network.modules():
        reset = getattr(layer, "reset_parameters", getattr(layer, "_reset_parameters", None))
        if reset:
            reset()
