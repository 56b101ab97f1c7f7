"""Salt-and-pepper noise."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from pydantic import Field

from trigamma.adversarial.blind import Noise
from trigamma.lazy import torch
from trigamma.phrases import Phrase

if TYPE_CHECKING:
    from torch import Tensor

    from trigamma.adversarial.search import Rows, Search


class SaltAndPepper(Noise):
    """Annex A.1 a."""

    title = Phrase("Salt-and-pepper noise", "椒盐噪声")
    description = Phrase(
        "Turns randomly chosen pixels black or white, and keeps the most harmful draw.",
        "将随机选取的像素置为黑色或白色，保留危害最大的一次抽样。",
    )

    norm: Literal["l0"] = Field("l0", description="The norm of the budget.")

    def noisy(self, search: Search, rows: Rows) -> Tensor:
        lots = search.uniform(rows, 1, *rows.original.shape[2:])
        order = lots.flatten(1).topk(int(search.ball.radius)).indices
        chosen = torch.zeros_like(lots, dtype=torch.bool)
        chosen.view(len(rows), -1).scatter_(1, order, True)
        white = search.uniform(rows, *lots.shape[1:]) < 0.5
        return torch.where(chosen, 255.0 * white, rows.original)
