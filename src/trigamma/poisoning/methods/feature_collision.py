"""Feature collision: Poison Frogs, and Bullseye Polytope."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from pydantic import Field

from trigamma.config.fields import Count, by_effort
from trigamma.data.dataset import Shape
from trigamma.lazy import torch
from trigamma.phrases import Phrase
from trigamma.poisoning.poison import Access, Targeted
from trigamma.training.changes import Changes

if TYPE_CHECKING:
    from torch import Tensor


class FeatureCollision(Targeted):
    """Shafahi et al., 2018 (arXiv:1804.00792), and Aghakhani et al., 2020 (arXiv:2005.00191)."""

    made_for = ("finetune",)
    title = Phrase("Feature collision (clean labels)", "特征碰撞（纯净标签）")
    description = Phrase(
        "Labels stay right. Images of a goal class are perturbed until the mean features of each "
        "small group meet those of a chosen test image, which fine-tuning then carries into that "
        "class (Poison Frogs, Shafahi et al., 2018; Bullseye Polytope, Aghakhani et al., 2020).",
        "标签保持正确。对目标类别的图像添加扰动，使每一小组的平均特征与选定的测试图像重合，"
        "微调后该测试图像即被归入目标类别（Poison Frogs，Shafahi 等，2018；"
        "Bullseye Polytope，Aghakhani 等，2020）。",
    )

    steps: Count = by_effort(40, 120, 1000, "Gradient steps on each image.")
    polytope: Count = Field(
        5, description="The poisons whose mean features meet the target's. 1 is Poison Frogs."
    )

    def passes(self, images: int, shape: Shape) -> int:  # noqa: ARG002
        return images + 2 * self.steps * self.count(images)

    def craft(self, access: Access) -> Changes:
        from trigamma.models.fast import accelerate
        from trigamma.poisoning.bases import nearest_bases
        from trigamma.poisoning.descent import descend, gradient_of
        from trigamma.training.layers import Head

        data, targets = access.data, access.targets
        assert targets
        fast = accelerate(access.model, data.pixels)
        head = Head(fast.model, data.pixels)
        aims = head.features_of(targets.images.pixels)
        polytopes = [
            (target, rows[start : start + self.polytope])
            for target, rows in enumerate(nearest_bases(access, head, self.count(len(data))))
            for start in range(0, len(rows), self.polytope)
        ]

        def loss(aimed: Tensor, sizes: list[int], levels: Tensor) -> Tensor:
            centres = torch.stack([part.mean(0) for part in head.features(levels).split(sizes)])
            return (centres - aimed).square().sum()

        pixels, together = [], max(1, fast.batch_size // self.polytope)
        for start in range(0, len(polytopes), together):
            owners, groups = zip(*polytopes[start : start + together], strict=True)
            gradient = gradient_of(partial(loss, aims[list(owners)], list(map(len, groups))))
            bases = data.pixels[np.concatenate(groups)]
            pixels.append(descend(access, bases, self.radius, self.steps, gradient))
        rows = np.concatenate([group for _, group in polytopes])
        return Changes(rows, data.labels[rows], np.concatenate(pixels))
