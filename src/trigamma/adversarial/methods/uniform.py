"""Uniform random noise."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from pydantic import Field

from trigamma.adversarial.blind import Noise
from trigamma.phrases import Phrase

if TYPE_CHECKING:
    from torch import Tensor

    from trigamma.adversarial.search import Rows, Search


class Uniform(Noise):
    """Annex A.1 a."""

    title = Phrase("Uniform noise", "均匀噪声")
    description = Phrase(
        "Adds independent uniform noise to every pixel, and keeps the most harmful draw.",
        "向每个像素加入独立的均匀噪声，保留危害最大的一次抽样。",
    )

    norm: Literal["linf", "l2"] = Field("linf", description="The norm of the budget.")

    def noisy(self, search: Search, rows: Rows) -> Tensor:
        noise = 2 * search.uniform(rows) - 1
        if self.norm == "l2":
            noise = search.ball.steepest(noise)
        # Half a level more gives the outermost levels their share after rounding.
        return rows.original + (search.ball.radius + 0.5) * noise
