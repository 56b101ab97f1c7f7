"""The base class of every adversarial method."""

from __future__ import annotations

from abc import abstractmethod
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, SerializeAsAny, model_validator

from trigamma.adversarial.budget import Budget, Norm, default_epsilon, whole_levels
from trigamma.config.fields import Count, Positive, Share
from trigamma.config.method import Method
from trigamma.data.dataset import Dataset, Shape

if TYPE_CHECKING:
    from torch import Tensor

    from trigamma.adversarial.search import Search
    from trigamma.models.classifier import Classifier
    from trigamma.phrases import Phrase

Family = Literal["noise", "interference", "gradient", "generative", "optimization", "boundary"]
"""The six of Annex A.1."""


class Attack(Method):
    """A way to look for an image within a budget that changes the model's prediction."""

    package = "trigamma.adversarial.methods"
    family: ClassVar[Family]
    tier: ClassVar[Literal[1, 2, 3, 4]]
    """Strength: 1 blind, 2 one step or one generator pass, 3 iterative, 4 ensemble."""
    needs_gradients: ClassVar[bool] = True

    norm: Norm = Field("linf", description="The norm of the budget.")
    epsilon: Positive | None = Field(
        None, description="The budget, for pixels in [0, 1]. The default follows the image size."
    )
    weight: Share | None = Field(None, description="kᵢ in γ1. Give it for every attack or none.")
    samples: Count | None = Field(
        None, description="Attack only this many of the seeds, still balanced over classes."
    )

    @model_validator(mode="after")
    def _check_budget(self) -> Self:
        if self.epsilon is None:
            return self
        if self.norm == "linf" and self.epsilon >= 1:
            raise ValueError(
                f"an L∞ epsilon of {self.epsilon:g} allows any image: budgets are for pixels in "
                f"[0, 1], so write {self.epsilon:g}/255"
            )
        if self.norm == "l0" and self.epsilon >= 1:
            raise ValueError("an L0 epsilon is the share of pixels that may change, such as 0.01")
        if self.norm != "l0" and whole_levels(self.epsilon) < 1:
            raise ValueError("an epsilon under 1/255 cannot change an 8-bit image")
        return self

    def budget(self, shape: Shape) -> Budget:
        """The bound that the judge holds this attack to."""
        return Budget.of(self.norm, self.epsilon or default_epsilon(self.norm, shape))

    def obstacle(self, model: Classifier, shape: Shape) -> Phrase | None:  # noqa: ARG002
        """Why the method is not defined for this model, if it is not."""
        return None

    def passes(self, classes: int) -> int | None:  # noqa: ARG002
        """The most forward and backward passes that one sample can cost, if that is known."""
        return None

    def controls(self) -> dict[str, Attack]:
        """Variants to run on the same seeds and show beside this attack, outside γ1."""
        return {}

    @abstractmethod
    def run(self, search: Search) -> None:
        """Try images through `search`, which keeps the best one for each sample."""


class LearnedAttack(Attack):
    """An attack that first learns, in a job of its own, from images that are not the seeds."""

    @abstractmethod
    def learn(
        self, model: Classifier, data: Dataset, seed: int
    ) -> tuple[dict[str, Tensor], list[dict[str, float]]]:
        """The weights that `run` will find in `search.learned`, and a log with a row an epoch."""


AnyAttack = Annotated[SerializeAsAny[Attack], BeforeValidator(Attack.choose)]
