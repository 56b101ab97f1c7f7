"""Architectures from timm, torchvision and transformers.

With `published` each gives the weights that its name stands for, and their preprocessing and
classes. Without it, each gives new weights, and says only what the architecture itself fixes.
"""

import json
import math
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from trigamma.config.extras import require
from trigamma.config.hub import fetch
from trigamma.config.model import ModelSource
from trigamma.data.spec import InputSpec
from trigamma.errors import InputError
from trigamma.models.built import Built
from trigamma.models.checkpoint import read_checkpoint
from trigamma.models.class_names import aliases
from trigamma.models.weights import load_weights, refuse_misfit

WEIGHT_FILES = ("model.safetensors", "model.safetensors.index.json", "pytorch_model.bin")
AUTO_MODELS = {
    "detection": "AutoModelForObjectDetection",
    "segmentation": "AutoModelForSemanticSegmentation",
}
# What torchvision's builders change when they are given published weights.
AS_PUBLISHED = {
    "googlenet": {"transform_input": True, "aux_logits": False, "init_weights": True},
    "inception_v3": {"transform_input": True, "init_weights": True},
}


def from_torchvision(source: ModelSource, published: bool) -> Built:
    """`torchvision:NAME`, or `torchvision:NAME.WEIGHTS`."""
    from torchvision import models

    name, _, tag = source.form.name.partition(".")
    if name not in models.list_models(
        models if source.classifies else getattr(models, source.task)
    ):
        kind = "classifier" if source.classifies else f"{source.task} model"
        hint = "; check `model.task`" if name in models.list_models() else ""
        raise InputError(f"model.architecture: torchvision has no {kind} called '{name}'{hint}")
    choices = models.get_model_weights(name).__members__
    if tag and tag not in choices:
        raise InputError(f"model.architecture: the weights of {name} are {', '.join(choices)}")
    if not published:
        arguments: dict[str, Any] = dict(AS_PUBLISHED.get(name, {})) if tag else {}
        if not source.classifies:
            # Otherwise a backbone is downloaded, only to be overwritten.
            arguments["weights_backbone"] = None
        if tag and name.startswith("vit_"):
            arguments["image_size"] = choices[tag].meta["min_size"][0]
        network = models.get_model(name, **arguments | source.arguments)
        side = getattr(network, "image_size", None)
        return Built(network, InputSpec(size=(side, side) if side else None))
    weights = choices[tag]
    steps = weights.transforms()
    network = models.get_model(name, weights=weights, progress=False, **source.arguments)
    if source.task == "detection":
        # These resize and normalise for themselves.
        return Built(network, InputSpec(), [0], [1])
    if source.task == "segmentation":
        return Built(network, InputSpec(size=_pair(steps.resize_size[0])), steps.mean, steps.std)
    spec = InputSpec(
        size=(steps.crop_size[0], steps.crop_size[-1]),
        resize=steps.resize_size[0],
        interpolation=steps.interpolation.value,
        classes=aliases(weights.meta["categories"]),
    )
    return Built(network, spec, steps.mean, steps.std)


def from_timm(source: ModelSource, published: bool) -> Built:
    """`timm:NAME`, `timm:NAME.TAG` or `timm:OWNER/REPO`."""
    timm = require("timm", extra="timm")
    name = source.form.name
    if source.repository or source.form.kind == "hf":
        folder = _folder(source, published)
        name = f"local-dir:{folder}"
    elif not timm.is_model(name):
        raise InputError(f"model.architecture: timm has no model called '{name}'")
    # Where arguments change the head or the stem, timm would quietly make up the difference.
    lenient = published and not source.arguments
    network = timm.create_model(name, pretrained=lenient, **source.arguments)
    if not published:
        return Built(network, InputSpec(size=_fixed_size(network, source)))
    if not lenient:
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
    return _pair(source.arguments.get("img_size") or config["input_size"][1:])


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
    return [
        list(dict.fromkeys([*text.split(", "), text, synset]))
        for synset in info.label_names()
        for text in [info.label_name_to_description(synset)]
    ]


def from_transformers(source: ModelSource, published: bool) -> Built:
    """`hf:REPO` or `hf:FOLDER`. Code in the repository is never run."""
    folder = _folder(source, published)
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
        size = _pair(config.image_size) if fixed else None
        return Built(network, InputSpec(channels=channels, size=size))
    if config.problem_type == "multi_label_classification" and source.task != "multilabel":
        raise InputError(f"{source.form.name} is a multi-label model: set `model.task: multilabel`")
    network, loading = auto.from_pretrained(
        folder,
        config=config,
        trust_remote_code=False,
        output_loading_info=True,
        ignore_mismatched_sizes=True,
    )
    refuse_misfit(
        source.form.name,
        missing=sorted(loading["missing_keys"]),
        # A frozen batch norm, such as DETR's, has no use for its counter.
        unused=sorted(k for k in loading["unexpected_keys"] if "num_batches_tracked" not in k),
        misshapen=sorted(k if isinstance(k, str) else k[0] for k in loading["mismatched_keys"]),
    )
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


def _as_processed(built: Built, processor: Any) -> Built:
    """Processors spell their arithmetic in many ways, so it is read off three flat images."""
    channels = built.input.channels or 3
    colours = np.array([[0, 0, 0], [255, 255, 255], [255, 0, 0]], np.uint8)[:, :channels]
    stated = dict(processor.size) if getattr(processor, "do_resize", False) else {}
    images = [np.tile(colour, (32, 32, 1)) for colour in colours]
    processed = processor(images, return_tensors="pt", input_data_format="channels_last")
    height, width = processed["pixel_values"].shape[2:]
    black, white, red = processed["pixel_values"][:, :, height // 2, width // 2].double()
    resize = stated.get("shortest_edge") or (stated.get("height"), stated.get("width"))
    if share := getattr(processor, "crop_pct", None):
        # ConvNeXt's processor, which ResNets use too, warps instead of cropping from 384 up.
        if "ConvNext" in type(processor).__name__ and height >= 384:
            resize = (height, width)
        elif stated:
            resize = (
                int(resize / share)
                if isinstance(resize, int)
                else (int(height / share), int(width / share))
            )
    sized = bool(stated) or getattr(processor, "do_center_crop", False)
    spec = InputSpec.model_validate(
        {
            "channels": built.input.channels,
            "size": (height, width) if sized else None,
            "resize": resize if stated else None,
            "interpolation": Image.Resampling(getattr(processor, "resample", 2)).name.lower(),
            "classes": built.input.classes,
        }
    )
    std = 1 / (white - black)
    mean, bgr = -black * std, bool(((red - black) * std).argmax() == 2)
    return Built(
        built.network, spec, mean.round(decimals=6).tolist(), std.round(decimals=6).tolist(), bgr
    )


def _pair(size: Any) -> tuple[int, int]:
    return (size, size) if isinstance(size, int) else (size[0], size[1])


def _folder(source: ModelSource, weights: bool) -> Path:
    """A folder with the model's config, and if asked its weights, from one commit."""
    repository, commit = source.repository, source.commit
    if not repository or not commit:
        return Path(source.form.name)
    config = fetch(repository, commit, "config.json")
    assert config
    if weights:
        file = next(filter(None, (fetch(repository, commit, name) for name in WEIGHT_FILES)), None)
        if file is None:
            raise InputError(f"{repository} has none of {', '.join(WEIGHT_FILES)}")
        if file.suffix == ".json":
            for shard in set(json.loads(file.read_bytes())["weight_map"].values()):
                fetch(repository, commit, shard)
        if "pretrained_cfg" not in json.loads(config.read_bytes()):
            fetch(repository, commit, "preprocessor_config.json")
    return config.parent
