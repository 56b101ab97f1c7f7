"""The base classes of every hardening measure."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BeforeValidator, Field, SerializeAsAny

from trigamma.config.fields import Count, Positive, by_effort
from trigamma.config.method import Method
from trigamma.data.dataset import Dataset, Pixels
from trigamma.training.recipe import Recipe

if TYPE_CHECKING:
    from trigamma.backdoor.scan.recovered import Recovered
    from trigamma.models.classifier import Classifier
    from trigamma.training.changes import Changes
    from trigamma.training.trainer import Log, Objective

Test = Literal["adversarial", "poisoning", "backdoor", "coverage"]


class Measure(Method):
    """Something that clause 4 recommends."""

    package = "trigamma.hardening.methods"
    clause: ClassVar[str]


@dataclass(frozen=True)
class Materials:
    """What a remedy works with. None of the images is one that the retest uses."""

    model: Classifier
    data: Dataset
    recipe: Recipe
    rng: np.random.Generator
    progress: Callable[[int], object]
    mutants: Changes | None = None
    """What coverage testing found, as additions to `data`."""
    recovered: list[Recovered] | None = None
    """The scan's triggers, the most suspicious first."""

    def train(self, objective: Objective | None = None) -> tuple[Classifier, Log]:
        """The model after the recipe on the data and any mutants. Default: cross-entropy."""
        from trigamma.training.trainer import cross_entropy, train

        given = self.model, self.data, self.recipe, self.rng, self.mutants, self.progress
        return train(*given, objective=objective or cross_entropy)


def accuracy(model: Classifier, data: Dataset) -> float:
    """The share of the images that a single-label model gets right."""
    return float((model.predict(data.pixels) == data.labels).mean())


class Remedy(Measure):
    """A measure that gives new weights, which are then tested afresh."""

    splits: ClassVar[tuple[str, ...]] = ("train", "incremental")
    """The first of these that is given is trained on. With none, half of the test set is."""
    from_scratch: ClassVar[bool] = False
    needs_scan: ClassVar[bool] = False

    retest: list[Test] | None = Field(
        None, description="The tests to run on the hardened model. Default: all that are on."
    )
    training: Recipe | None = Field(None, description="Replaces the measure's own recipe.")

    @property
    def uses_mutants(self) -> bool:
        """Whether it trains on what coverage testing found."""
        return False

    def usual_recipe(self, known: Recipe | None, finetuning: Recipe) -> Recipe:
        """The recipe where `training` is not given: the model's own, with every layer learning."""
        unset = {"frozen": None, "function": None, "arguments": None}
        return (known or finetuning).model_copy(update=unset)

    def passes(self) -> float:
        """Forward and backward passes for one image in one epoch."""
        return 3

    @abstractmethod
    def harden(self, given: Materials) -> tuple[Classifier, Log]:
        """The new model, and a log with a row for each epoch."""


class Screen(Measure):
    """A measure that flags suspicious inputs of the delivered model (4.2)."""

    against: ClassVar[Literal["adversarial", "backdoor"]]

    false_alarms: Annotated[Positive, Field(lt=1)] = Field(
        0.05, description="The share of clean images that the threshold is set to flag."
    )
    samples: Count = by_effort(100, 400, 2000, "The most images in each of the three groups.")

    @abstractmethod
    def passes(self) -> int:
        """Forward passes for one image."""

    @abstractmethod
    def suspicion(
        self, model: Classifier, images: Pixels, clean: Pixels, rng: np.random.Generator
    ) -> NDArray[np.float64]:
        """A value for each image, higher where it is more likely an attack."""


AnyMeasure = Annotated[SerializeAsAny[Measure], BeforeValidator(Measure.choose)]
