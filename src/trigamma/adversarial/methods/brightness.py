"""A change of brightness."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from pydantic import Field

from trigamma.adversarial.blind import Interference
from trigamma.config.fields import Positive
from trigamma.config.levels import whole_levels
from trigamma.models.tensors import per_image
from trigamma.phrases import Phrase

if TYPE_CHECKING:
    from torch import Tensor

    from trigamma.adversarial.search import Rows
    from trigamma.data.dataset import Shape


class Brightness(Interference):
    """Annex A.1 b."""

    signs = 2
    title = Phrase("Brightness", "亮度变化")
    description = Phrase(
        "Makes every pixel lighter or darker by the same amount, and keeps the most harmful.",
        "将所有像素等量调亮或调暗，保留危害最大的一次。",
    )

    norm: Literal["linf"] = Field("linf", description="The norm of the budget.")
    epsilon: Positive | None = Field(None, description="The largest change. Default: 32/255.")

    def bound(self, shape: Shape) -> Phrase:
        return Phrase("±{n}/255", "±{n}/255").fill(n=whole_levels(self.budget(shape).epsilon))

    def room(self, shape: Shape) -> float:  # noqa: ARG002
        return 32 / 255

    def transform(self, rows: Rows, strength: Tensor, shape: Shape) -> Tensor:
        levels = strength * whole_levels(self.budget(shape).epsilon)
        return rows.original + per_image(levels.round())
