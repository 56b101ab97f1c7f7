"""The strongest attack here. It has no parameter to tune."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from pydantic import Field

from trigamma.adversarial.attack import Attack
from trigamma.adversarial.plan import most_passes
from trigamma.config.fields import Count, by_effort
from trigamma.phrases import Phrase

if TYPE_CHECKING:
    from trigamma.adversarial.search import Search
    from trigamma.data.dataset import Pixels
    from trigamma.models.classifier import Classifier


class Ensemble(Attack):
    """This project's own method, which docs/ensemble.md describes."""

    family = "gradient"
    tier = 4
    title = Phrase("Adaptive ensemble", "自适应集成攻击")
    description = Phrase(
        "Climbs the margin of each leading rival class, and spends restarts and gradient-free "
        "search only on samples that are near the boundary or whose gradients mislead.",
        "沿梯度逐一缩小与各主要竞争类别的分类间隔；仅对接近决策边界或梯度具有误导性的样本，"
        "追加随机重启与无梯度搜索。",
    )

    norm: Literal["linf", "l2"] = Field("linf", description="The norm of the budget.")
    rivals: Count = by_effort(4, 9, 30, "The most rival classes that are tried one by one.")
    rounds: Count = by_effort(2, 10, 30, "The most rounds of restarts and gradient-free search.")

    def passes(self, classes: int) -> int:
        return most_passes(min(self.rivals, classes), self.rounds)

    def usual_passes(self, classes: int) -> int:
        return 150 + 10 * min(self.rivals, classes) + 20 * self.rounds

    def can_run(self, model: Classifier, pixels: Pixels) -> bool:
        from trigamma.adversarial.bypass import bypassed

        return model.gives_gradients(pixels) or bypassed(model).gives_gradients(pixels)

    def run(self, search: Search) -> None:
        from trigamma.adversarial.escalation import Escalation

        Escalation(search, self.rivals, self.rounds).run()
