"""The base classes of every backdoor trigger."""

from abc import abstractmethod
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BeforeValidator, Field, SerializeAsAny, ValidationInfo

from trigamma.config.fields import Index, Share
from trigamma.config.method import Method
from trigamma.data.dataset import Pixels, Shape
from trigamma.training.recipe import Mode


class Trigger(Method):
    """A change to an image that sends a backdoored model to the target class."""

    package = "trigamma.backdoor.methods"

    target: Index = Field(0, description="The index of the class that the backdoor leads to.")
    rate: Share = Field(0.1, description="For an implant: the share of the training set poisoned.")
    mode: Mode | None = Field(
        None, description="For an implant. Default: retrain where the recipe is known."
    )

    @abstractmethod
    def stamp(self, pixels: Pixels) -> Pixels:
        """The images with the trigger."""

    def neutral(self, pixels: Pixels, rng: np.random.Generator) -> Pixels:
        """The images with a change as large as the trigger's, but without its pattern."""
        change = (self.stamp(pixels).astype(np.int16) - pixels).reshape(len(pixels), -1)
        scrambled = rng.permuted(change, axis=1) * rng.choice(
            np.array([-1, 1], np.int16), change.shape
        )
        return to_levels(pixels + scrambled.reshape(pixels.shape))


class Overlay(Trigger):
    """A fixed picture, laid over each image through a mask."""

    @abstractmethod
    def overlay(self, shape: Shape) -> tuple[Pixels, NDArray[np.float32]]:
        """The H × W × C picture, and its H × W × 1 opacity."""

    def stamp(self, pixels: Pixels) -> Pixels:
        picture, opacity = self.overlay((pixels.shape[1], pixels.shape[2], pixels.shape[3]))
        return to_levels(pixels * (1 - opacity) + picture * opacity)

    def neutral(self, pixels: Pixels, rng: np.random.Generator) -> Pixels:
        """The same pixels are covered, by the same part of another image."""
        _, opacity = self.overlay((pixels.shape[1], pixels.shape[2], pixels.shape[3]))
        others = np.roll(pixels, rng.integers(1, max(2, len(pixels))), axis=0)
        return to_levels(pixels * (1 - opacity) + others * opacity)


def to_levels(values: NDArray[Any]) -> Pixels:
    """Rounded and clipped to 8 bits."""
    return np.clip(np.rint(values), 0, 255).astype(np.uint8)


def _choose(given: Any, info: ValidationInfo) -> Trigger:
    if isinstance(given, dict) and "image" in given:
        given = {"method": "image"} | given
    return Trigger.choose(given, info)


AnyTrigger = Annotated[SerializeAsAny[Trigger], BeforeValidator(_choose)]
