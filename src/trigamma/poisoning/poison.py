"""The base classes of the poisoning methods."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal

from pydantic import AfterValidator, BeforeValidator, Field, SerializeAsAny

from trigamma.config.fields import Count, Share
from trigamma.config.levels import whole_levels
from trigamma.config.method import Method
from trigamma.phrases import Phrase
from trigamma.training.recipe import Mode, Recipe

if TYPE_CHECKING:
    import numpy as np

    from trigamma.data.dataset import Dataset, Shape
    from trigamma.models.classifier import Classifier
    from trigamma.poisoning.targets import Targets
    from trigamma.training.changes import Changes

NO_GRADIENTS = Phrase(
    "The model gives no gradients, which this method needs.", "模型不提供梯度，而该方法需要梯度。"
)


@dataclass(frozen=True)
class Access:
    """What the attacker has. It includes no test image but a targeted attack's `targets`."""

    model: Classifier
    data: Dataset
    recipe: Recipe
    rng: np.random.Generator
    targets: Targets | None = None
    progress: Callable[[int], object] = lambda _passes: None

    @property
    def classes(self) -> int:
        """The number of the model's outputs."""
        return self.model.score(self.data.pixels[:1]).shape[1]


class Poison(Method):
    """A way to change a training set so that the model trained on it is worse."""

    package = "trigamma.poisoning.methods"
    made_for: ClassVar[tuple[Mode, ...]] = ("retrain", "finetune")

    rate: Share = Field(0.1, description="The share of the training set that is poisoned.")
    modes: list[Mode] | None = Field(
        None, min_length=1, description="Default: those that the method is made for and can run."
    )

    def count(self, images: int) -> int:
        """The most rows that may be changed or added. Only a rate of 0 gives none."""
        return max(round(self.rate * images), int(self.rate > 0))

    def passes(self, images: int, shape: Shape) -> int:  # noqa: ARG002
        """About how many images go forward or backward through the model in crafting."""
        return images

    def obstacle(self, access: Access) -> Phrase | None:  # noqa: ARG002
        """Why the method cannot attack this model, if it cannot."""
        return None

    @abstractmethod
    def craft(self, access: Access) -> Changes:
        """The rows that are changed or added."""


def _on_grid(epsilon: float) -> float:
    levels = whole_levels(epsilon)
    if not levels:
        raise ValueError("is under 1/255, so it would change no 8-bit pixel")
    return levels / 255


Epsilon = Annotated[Share, AfterValidator(_on_grid)]


class CleanLabel(Poison):
    """Keeps every label, and changes pixels within a budget."""

    epsilon: Epsilon = Field(32 / 255, description="The L∞ budget, floored to whole levels.")

    @property
    def radius(self) -> int:
        """The budget in levels."""
        return whole_levels(self.epsilon)

    def obstacle(self, access: Access) -> Phrase | None:
        return None if access.model.gives_gradients(access.data.pixels[:4]) else NO_GRADIENTS


class Targeted(CleanLabel):
    """Aims at chosen test images. They share the rate, and one training."""

    targets: Count = Field(10, description="The test images to turn, drawn evenly over classes.")
    goal: Literal["nearest", "random"] = Field(
        "nearest", description="The class each should get: the model's second choice, or any."
    )


AnyPoison = Annotated[SerializeAsAny[Poison], BeforeValidator(Poison.choose)]
