"""Fine-pruning."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pydantic import Field

from trigamma.config.fields import Share
from trigamma.hardening.measure import Materials
from trigamma.hardening.repair import Repair
from trigamma.phrases import Phrase

if TYPE_CHECKING:
    from torch import Tensor

    from trigamma.models.classifier import Classifier
    from trigamma.training.trainer import Log

MOST_IMAGES = 1000


class FinePruning(Repair):
    """Liu, Dolan-Gavitt and Garg, RAID 2018."""

    title = Phrase("Fine-pruning", "剪枝微调（Fine-Pruning）")
    description = Phrase(
        "Channels of the last convolution are removed, the least active on clean images first, "
        "until accuracy has fallen by a set amount. The model is then fine-tuned on those images "
        "(Liu et al., 2018).",
        "按正常样本上的激活值从小到大剪除最后一个卷积层的通道，直至准确率下降到设定幅度，"
        "再用这些样本微调模型（Liu 等，2018）。",
    )

    accuracy_drop: Share = Field(0.04, description="Pruning stops before accuracy falls further.")

    def harden(self, given: Materials) -> tuple[Classifier, Log]:
        from trigamma.hardening.pruning import Pruning
        from trigamma.training.trainer import cross_entropy

        rows = given.rng.permutation(len(given.data))[:MOST_IMAGES]
        pruning = Pruning(given.model, given.data[sorted(rows)], self.accuracy_drop)

        def objective(model: Classifier, images: Tensor, labels: Tensor) -> Tensor:
            pruning.apply(model)
            return cross_entropy(model, images, labels)

        model, log = given.train(objective)
        pruning.apply(model)
        return model, [row | {"pruned_channels": len(pruning.channels)} for row in log]
