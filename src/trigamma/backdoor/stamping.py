"""The arithmetic on 8-bit images that triggers and their neutral controls share."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trigamma.data.dataset import Pixels, Shape


def to_levels(values: NDArray[Any]) -> Pixels:
    """Rounded and clipped to 8 bits."""
    return np.clip(np.rint(values), 0, 255).astype(np.uint8)


def place(sides: Sequence[int], shape: Shape, position: tuple[float, float]) -> tuple[slice, slice]:
    """Where a patch lies in an image, from [0, 0] at the top left to [1, 1] at the bottom right."""
    top, left = (round(position[axis] * (shape[axis] - sides[axis])) for axis in (0, 1))
    return slice(top, top + sides[0]), slice(left, left + sides[1])


def blend(pixels: Pixels, pictures: Pixels, opacity: NDArray[np.float32]) -> NDArray[Any]:
    """The images with one picture, or one each, laid over them, before rounding."""
    return pixels * (1 - opacity) + pictures * opacity


def others(pixels: Pixels, rng: np.random.Generator) -> Pixels:
    """For each image, another of the batch."""
    return np.roll(pixels, rng.integers(1, max(2, len(pixels))), axis=0)


def scrambled(pixels: Pixels, changed: Pixels, rng: np.random.Generator) -> Pixels:
    """Each image with its change shuffled over the pixels, under random signs."""
    change = (changed.astype(np.int16) - pixels).reshape(len(pixels), -1)
    signs = rng.choice(np.array([-1, 1], np.int16), change.shape)
    return to_levels(pixels + (rng.permuted(change, axis=1) * signs).reshape(pixels.shape))
