"""Hugging Face models."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from torch import nn

from trigamma.config.extras import require
from trigamma.config.model import ModelSource
from trigamma.data.spec import InputSpec
from trigamma.errors import InputError
from trigamma.models.built import Built, as_pair
from trigamma.models.class_names import aliases
from trigamma.models.libraries.folder import model_folder
from trigamma.models.libraries.timm_models import from_timm
from trigamma.models.weights import refuse_misfit

AUTO_MODELS = {
    "detection": "AutoModelForObjectDetection",
    "segmentation": "AutoModelForSemanticSegmentation",
}


def from_transformers(source: ModelSource, published: bool) -> Built:
    """`hf:REPO` or `hf:FOLDER`. Code in the repository is never run."""
    folder = model_folder(source, published)
    stated = json.loads((folder / "config.json").read_bytes())
    if "pretrained_cfg" in stated:
        return from_timm(source, published)
    transformers = require("transformers", extra="hf")
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    if stated.get("model_type") not in transformers.CONFIG_MAPPING:
        raise InputError(
            f"model.architecture: transformers has no model of type '{stated.get('model_type')}', "
            "and code that comes with a model is never run. Name that code as FILE.py:callable"
        )
    config, unused = transformers.AutoConfig.from_pretrained(
        folder, trust_remote_code=False, return_unused_kwargs=True, **source.arguments
    )
    if unknown := sorted(unused.keys() & source.arguments.keys()):
        raise InputError(f"model.arguments: {source.form.name} has no {', '.join(unknown)}")
    # A config may name an attention kernel to fetch from the hub, which is code.
    config._attn_implementation = None
    auto = getattr(transformers, AUTO_MODELS.get(source.task, "AutoModelForImageClassification"))
    if type(config) not in auto._model_mapping:
        raise InputError(
            f"model.task: transformers has no {source.task} model of type '{config.model_type}'; "
            "set `task` to multiclass, detection or segmentation"
        )
    channels = getattr(config, "num_channels", None)
    if not published:
        network = auto.from_config(config, trust_remote_code=False)
        # Convolutional configs state a size too, but do not depend on it.
        fixed = any("position_embeddings" in name for name, _ in network.named_parameters())
        size = as_pair(config.image_size) if fixed else None
        return Built(network, InputSpec(channels=channels, size=size))
    if config.problem_type == "multi_label_classification" and source.task != "multilabel":
        raise InputError(f"{source.form.name} is a multi-label model: set `model.task: multilabel`")
    network = _with_weights(auto, folder, config, source.form.name)
    classes = aliases([config.id2label[index] for index in range(config.num_labels)])
    built = Built(network, InputSpec(channels=channels, classes=classes))
    if not (folder / "preprocessor_config.json").exists():
        return built
    processor = transformers.AutoImageProcessor.from_pretrained(folder, trust_remote_code=False)
    built = _as_processed(built, processor)
    if source.classifies:
        return built
    # A crop would cut objects off, so the whole picture is brought to the size.
    return built._replace(input=built.input.model_copy(update={"resize": None}))


def _with_weights(auto: Any, folder: Path, config: Any, name: str) -> nn.Module:
    """transformers only warns of weights that do not fit, and draws new ones in their place."""
    network, loading = auto.from_pretrained(
        folder,
        config=config,
        trust_remote_code=False,
        output_loading_info=True,
        ignore_mismatched_sizes=True,
    )
    refuse_misfit(
        name,
        missing=sorted(loading["missing_keys"]),
        # A frozen batch norm, such as DETR's, has no use for its counter.
        unused=sorted(k for k in loading["unexpected_keys"] if "num_batches_tracked" not in k),
        misshapen=sorted(k if isinstance(k, str) else k[0] for k in loading["mismatched_keys"]),
    )
    return network


def _as_processed(built: Built, processor: Any) -> Built:
    """Processors spell their arithmetic in many ways, so it is read off three flat images."""
    channels = built.input.channels or 3
    colours = np.array([[0, 0, 0], [255, 255, 255], [255, 0, 0]], np.uint8)[:, :channels]
    images = [np.tile(colour, (32, 32, 1)) for colour in colours]
    processed = processor(images, return_tensors="pt", input_data_format="channels_last")
    height, width = processed["pixel_values"].shape[2:]
    black, white, red = processed["pixel_values"][:, :, height // 2, width // 2].double()
    resizes = getattr(processor, "do_resize", False)
    sized = resizes or getattr(processor, "do_center_crop", False)
    spec = InputSpec.model_validate(
        {
            "channels": built.input.channels,
            "size": (height, width) if sized else None,
            "resize": _resize(processor, height, width) if resizes else None,
            "interpolation": Image.Resampling(getattr(processor, "resample", 2)).name.lower(),
            "classes": built.input.classes,
        }
    )
    std = 1 / (white - black)
    mean, bgr = -black * std, bool(((red - black) * std).argmax() == 2)
    return Built(
        built.network, spec, mean.round(decimals=6).tolist(), std.round(decimals=6).tolist(), bgr
    )


def _resize(processor: Any, height: int, width: int) -> int | tuple[int, int]:
    """The shorter side, or both sides, from which the input's height and width are cropped."""
    stated = dict(processor.size)
    shorter = stated.get("shortest_edge")
    if not (share := getattr(processor, "crop_pct", None)):
        return shorter or (stated["height"], stated["width"])
    # ConvNeXt's processor, which ResNets use too, warps instead of cropping from 384 up.
    if "ConvNext" in type(processor).__name__ and height >= 384:
        return height, width
    return int(shorter / share) if shorter else (int(height / share), int(width / share))
