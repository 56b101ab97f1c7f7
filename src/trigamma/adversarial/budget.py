"""How much an attack may change an image, on the [0, 1] scale and after 8-bit rounding."""

import math
from dataclasses import dataclass
from typing import Literal

from trigamma.config.levels import whole_levels
from trigamma.data.dataset import Shape

Norm = Literal["linf", "l2", "l0"]
"""L0 is the share of pixel positions that change."""

SMALL_SIDE = 64
SLACK = 1e-9
"""Floating-point error that is forgiven, far below one level of one pixel."""


def default_epsilon(norm: Norm, shape: Shape) -> float:
    """The budget that is usual at an image size."""
    if norm == "linf":
        return 8 / 255 if max(shape[:2]) <= SMALL_SIDE else 4 / 255
    if norm == "l2":
        return 0.5 * math.sqrt(math.prod(shape) / (3 * 32 * 32))
    return max(0.01, 1 / math.prod(shape[:2]))


def check_epsilon(norm: Norm, epsilon: float) -> None:
    """Refuse a budget that allows everything or nothing."""
    if norm == "linf" and epsilon >= 1:
        raise ValueError(
            f"an L∞ epsilon of {epsilon:g} allows any image: budgets are for pixels in [0, 1], "
            f"so write {epsilon:g}/255"
        )
    if norm == "l0" and epsilon >= 1:
        raise ValueError("an L0 epsilon is the share of pixels that may change, such as 0.01")
    if norm != "l0" and whole_levels(epsilon) < 1:
        raise ValueError("an epsilon under 1/255 cannot change an 8-bit image")


@dataclass(frozen=True)
class Budget:
    """A norm, and the distance in it that an attack image may not exceed."""

    norm: Norm
    epsilon: float

    @classmethod
    def of(cls, norm: Norm, epsilon: float) -> "Budget":
        """The budget as it holds for saved images."""
        return cls(norm, whole_levels(epsilon) / 255 if norm == "linf" else epsilon)

    def relative(self, shape: Shape) -> float:
        """As a multiple of its norm's default."""
        return self.epsilon / default_epsilon(self.norm, shape)

    def __str__(self) -> str:
        if self.norm == "linf":
            return f"L∞ {whole_levels(self.epsilon)}/255"
        return f"L2 {self.epsilon:.3g}" if self.norm == "l2" else f"L0 {self.epsilon:.1%}"
