"""Stripes laid over the image."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from trigamma.adversarial.blind import Interference
from trigamma.adversarial.warping import coordinates
from trigamma.config.fields import Positive
from trigamma.config.levels import whole_levels
from trigamma.models.tensors import per_image
from trigamma.phrases import Phrase

if TYPE_CHECKING:
    from torch import Tensor

    from trigamma.adversarial.search import Rows
    from trigamma.data.dataset import Shape


class Stripes(Interference):
    """Annex A.1 b."""

    signs = 0
    pattern = 3
    title = Phrase("Stripes", "条纹")
    description = Phrase(
        "Adds a sine wave of random direction, period and phase, and keeps the most harmful draw.",
        "叠加方向、周期和相位随机的正弦条纹，保留危害最大的一次抽样。",
    )

    norm: Literal["linf"] = Field("linf", description="The norm of the budget.")
    epsilon: Positive | None = Field(None, description="The amplitude. Default: 16/255.")

    def bound(self, shape: Shape) -> Phrase:
        levels = whole_levels(self.budget(shape).epsilon)
        return Phrase(f"amplitude {levels}/255", f"幅度 {levels}/255")

    def room(self, shape: Shape) -> float:  # noqa: ARG002
        return 16 / 255

    def transform(self, rows: Rows, strength: Tensor, shape: Shape) -> Tensor:
        turn, spacing, phase = map(per_image, rows.pattern.T)
        # From two pixels to a quarter of the side, with every octave as likely.
        period = 2 * max(2, min(shape[:2]) / 8) ** spacing
        right, down = coordinates(rows.original)
        across = (math.pi * turn).cos() * right + (math.pi * turn).sin() * down
        wave = (2 * math.pi * (across / period + phase)).sin()
        return rows.original + per_image(strength * whole_levels(self.budget(shape).epsilon)) * wave
