"""Label flipping."""

from typing import Literal

from pydantic import Field

from trigamma.phrases import Phrase
from trigamma.poisoning.poison import Access, Poison
from trigamma.poisoning.victims import class_by_class
from trigamma.training.changes import Changes

MAJORITY = 0.7
"""The share of a class that is enough to carry all of it to the wrong label."""


class LabelFlip(Poison):
    """Scattered wrong labels are outvoted, so by default a few classes get them all."""

    title = Phrase("Label flipping", "标签翻转")
    description = Phrase(
        "Gives training images a wrong label. Concentrated flips send most of a class to the class "
        "that the model finds closest to it, one class after another; random flips are scattered.",
        "为训练图像赋予错误标签。集中翻转逐类进行，将某一类别的多数样本改标为模型认为最相近的类别；"
        "随机翻转则分散于各类别。",
    )

    strategy: Literal["concentrated", "random"] = Field(
        "concentrated", description="Where the wrong labels go."
    )

    def craft(self, access: Access) -> Changes:
        labels, rng = access.data.labels, access.rng
        count = self.count(len(labels))
        if self.strategy == "concentrated":
            return Changes(*class_by_class(access, count, MAJORITY))
        classes = access.classes
        rows, offsets = rng.permutation(len(labels)), rng.integers(1, classes, len(labels))
        return Changes(rows[:count], ((labels[rows] + offsets) % classes)[:count])
