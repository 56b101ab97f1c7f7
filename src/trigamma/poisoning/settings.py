"""The `poisoning` section."""

from typing import Self

from pydantic import Field, model_validator

from trigamma.config.fields import Count, Settings
from trigamma.config.metric import Metric
from trigamma.config.names import Name, check_distinct
from trigamma.poisoning.poison import AnyPoison

DEFAULT_SUITE = {"label-flip": {"method": "label_flip"}}


class PoisoningSettings(Settings):
    """Clause 5.4."""

    metric: Metric = Field("accuracy", description="F in formula 2.")
    repeats: Count = Field(1, description="Trainings of each poisoned set and its control.")
    attacks: dict[Name, AnyPoison] = Field(
        DEFAULT_SUITE,
        validate_default=True,
        description="Attacks by name. A mapping given here replaces the default suite.",
    )

    @model_validator(mode="after")
    def _check_attacks(self) -> Self:
        if not self.attacks:
            raise ValueError("`attacks` is empty; write `poisoning: false` to leave the test out")
        check_distinct(self.attacks)
        return self
