"""The families of methods in Annex A, with their clauses."""

from typing import NamedTuple

from trigamma.phrases import Phrase
from trigamma.poisoning.methods.generative import Generative
from trigamma.poisoning.poison import CleanLabel


class Family(NamedTuple):
    """One item of the annex."""

    clause: str
    title: Phrase

    @property
    def cited(self) -> Phrase:
        """For a method's description."""
        text = Phrase("Family: {title} ({clause}).", "类别：{title}（{clause}）。")
        return text.fill(title=self.title, clause=self.clause)


ATTACKS = {
    "noise": Family("A.1 a", Phrase("Random noise", "基于随机噪声")),
    "interference": Family("A.1 b", Phrase("Interference", "基于干扰信息")),
    "gradient": Family("A.1 c", Phrase("Gradient", "基于梯度")),
    "generative": Family("A.1 d", Phrase("Generative", "基于生成样本")),
    "optimization": Family("A.1 e", Phrase("Optimisation", "基于优化")),
    "boundary": Family("A.1 f", Phrase("Decision boundary", "基于决策面")),
}
POISONS = {
    CleanLabel: Family("A.2", Phrase("Clean-label poisoning", "纯净标签攻击")),
    Generative: Family("A.2", Phrase("Generative poisoning", "生成式中毒攻击")),
}
TRIGGERS = {
    "input_dependent": Family("A.3 a", Phrase("Input-dependent triggers", "触发器与输入相关")),
    "optimized": Family("A.3 b", Phrase("Optimised triggers", "基于优化生成触发器")),
    "designed": Family("A.3 c", Phrase("Triggers designed by hand", "基于非优化生成触发器")),
}
