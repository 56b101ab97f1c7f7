"""From the `model` section to a classifier."""

from pathlib import Path

import torch
from safetensors.torch import load_model, save_model
from torch import nn

from trigamma import references
from trigamma.config.model import ModelSource
from trigamma.data.spec import InputSpec
from trigamma.models.card import ModelCard
from trigamma.models.checkpoint import read_checkpoint
from trigamma.models.classifier import Classifier
from trigamma.models.weights import load_weights


def describe_model(source: ModelSource) -> ModelCard:
    """Load the model, which checks that its weights fit, and say what it takes."""
    model = load_classifier(source, torch.device("cpu"))
    return ModelCard(
        input=InputSpec(size=source.input_size, multilabel=model.multilabel),
        mean=model.mean.flatten().tolist(),
        std=model.std.flatten().tolist(),
        parameters=sum(p.numel() for p in model.parameters()),
    )


def load_classifier(
    source: ModelSource, device: torch.device, trained: Path | None = None
) -> Classifier:
    """The frozen model in evaluation mode: as delivered, or with weights from `save_weights`."""
    model = fresh_classifier(source, torch.device("cpu"))
    if trained:
        load_model(model.network, trained)
    elif source.weights:
        state = read_checkpoint(source.weights)
        state = state.state_dict() if isinstance(state, nn.Module) else state
        load_weights(model.network, state, source.weights)
    return model.to(device).eval().requires_grad_(False)


def fresh_classifier(source: ModelSource, device: torch.device) -> Classifier:
    """The architecture with new weights, drawn from torch's global generator."""
    network: nn.Module = references.load(source.architecture)(**source.arguments)
    mean, std = source.mean or [0.0], source.std or [1.0]
    return Classifier(network, mean, std, source.task == "multilabel").to(device)


def save_weights(model: Classifier, path: Path) -> None:
    """Write safetensors under the architecture's own key names."""
    save_model(model.network, str(path))
