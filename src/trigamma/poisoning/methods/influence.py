"""Influence-function poisoning of the last layer."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from pydantic import Field

from trigamma.config.fields import Count, Positive, by_effort
from trigamma.data.dataset import Shape
from trigamma.lazy import torch
from trigamma.phrases import Phrase
from trigamma.poisoning.poison import Access, Targeted
from trigamma.training.changes import Changes

if TYPE_CHECKING:
    from torch import Tensor

NO_LINEAR_LAYER = Phrase(
    "The model's scores do not come from a linear last layer, which this method needs.",
    "模型的输出并非来自线性的最后一层，而该方法需要这样的结构。",
)


class Influence(Targeted):
    """Koh and Liang, "Understanding Black-box Predictions via Influence Functions", ICML 2017."""

    made_for = ("finetune",)
    title = Phrase("Influence functions (clean labels)", "影响函数（纯净标签）")
    description = Phrase(
        "Labels stay right. Influence functions of the last layer pick the training images that "
        "most affect chosen test images, and the direction in which to perturb them. The layer is "
        "refitted after each step (Koh and Liang, 2017).",
        "标签保持正确。利用最后一层的影响函数，选出对选定测试图像影响最大的训练图像及其扰动方向，"
        "每一步之后重新拟合该层（Koh 与 Liang，2017）。",
    )

    steps: Count = by_effort(15, 40, 100, "Gradient steps on each image.")
    damping: Positive = Field(
        1e-3, description="What holds the refitted layer, relative to the features' mean square."
    )

    def passes(self, images: int, shape: Shape) -> int:  # noqa: ARG002
        return images + 3 * self.steps * self.count(images)

    def obstacle(self, access: Access) -> Phrase | None:
        from trigamma.training.layers import Head

        if reason := super().obstacle(access):
            return reason
        is_linear = Head(access.model, access.data.pixels).as_matrix() is not None
        return None if is_linear else NO_LINEAR_LAYER

    def craft(self, access: Access) -> Changes:
        from trigamma.models.fast import accelerate
        from trigamma.poisoning.descent import descend
        from trigamma.poisoning.last_layer import LastLayer, residuals, with_bias
        from trigamma.training.layers import Head

        data, targets, device = access.data, access.targets, access.model.device
        assert targets
        fast = accelerate(access.model, data.pixels)
        head = Head(fast.model, data.pixels)
        features = with_bias(head.features_of(data.pixels))
        aims = with_bias(head.features_of(targets.images.pixels))
        labels, goals = torch.tensor(data.labels).to(device), torch.tensor(targets.goals).to(device)
        weights = head.as_matrix()
        assert weights is not None
        layer = LastLayer(weights, features, labels, self.damping * features.square().mean().item())

        def refit() -> Tensor:
            layer.fit()
            return layer.solve(aims.T @ residuals(layer.weights, aims, goals))

        # The pixel gradient of every image would cost a backward pass over the whole set.
        free = features.clone().requires_grad_()
        [slopes] = torch.autograd.grad(layer.influence(refit(), free, labels).sum(), free)
        rows = np.sort(slopes.norm(dim=1).topk(self.count(len(data))).indices.cpu().numpy())
        parts = torch.tensor(rows).to(device).split(fast.batch_size)

        def gradient(levels: Tensor) -> Tensor:
            batches = levels.split(fast.batch_size)
            with torch.no_grad():
                features[rows] = with_bias(torch.cat([head.features(batch) for batch in batches]))
            solved, found = refit(), []
            for batch, part in zip(batches, parts, strict=True):
                effect = layer.influence(solved, with_bias(head.features(batch)), labels[part])
                found += torch.autograd.grad(effect.sum(), batch)
            access.progress(len(levels))
            return torch.cat(found)

        pixels = descend(access, data.pixels[rows], self.radius, self.steps, gradient)
        return Changes(rows, data.labels[rows], pixels)
