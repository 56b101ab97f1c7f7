"""The `model` section."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PlainSerializer,
    SerializationInfo,
    model_validator,
)

from trigamma import references
from trigamma.config.fields import (
    Count,
    InputPath,
    Number,
    Positive,
    Settings,
    Share,
    Text,
    locate_code,
)
from trigamma.digests import Digests


def _dump_architecture(architecture: str, info: SerializationInfo) -> str:
    if not isinstance(info.context, Digests):
        return architecture
    location, name = references.split(architecture)
    return f"{name}@{info.context.code(Path(location))}"


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _square(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value, value]


Architecture = Annotated[str, AfterValidator(locate_code), PlainSerializer(_dump_architecture)]
Size = Annotated[tuple[Count, Count], BeforeValidator(_square)]


class ModelSource(Settings):
    """The settings that decide what the model computes."""

    architecture: Architecture = Field(description="FILE.py:callable or module:callable.")
    arguments: dict[str, Any] = Field({}, description="Keyword arguments of the callable.")
    weights: InputPath | None = Field(None, description="The checkpoint under test.")
    train: bool = Field(False, description="Train the model from `data.train` instead.")
    mean: Annotated[list[Number], BeforeValidator(_listed)] | None = Field(
        None, description="Subtracted from pixels in [0, 1], one value or one a channel."
    )
    std: Annotated[list[Positive], BeforeValidator(_listed)] | None = Field(
        None, description="Divides pixels after `mean` is subtracted."
    )
    normalize: bool = Field(True, description="False if the model takes pixels in [0, 1].")
    input_size: Size | None = Field(
        None, description="A side, or [height, width]. Default: the model's own, or the images'."
    )
    task: Literal["multiclass", "multilabel"] = Field(
        "multiclass", description="Whether an image has one class, or any number of them."
    )

    @model_validator(mode="after")
    def _state_everything(self) -> Self:
        if (self.weights is not None) == self.train:
            raise ValueError("give either `weights: FILE` or `train: true`")
        if (self.mean is None) != (self.std is None):
            raise ValueError("give `mean` and `std` together")
        if self.normalize == (self.mean is None):
            raise ValueError(
                "give either the `mean` and `std` that the model was trained with, "
                "or `normalize: false`"
            )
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
        return ModelSource.model_construct(
            **{k: getattr(self, k) for k in ModelSource.model_fields}
        )

    @property
    def label(self) -> str:
        """The name in the report and in the default output folder."""
        return self.name or Path(self.architecture.rpartition(":")[2]).name
