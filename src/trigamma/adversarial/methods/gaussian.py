"""Gaussian random noise."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from pydantic import Field

from trigamma.adversarial.blind import Noise
from trigamma.phrases import Phrase

if TYPE_CHECKING:
    from torch import Tensor

    from trigamma.adversarial.search import Rows, Search


class Gaussian(Noise):
    """Annex A.1 a."""

    title = Phrase("Gaussian noise", "高斯噪声")
    description = Phrase(
        "Adds independent Gaussian noise to every pixel, and keeps the most harmful draw. The "
        "noise has the length of an L2 budget, or is cut off by an L∞ budget at two standard "
        "deviations.",
        "向每个像素加入独立的高斯噪声，保留危害最大的一次抽样。"
        "L2 预算下噪声长度等于预算；L∞ 预算下噪声在两倍标准差处截断。",
    )

    norm: Literal["linf", "l2"] = Field("l2", description="The norm of the budget.")

    def noisy(self, search: Search, rows: Rows) -> Tensor:
        noise = search.normal(rows)
        noise = search.ball.steepest(noise) if self.norm == "l2" else noise / 2
        return rows.original + search.ball.radius * noise
