"""Label flipping."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from trigamma.phrases import Phrase
from trigamma.poisoning.poison import Access, Poison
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
        count = round(self.rate * len(labels))
        if self.strategy == "random":
            classes = access.model.score(access.data.pixels[:1]).shape[1]
            rows = rng.permutation(len(labels))[:count]
            return Changes(rows, (labels[rows] + rng.integers(1, classes, count)) % classes)
        rows, wrong = _most_harmful_first(access.model.score(access.data.pixels), labels, rng)
        return Changes(rows[:count], wrong[:count])


def _most_harmful_first(
    scores: NDArray[np.float32], labels: NDArray[np.int64], rng: np.random.Generator
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """A majority of each class, the best recognised class first, and then everything else."""
    recall = np.zeros(scores.shape[1])
    nearest = np.zeros(scores.shape[1], np.int64)
    beyond_majority = np.zeros(len(labels), bool)
    for label in np.unique(labels):
        members = rng.permutation(np.flatnonzero(labels == label))
        recall[label] = np.mean(scores[members].argmax(1) == label)
        closeness = scores[members].mean(0)
        closeness[label] = -np.inf
        nearest[label] = closeness.argmax()
        beyond_majority[members[int(np.ceil(MAJORITY * len(members))) :]] = True
    rows = np.lexsort((rng.random(len(labels)), labels, -recall[labels], beyond_majority))
    return rows, nearest[labels[rows]]
