"""The fast gradient sign method."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from pydantic import Field

from trigamma.adversarial.attack import Attack
from trigamma.adversarial.moves import cross_entropy
from trigamma.phrases import Phrase

if TYPE_CHECKING:
    from trigamma.adversarial.search import Search


class FGSM(Attack):
    """Goodfellow et al., "Explaining and Harnessing Adversarial Examples", ICLR 2015."""

    family = "gradient"
    tier = 2
    title = Phrase("FGSM", "快速梯度符号法（FGSM）")
    description = Phrase(
        "One step of the whole budget up the gradient of cross-entropy (Goodfellow et al., 2015).",
        "沿交叉熵梯度方向一步用尽扰动预算（Goodfellow 等，2015）。",
    )

    norm: Literal["linf", "l2"] = Field("linf", description="The norm of the budget.")

    def passes(self, classes: int) -> int:  # noqa: ARG002
        return 2

    def run(self, search: Search) -> None:
        rows = search.start()
        if not len(rows):
            return
        _, gradient = search.gradients(rows, rows.original, cross_entropy)
        search.settle(rows, rows.original + search.ball.radius * search.ball.steepest(gradient))
