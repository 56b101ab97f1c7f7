"""The `training` and `finetuning` sections."""

import bisect
import math
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, SerializationInfo, field_serializer, model_validator

from trigamma.config.architecture import digest_architecture, form_of
from trigamma.config.fields import (
    Count,
    Index,
    NonNegative,
    Positive,
    Settings,
    Share,
    Text,
    locate_code,
)
from trigamma.digests import Digests

Mode = Literal["retrain", "finetune"]
"""Clause 5.4.1.3: training from new weights, or onwards from the delivered ones."""

ONE_CYCLE_WARM_UP = 0.3
STEP_DECAY = 0.1


class Augmentation(Settings):
    """Random changes to each training image, drawn anew in each epoch."""

    flip: bool = Field(False, description="Mirror half of the images left to right.")
    vertical_flip: bool = Field(False, description="Turn half of the images upside down.")
    shift: Index = Field(0, description="Move by up to this many pixels, as a padded crop does.")
    rotation: NonNegative = Field(0, description="Turn by up to this many degrees.")
    crop: Annotated[Positive, Field(le=1)] = Field(
        1, description="Enlarge a random part that has at least this share of the area."
    )
    cutout: Index = Field(0, description="Blacken a square with this side, in pixels.")


class Recipe(Settings):
    """How the model is trained from new weights."""

    epochs: Count = Field(5, description="Passes over the data.")
    batch_size: Count = Field(128, description="Images in one update.")
    optimizer: Literal["adamw", "adam", "sgd", "nesterov"] = Field(
        "adamw", description="The update rule. `nesterov` is SGD with Nesterov's momentum."
    )
    learning_rate: Positive = Field(3e-3, description="The schedule's highest rate.")
    momentum: Annotated[Share, Field(lt=1)] = Field(
        0.9, description="SGD's momentum, or Adam's first beta."
    )
    weight_decay: NonNegative = Field(5e-4, description="Weight decay.")
    schedule: Literal["one_cycle", "cosine", "linear", "step", "constant"] = Field(
        "one_cycle", description="How the rate falls. `one_cycle` is `cosine` after a warm-up."
    )
    warm_up: Annotated[Share, Field(lt=1)] | None = Field(
        None, description="The share of steps in which the rate rises. Default: 0; one_cycle 0.3."
    )
    milestones: list[Count] | None = Field(
        None, min_length=1, description="For `step`: the epochs after which the rate falls."
    )
    decay: Share | None = Field(None, description="For `step`: each fall's factor. Default: 0.1.")
    label_smoothing: Share | None = Field(None, description="The share spread over all classes.")
    clip_norm: Positive | None = Field(None, description="The longest gradient that is applied.")
    augmentation: Augmentation | None = Field(None, description="Default: none.")
    frozen: Literal["features"] | list[Text] | None = Field(
        None,
        description="Layers that do not learn, by name or pattern, or `features` for all but the "
        "last. Their batch-norm statistics stay fixed too.",
    )
    function: Annotated[str, AfterValidator(locate_code)] | None = Field(
        None, description="Your own training function, as FILE.py:name or module:name."
    )
    arguments: dict[str, Any] | None = Field(None, description="Keyword arguments of `function`.")

    @model_validator(mode="after")
    def _check_keys(self) -> Self:
        if (self.schedule == "step") != bool(self.milestones):
            raise ValueError("give `schedule: step` and `milestones` together")
        if self.decay is not None and not self.milestones:
            raise ValueError("`decay` applies only to `schedule: step`")
        if self.optimizer == "nesterov" and not self.momentum:
            raise ValueError("`optimizer: nesterov` needs a `momentum` above 0")
        if self.arguments and not self.function:
            raise ValueError("`arguments` needs the `function` that takes them")
        return self

    @field_serializer("function")
    def _dump_function(self, function: str | None, info: SerializationInfo) -> str | None:
        if function and isinstance(info.context, Digests):
            return digest_architecture(form_of(function), info.context)
        return function

    def rate_at(self, done: float) -> float:
        """The learning rate once this share of the steps is done."""
        usual = ONE_CYCLE_WARM_UP if self.schedule == "one_cycle" else 0
        warm_up = usual if self.warm_up is None else self.warm_up
        if done < warm_up:
            return self.learning_rate * done / warm_up
        if self.milestones:
            falls = bisect.bisect(sorted(self.milestones), done * self.epochs)
            return self.learning_rate * (STEP_DECAY if self.decay is None else self.decay) ** falls
        done = (done - warm_up) / (1 - warm_up)
        factors = {"constant": 1, "linear": 1 - done}
        return self.learning_rate * factors.get(self.schedule, (1 + math.cos(math.pi * done)) / 2)


class Finetuning(Recipe):
    """How the delivered model is trained onwards."""

    epochs: Count = Field(3, description="Passes over the data.")
    batch_size: Count = Field(32, description="Images in one update.")
    learning_rate: Positive = Field(3e-4, description="The schedule's highest rate.")

    @model_validator(mode="before")
    @classmethod
    def _suit_one_layer(cls, given: Any) -> Any:
        # At the usual rate a last layer alone barely moves, and would resist every poison.
        alone = isinstance(given, dict) and given.get("frozen") == "features"
        return {"epochs": 20, "learning_rate": 1e-2} | given if alone else given
