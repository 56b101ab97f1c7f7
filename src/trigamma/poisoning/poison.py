"""The base class of every poisoning method."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

from pydantic import BeforeValidator, Field, SerializeAsAny

from trigamma.config.fields import Share
from trigamma.config.method import Method
from trigamma.training.recipe import Mode

if TYPE_CHECKING:
    import numpy as np

    from trigamma.data.dataset import Dataset
    from trigamma.models.classifier import Classifier
    from trigamma.training.changes import Changes


@dataclass(frozen=True)
class Access:
    """What the attacker has. The test set is not part of it."""

    model: Classifier
    data: Dataset
    mode: Mode
    rng: np.random.Generator


class Poison(Method):
    """A way to change a training set so that the model trained on it is worse."""

    package = "trigamma.poisoning.methods"

    rate: Share = Field(0.1, description="The share of the training set that is poisoned.")
    modes: list[Mode] | None = Field(
        None, min_length=1, description="Default: each mode that the data and recipe allow."
    )

    @abstractmethod
    def craft(self, access: Access) -> Changes:
        """The rows that are changed or added."""


AnyPoison = Annotated[SerializeAsAny[Poison], BeforeValidator(Poison.choose)]
