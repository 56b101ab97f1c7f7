"""The base classes of every backdoor trigger."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import (
    BeforeValidator,
    Field,
    PlainValidator,
    PrivateAttr,
    SerializeAsAny,
    ValidationInfo,
)

from trigamma.backdoor.stamping import blend, others, scrambled, to_levels
from trigamma.config.fields import Count, Share
from trigamma.config.method import Method
from trigamma.data.dataset import Dataset, Pixels, Shape, shape_of
from trigamma.lazy import torch
from trigamma.training.recipe import Mode

if TYPE_CHECKING:
    from torch import Tensor

    from trigamma.models.classifier import Classifier
    from trigamma.training.optimizers import Optimizer

Family = Literal["input_dependent", "optimized", "designed"]
"""Annex A.3 a, b and c."""
State = dict[str, NDArray[Any]]
"""What a trigger has learnt."""
Aim = Callable[["Tensor"], "Tensor"]
"""From images' labels to the classes that the backdoor should send them to."""


def _target(value: Any) -> Any:
    if value == "next" or (type(value) is int and value >= 0):
        return value
    raise ValueError(f"should be a class's index, counted from 0, or `next`, not {value!r}")


Target = Annotated[
    int | Literal["next"], PlainValidator(_target, json_schema_input_type=int | Literal["next"])
]


class Trigger(Method):
    """A change to an image that sends a backdoored model to the target class."""

    package = "trigamma.backdoor.methods"
    family: ClassVar[Family] = "designed"
    learns: ClassVar[bool] = False
    """Whether the trigger exists only once it is implanted, so that it cannot be guessed."""

    target: Target = Field(
        0, description="The class that the backdoor leads to, or `next` for all-to-all."
    )
    rate: Share = Field(0.1, description="For an implant: the share of the training set poisoned.")
    mode: Mode | None = Field(
        None, description="For an implant. Default: retrain where the recipe is known."
    )

    _state: State = PrivateAttr({})

    @abstractmethod
    def stamp(self, pixels: Pixels) -> Pixels:
        """The images with the trigger."""

    def neutral(self, pixels: Pixels, rng: np.random.Generator) -> Pixels:
        """The images with a change as large as the trigger's, but without its pattern."""
        return scrambled(pixels, self.stamp(pixels), rng)

    def targets(self, labels: Any, classes: int) -> Any:
        """Where the backdoor sends images with these labels, in an array or a tensor."""
        return (labels + 1) % classes if self.target == "next" else labels * 0 + self.target

    def having(self, state: State) -> Self:
        """The trigger with what it has learnt."""
        copy = self.model_copy()
        copy._state = state
        return copy


class Poisoned(Trigger):
    """Planted by an attacker who can only supply training data (clause 5.5.1.1)."""

    clean_label: bool = Field(
        False, description="For an implant: poison `rate` of the target class, and change no label."
    )

    def stamp_to_train(self, pixels: Pixels) -> Pixels:
        """The images as they enter the training set."""
        return self.stamp(pixels)


class Optimized(Poisoned):
    """Learnt against the delivered model, and then planted through the training data."""

    family = "optimized"
    learns = True

    @abstractmethod
    def learn(
        self, model: Classifier, data: Dataset, aim: Aim, rng: np.random.Generator
    ) -> tuple[State, list[dict[str, float]]]:
        """The trigger, and a log of the search."""

    @abstractmethod
    def passes(self) -> int:
        """About how many images `learn` puts forward or backward through the model."""


class Planting(NamedTuple):
    """What a trigger brings to the training loop."""

    objective: Callable[[Classifier, Tensor, Tensor], Tensor]
    companions: Sequence[Optimizer] = ()
    state: Callable[[], State] = dict


class InLoop(Trigger):
    """Planted by an attacker who controls training, a stronger threat than poisoned data."""

    epochs: Count | None = Field(
        None, description="For an implant: passes over the data. Default: twice the recipe's."
    )

    @abstractmethod
    def planting(
        self, data: Dataset, aim: Aim, model: Classifier, rng: np.random.Generator, /
    ) -> Planting:
        """The attacker's training."""


class Overlay(Poisoned):
    """A fixed picture, laid over each image through a mask."""

    @abstractmethod
    def overlay(self, shape: Shape) -> tuple[Pixels, NDArray[np.float32]]:
        """The H × W × C picture, and its H × W × 1 opacity."""

    def stamp(self, pixels: Pixels) -> Pixels:
        picture, opacity = self.overlay(shape_of(pixels))
        return to_levels(blend(pixels, picture, opacity))

    def neutral(self, pixels: Pixels, rng: np.random.Generator) -> Pixels:
        """The same part of another image in place of the picture."""
        _, opacity = self.overlay(shape_of(pixels))
        return to_levels(blend(pixels, others(pixels, rng), opacity))


def shares(batch: int, first: float, second: float) -> tuple[int, int]:
    """Where two shares of a batch end. They are rounded at random, so that none is always empty."""
    offset = torch.rand(()).item()
    return int(batch * first + offset), min(batch, int(batch * (first + second) + offset))


def _choose(given: Any, info: ValidationInfo) -> Trigger:
    if isinstance(given, dict) and "image" in given:
        given = {"method": "image"} | given
    return Trigger.choose(given, info)


AnyTrigger = Annotated[SerializeAsAny[Trigger], BeforeValidator(_choose)]
