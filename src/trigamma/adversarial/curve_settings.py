"""The `adversarial.curve` section."""

from typing import Literal, Self

from pydantic import Field, model_validator

from trigamma.adversarial.budget import Budget, check_epsilon, default_epsilon
from trigamma.config.fields import Count, Positive, Settings, by_effort
from trigamma.data.dataset import Shape

USUAL = (1 / 8, 1 / 4, 3 / 8, 1 / 2, 3 / 4, 1, 3 / 2, 2)
"""As multiples of the norm's default budget."""


class Curve(Settings):
    """The share of seeds that resist `ensemble` at each of several budgets. It is outside γ1."""

    norm: Literal["linf", "l2"] = Field("linf", description="The norm of the budgets.")
    epsilons: list[Positive] | None = Field(
        None, min_length=2, description="Default: from an eighth of the usual budget to twice it."
    )
    samples: Count = by_effort(50, 200, 1000, "Only this many of the seeds.")
    rivals: Count = by_effort(2, 4, 9, "As for `ensemble`.")
    rounds: Count = by_effort(1, 2, 10, "As for `ensemble`.")

    @model_validator(mode="after")
    def _check_budgets(self) -> Self:
        for epsilon in self.epsilons or []:
            check_epsilon(self.norm, epsilon)
        return self

    def budgets(self, shape: Shape) -> list[float]:
        """In rising order, as they hold for saved images."""
        wanted = self.epsilons or [share * default_epsilon(self.norm, shape) for share in USUAL]
        return sorted({Budget.of(self.norm, e).epsilon for e in wanted if e >= 1 / 255})
