"""torchvision's models."""

from typing import Any

from trigamma.config.model import ModelSource
from trigamma.data.spec import InputSpec
from trigamma.errors import InputError
from trigamma.models.built import Built, as_pair
from trigamma.models.class_names import aliases

# What torchvision's builders change when they are given published weights.
AS_PUBLISHED = {
    "googlenet": {"transform_input": True, "aux_logits": False, "init_weights": True},
    "inception_v3": {"transform_input": True, "init_weights": True},
}


def from_torchvision(source: ModelSource, published: bool) -> Built:
    """`torchvision:NAME`, or `torchvision:NAME.WEIGHTS`."""
    from torchvision import models

    name, _, tag = source.form.name.partition(".")
    family = models if source.classifies else getattr(models, source.task)
    if name not in models.list_models(family):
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
        return Built(network, InputSpec(size=as_pair(steps.resize_size[0])), steps.mean, steps.std)
    spec = InputSpec(
        size=(steps.crop_size[0], steps.crop_size[-1]),
        resize=steps.resize_size[0],
        interpolation=steps.interpolation.value,
        classes=aliases(weights.meta["categories"]),
    )
    return Built(network, spec, steps.mean, steps.std)
