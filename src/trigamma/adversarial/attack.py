"""The base class of every adversarial method."""

from __future__ import annotations

from abc import abstractmethod
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, SerializeAsAny, model_validator

from trigamma.adversarial.budget import SMALL_SIDE, Budget, Norm, check_epsilon, default_epsilon
from trigamma.config.fields import Count, Positive, Share, by_effort
from trigamma.config.method import Method
from trigamma.data.dataset import Dataset, Pixels, Shape
from trigamma.errors import InputError
from trigamma.phrases import Phrase

if TYPE_CHECKING:
    from torch import Tensor

    from trigamma.adversarial.search import Search
    from trigamma.models.classifier import Classifier

Family = Literal["noise", "interference", "gradient", "generative", "optimization", "boundary"]
"""The six of Annex A.1."""
COSTS = ("seconds", "forward_passes", "backward_passes")
"""What is recorded of each attack's run."""
NO_GRADIENTS = Phrase("The model gives no gradients.", "该模型不提供梯度。")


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
        if self.epsilon is not None:
            check_epsilon(self.norm, self.epsilon)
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

    def usual_passes(self, classes: int) -> int | None:
        """What a sample that resists usually costs, for estimates of time."""
        return self.passes(classes)

    def most_seeds(self, shape: Shape) -> int | None:  # noqa: ARG002
        """How many of the seeds it is tried on. None is all."""
        return self.samples

    def can_run(self, model: Classifier, pixels: Pixels) -> bool:
        """Whether the model gives what the method needs."""
        return not self.needs_gradients or model.gives_gradients(pixels)

    def check_changed(self, name: str, shape: Shape, changed: bool) -> None:
        """A blind attack that leaves every image as it was has tested nothing."""
        if self.tier == 1 and not changed:
            raise InputError(
                f"{name}: within {self.budget(shape)} the change rounds away to nothing, which "
                "would count as resistance; raise its strength or its budget"
            )

    def controls(self) -> dict[str, Attack]:
        """Variants to run on the same seeds and show beside this attack, outside γ1."""
        return {}

    @abstractmethod
    def run(self, search: Search) -> None:
        """Try images through `search`, which keeps the best one for each sample."""


class QueryAttack(Attack):
    """An attack without gradients, whose many queries are spent on a part of the seeds."""

    needs_gradients = False

    usual_samples: Count = by_effort(
        20, 48, 200, "Seeds where `samples` is not given. A quarter of them above 64 pixels a side."
    )

    def most_seeds(self, shape: Shape) -> int:
        share = 1 if max(shape[:2]) <= SMALL_SIDE else 4
        return self.samples or -(-self.usual_samples // share)


class LearnedAttack(Attack):
    """An attack that first learns, in a job of its own, from images that are not the seeds."""

    def learning_passes(self, shape: Shape) -> int:  # noqa: ARG002
        """The model's forward and backward passes in `learn`, for estimates of time."""
        return 0

    @abstractmethod
    def learn(
        self, model: Classifier, data: Dataset, seed: int
    ) -> tuple[dict[str, Tensor], list[dict[str, float]]]:
        """The weights that `run` will find in `search.learned`, and a log with a row an epoch."""


AnyAttack = Annotated[SerializeAsAny[Attack], BeforeValidator(Attack.choose)]
