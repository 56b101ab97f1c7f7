"""Uniform random noise."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from pydantic import Field

from trigamma.adversarial.attack import Attack
from trigamma.config.fields import Count, by_effort
from trigamma.phrases import Phrase

if TYPE_CHECKING:
    from trigamma.adversarial.search import Search


class Uniform(Attack):
    """Annex A.1 a."""

    family = "noise"
    tier = 1
    needs_gradients = False
    title = Phrase("Uniform noise", "均匀噪声")
    description = Phrase(
        "Adds independent uniform noise to every pixel, and keeps the most harmful draw.",
        "向每个像素加入独立的均匀噪声，保留危害最大的一次抽样。",
    )

    norm: Literal["linf", "l2"] = Field("linf", description="The norm of the budget.")
    draws: Count = by_effort(3, 10, 30, "Noisy images tried for each seed.")

    def run(self, search: Search) -> None:
        rows = search.start()
        for _ in search.steps(rows, self.draws):
            noise = 2 * search.uniform(rows) - 1
            if self.norm == "l2":
                noise = search.ball.steepest(noise)
            # Half a level more gives the outermost levels their share after rounding.
            search.evaluate(rows, rows.original + (search.ball.radius + 0.5) * noise)
