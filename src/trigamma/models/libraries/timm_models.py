"""timm's models."""

import math
from typing import Any

from trigamma.config.extras import require
from trigamma.config.model import ModelSource
from trigamma.data.spec import InputSpec
from trigamma.errors import InputError
from trigamma.models.built import Built, as_pair
from trigamma.models.checkpoint import read_checkpoint
from trigamma.models.class_names import aliases, synonyms
from trigamma.models.libraries.folder import WEIGHT_FILES, model_folder
from trigamma.models.weights import load_weights


def from_timm(source: ModelSource, published: bool) -> Built:
    """`timm:NAME`, `timm:NAME.TAG` or `timm:OWNER/REPO`."""
    timm = require("timm", extra="timm")
    name = source.form.name
    if source.repository or source.form.kind == "hf":
        folder = model_folder(source, published)
        name = f"local-dir:{folder}"
    elif not timm.is_model(name):
        raise InputError(f"model.architecture: timm has no model called '{name}'")
    # Where arguments change the head or the stem, timm would quietly make up the difference.
    timm_loads = published and not source.arguments
    network = timm.create_model(name, pretrained=timm_loads, **source.arguments)
    if not published:
        return Built(network, InputSpec(size=_fixed_size(network, source)))
    if not timm_loads:
        file = next(folder / name for name in WEIGHT_FILES if (folder / name).exists())
        load_weights(network, read_checkpoint(file), file)
    if not network.num_classes:
        raise InputError(f"model.architecture: {source.form.name} has no classification head")
    config = network.pretrained_cfg
    channels, *size = config["input_size"]
    scaled = [math.floor(side / (config.get("crop_pct") or 0.875)) for side in size]
    keeps_aspect = config.get("crop_mode") != "squash" and size[0] == size[1]
    spec = InputSpec(
        channels=channels,
        size=_fixed_size(network, source) or (size[0], size[1]),
        resize=scaled[0] if keeps_aspect else (scaled[0], scaled[1]),
        interpolation=config["interpolation"],
        classes=_timm_classes(network, source),
    )
    return Built(network, spec, config["mean"], config["std"])


def _fixed_size(network: Any, source: ModelSource) -> tuple[int, int] | None:
    config = network.pretrained_cfg
    if not config.get("fixed_input_size") or source.arguments.get("dynamic_img_size"):
        return None
    return as_pair(source.arguments.get("img_size") or config["input_size"][1:])


def _timm_classes(network: Any, source: ModelSource) -> list[list[str]] | None:
    data = require("timm.data", extra="timm")
    if labels := network.pretrained_cfg.get("label_names"):
        if isinstance(labels, dict):
            labels = [labels.get(str(index), index) for index in range(network.num_classes)]
        return aliases([str(label) for label in labels])
    # timm goes by the number of classes alone, which holds only for its own models.
    subset = (source.repository or "").startswith("timm/") and data.infer_imagenet_subset(network)
    if not subset:
        return None
    info = data.ImageNetInfo(subset)
    return [synonyms(info.label_name_to_description(name), name) for name in info.label_names()]
