"""From the `model` section to a classifier."""

from pathlib import Path

import torch
from safetensors.torch import load_file, save_model
from torch import nn

from trigamma.config.model import ModelSource
from trigamma.data.spec import InputSpec
from trigamma.errors import InputError
from trigamma.models.build import delivered, untrained
from trigamma.models.built import Built, as_pair
from trigamma.models.card import ModelCard
from trigamma.models.classifier import Classifier
from trigamma.models.dense import BoxReader, MaskReader
from trigamma.models.exported import Exported
from trigamma.models.outputs import Reader
from trigamma.models.weights import load_weights


def describe_model(source: ModelSource) -> ModelCard:
    """Load the model, which checks that its weights fit, and say what it takes."""
    built = delivered(source)
    model = _wrap(source, built)
    weights = [p for p in model.parameters() if not nn.parameter.is_lazy(p)]
    graph = built.network if isinstance(built.network, Exported) else None
    return ModelCard(
        input=_input(source, built),
        mean=model.mean.flatten().tolist(),
        std=model.std.flatten().tolist(),
        parameters=graph.weight_count if graph else sum(p.numel() for p in weights),
        trainable=graph is None and any(True for _ in model.parameters()),
        revision=source.commit,
        gradient_fault=graph.fault if graph and graph.route == "runtime" else None,
    )


def load_classifier(
    source: ModelSource, device: torch.device, trained: Path | None = None
) -> Classifier:
    """The frozen model in evaluation mode: as delivered, or with weights from `save_weights`."""
    built = delivered(source)
    if trained:
        load_weights(built.network, load_file(trained), trained)
    return _wrap(source, built).to(device).eval().requires_grad_(False)


def fresh_classifier(source: ModelSource, device: torch.device) -> Classifier:
    """The architecture with new weights, drawn from torch's global generator."""
    return _wrap(source, untrained(source)).to(device).train()


def save_weights(model: Classifier, path: Path) -> None:
    """Write safetensors under the architecture's own key names."""
    save_model(model.network, str(path))


def _wrap(source: ModelSource, built: Built) -> Classifier:
    mean, std = source.mean or built.mean, source.std or built.std
    if not source.normalize:
        mean, std = [0], [1]
    if mean is None or std is None:
        raise InputError(
            f"{source.form.name} has no preprocessor_config.json, so give the model.mean and "
            "model.std that it was trained with, or `normalize: false`"
        )
    bgr = source.channel_order == "bgr" if source.channel_order else built.bgr
    multilabel = source.task == "multilabel"
    read = {"detection": BoxReader, "segmentation": MaskReader}.get(source.task, Reader)
    reader = read(multilabel, source.thresholds, source.output_key, source.probabilities)
    if bgr:
        mean, std = mean[::-1], std[::-1]
    return Classifier(built.network, mean, std, multilabel, reader=reader, bgr=bgr)


def _input(source: ModelSource, built: Built) -> InputSpec:
    """The model's own preprocessing, overridden by whatever the config states."""
    own = built.input
    size, resize = source.crop or source.input_size or own.size, source.resize
    if resize is None and own.resize and own.size and size:
        # Another input size keeps the share of the picture that is cropped. Another crop does not.
        scale = 1 if source.crop else max(size) / max(own.size)
        if isinstance(own.resize, int):
            resize = round(own.resize * scale)
        elif own.resize != own.size or source.crop:
            resize = (round(own.resize[0] * scale), round(own.resize[1] * scale))
    if resize:
        size = size or as_pair(resize)
        if not _can_crop(resize, size):
            raise InputError(
                f"model.resize: {resize} is smaller than the {size[0]} × {size[1]} cropped from "
                "it. Raise `resize`, or lower `crop`"
            )
    return InputSpec.model_validate(
        {
            "channels": _channels(source, built),
            "size": size,
            "resize": resize,
            "interpolation": source.interpolation or own.interpolation,
            "classes": own.classes,
            "multilabel": source.task == "multilabel",
            "labelled": source.classifies,
        }
    )


def _can_crop(resize: int | tuple[int, int], size: tuple[int, int]) -> bool:
    if isinstance(resize, int):
        return min(size) <= resize
    return size[0] <= resize[0] and size[1] <= resize[1]


def _channels(source: ModelSource, built: Built) -> int | None:
    stated = source.channels or built.input.channels
    if max(len(source.mean or ()), len(source.std or ())) == 3:
        if stated == 1:
            raise InputError(
                "the model takes one channel, so give one model.mean and one model.std"
            )
        return 3
    first = next((m for m in built.network.modules() if isinstance(m, nn.Conv2d)), None)
    return stated or (first.in_channels if first and first.in_channels in (1, 3) else None)
