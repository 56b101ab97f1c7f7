"""The `model` section."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    SerializationInfo,
    SerializerFunctionWrapHandler,
    field_serializer,
    model_validator,
)

from trigamma.config.architecture import (
    FORMS,
    Form,
    digest_architecture,
    form_of,
    locate_architecture,
)
from trigamma.config.fields import Count, Index, InputPath, Number, Positive, Settings, Share, Text
from trigamma.config.hub import commit_of
from trigamma.digests import Digests

PUBLISHED_EXAMPLES = {
    "timm": "timm:resnet18.a1_in1k",
    "torchvision": "torchvision:resnet18.IMAGENET1K_V1",
}


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _square(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value, value]


Architecture = Annotated[str, AfterValidator(locate_architecture)]
Size = Annotated[tuple[Count, Count], BeforeValidator(_square)]
Threshold = Annotated[Positive, Field(lt=1)]


class ModelSource(Settings):
    """The settings that decide what the model computes."""

    architecture: Architecture = Field(description=f"{FORMS}.")
    revision: Text | None = Field(
        None, description="A hub model's commit, tag or branch. Default: `main` as first fetched."
    )
    arguments: dict[str, Any] = Field({}, description="Keyword arguments of the architecture.")
    weights: InputPath | None = Field(None, description="The checkpoint under test.")
    train: bool = Field(False, description="Train the model from `data.train` instead.")
    mean: Annotated[list[Number], BeforeValidator(_listed)] | None = Field(
        None, description="Subtracted from pixels in [0, 1], one value or one a channel."
    )
    std: Annotated[list[Positive], BeforeValidator(_listed)] | None = Field(
        None, description="Divides pixels after `mean` is subtracted."
    )
    normalize: bool = Field(True, description="False if the model takes pixels in [0, 1].")
    channels: Literal[1, 3] | None = Field(None, description="Default: the model's own.")
    channel_order: Literal["rgb", "bgr"] | None = Field(
        None, description="Also the order of `mean` and `std`. Default: the model's own, or rgb."
    )
    input_size: Size | None = Field(
        None, description="A side, or [height, width]. Default: the model's own, or the images'."
    )
    resize: Count | tuple[Count, Count] | None = Field(
        None, description="The shorter side, or [height, width], before the centre crop."
    )
    crop: Size | None = Field(
        None, description="The centre crop after `resize`, which is then the input size."
    )
    interpolation: Literal["nearest", "bilinear", "bicubic", "lanczos"] | None = Field(
        None, description="How images are resized. Default: the model's own, or bilinear."
    )
    task: Literal["multiclass", "multilabel", "detection", "segmentation"] = Field(
        "multiclass",
        description="Whether an image gets one class, any number of them, boxes or a mask. "
        "Detectors and segmenters are tested for coverage only.",
    )
    thresholds: Annotated[list[Threshold], BeforeValidator(_listed)] | None = Field(
        None,
        description="The probability above which a multi-label or one-output model finds a class: "
        "one value or one a class. For a detector, the score above which a box counts. "
        "Default: 0.5.",
    )
    output_key: Index | str | None = Field(
        None, description="Which of several outputs holds the scores, by position or name."
    )
    probabilities: bool = Field(
        False, description="True if outputs are probabilities that no softmax or sigmoid call made."
    )

    @property
    def form(self) -> Form:
        """The architecture, taken apart."""
        return form_of(self.architecture)

    @property
    def classifies(self) -> bool:
        """Whether the model gives classes, and not boxes or masks."""
        return self.task in ("multiclass", "multilabel")

    @property
    def published(self) -> bool:
        """Whether the weights, and so the preprocessing and classes, come with the architecture."""
        return self.weights is None and not self.train and not self.form.exported

    @property
    def repository(self) -> str | None:
        """The Hugging Face repository that the model is read from, if there is one."""
        kind, name = self.form
        if kind == "timm" and "/" not in name:
            return f"timm/{name}" if self.published else None
        return name if kind in ("hf", "timm") and not Path(name).is_absolute() else None

    @property
    def downloads(self) -> bool:
        """Whether loading it for the first time needs the network."""
        return bool(self.repository) or (self.form.kind == "torchvision" and self.published)

    @property
    def commit(self) -> str | None:
        """The commit of `repository` that is digested and loaded."""
        return commit_of(self.repository, self.revision) if self.repository else None

    @field_serializer("architecture")
    def _dump_architecture(self, architecture: str, info: SerializationInfo) -> str:
        digests = info.context
        if isinstance(digests, Digests):
            return digest_architecture(self.form, digests)
        return architecture

    @field_serializer("revision", mode="wrap")
    def _dump_revision(
        self, revision: str | None, dump: SerializerFunctionWrapHandler, info: SerializationInfo
    ) -> Any:
        return self.commit if isinstance(info.context, Digests) else dump(revision)

    @model_validator(mode="after")
    def _state_weights(self) -> Self:
        kind = self.form.kind
        if self.form.exported and (self.weights or self.train or self.arguments):
            raise ValueError(
                f"a .{kind} file holds its own weights: remove `weights`, `train` and `arguments`"
            )
        if (self.weights and self.train) or (self.published and not self.form.names_weights):
            example = PUBLISHED_EXAMPLES.get(kind)
            tag = f", or name published weights as in {example}" if example else ""
            raise ValueError(f"give either `weights: FILE` or `train: true`{tag}")
        if kind in PUBLISHED_EXAMPLES and self.arguments.keys() & {"pretrained", "weights"}:
            raise ValueError(
                f"name published weights as in {PUBLISHED_EXAMPLES[kind]}, not in `arguments`"
            )
        if self.revision and not self.repository:
            raise ValueError("`revision` applies only to a model read from the Hugging Face hub")
        return self

    @model_validator(mode="after")
    def _suit_task(self) -> Self:
        if not self.classifies and (self.train or self.form.exported or self.form.kind == "timm"):
            raise ValueError(
                f"`task: {self.task}` needs a trained model from code, torchvision: or hf:"
            )
        if not self.classifies and len(self.thresholds or ()) > 1:
            raise ValueError(f"`task: {self.task}` takes one value as `thresholds`")
        return self

    @model_validator(mode="after")
    def _state_preprocessing(self) -> Self:
        if (self.mean is None) != (self.std is None):
            raise ValueError("give `mean` and `std` together")
        unstated = self.normalize and self.mean is None and not self.published
        if unstated or (self.mean is not None and not self.normalize):
            raise ValueError(
                "give either the `mean` and `std` that the model was trained with, "
                "or `normalize: false`"
            )
        if any(len(values) not in (1, 3) for values in (self.mean, self.std) if values is not None):
            raise ValueError("`mean` and `std` take one value, or three for a colour model")
        if self.crop and self.input_size and self.crop != self.input_size:
            raise ValueError("`crop` and `input_size` differ, but the crop is what the model takes")
        if self.crop and not self.resize and not self.published:
            raise ValueError("`crop` needs `resize`; to resize without cropping, give `input_size`")
        return self


class ModelSettings(ModelSource):
    """The model, and what the report says about it."""

    name: Text | None = Field(None, description="Default: the architecture's name.")
    version: Text | None = Field(None, description="For table B.1.")
    description: Text | None = Field(None, description="What the model does, for table B.1.")
    expected_accuracy: Share | None = Field(
        None, description="The run stops if clean accuracy falls well short of this."
    )

    @property
    def source(self) -> ModelSource:
        """Without the descriptive settings, whose change must rerun no test."""
        return self.only(ModelSource)

    @property
    def label(self) -> str:
        """The name in the report and in the default output folder."""
        path = Path(self.architecture.rpartition(":")[2])
        return self.name or (path.stem if self.form.exported else path.name)
