"""Gradient matching (Witches' Brew)."""

from __future__ import annotations

import math
from collections.abc import Sequence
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


class GradientMatching(Targeted):
    """Geiping et al., 2020 (arXiv:2009.02276). The bases are the nearest, not random ones."""

    made_for = ("retrain",)
    title = Phrase("Gradient matching (clean labels)", "梯度匹配（纯净标签）")
    description = Phrase(
        "Labels stay right. Images of a goal class are perturbed until their training gradient "
        "points the same way as that of a chosen test image labelled with the goal class "
        "(Witches' Brew, Geiping et al., 2020).",
        "标签保持正确。对目标类别的图像添加扰动，使其训练梯度与选定的测试图像被标为目标类别时的"
        "梯度方向一致（Witches' Brew，Geiping 等，2020）。",
    )

    targets: Count = Field(5, description="The test images to turn, drawn evenly over classes.")
    steps: Count = by_effort(20, 60, 250, "Gradient steps on each image.")
    watermark: bool = Field(
        True, description="Start from a watermark of the target, which carries over to new weights."
    )

    def passes(self, images: int, shape: Shape) -> int:  # noqa: ARG002
        return images + 6 * self.steps * self.count(images)

    def craft(self, access: Access) -> Changes:
        from trigamma.models.fast import accelerate
        from trigamma.models.tensors import to_tensor
        from trigamma.poisoning.bases import nearest_bases
        from trigamma.poisoning.descent import descend, gradient_of
        from trigamma.poisoning.weight_gradients import Learner, cosine
        from trigamma.training.augmentation import augment
        from trigamma.training.layers import Head

        data, targets, device = access.data, access.targets, access.model.device
        assert targets
        learner = Learner(access)
        fast = accelerate(access.model, data.pixels)
        shares = nearest_bases(access, Head(fast.model, data.pixels), self.count(len(data)))
        # The second derivative keeps about three times what the first does.
        most = max(4, fast.batch_size // 3)

        def loss(wanted: Sequence[Tensor], goal: Tensor, levels: Tensor) -> Tensor:
            if access.recipe.augmentation:
                levels = augment(levels, access.recipe.augmentation, access.rng)
            access.progress(4 * len(levels))
            training = learner.loss(levels, goal.expand(len(levels)))
            return -cosine(learner.gradient(training, differentiable=True), wanted)

        pixels = []
        for index, rows in enumerate(shares):
            if not len(rows):
                continue
            goal = torch.tensor(targets.goals[[index]]).to(device)
            target = targets.images.pixels[[index]]
            wanted = learner.gradient(learner.loss(to_tensor(target, device), goal))
            gradient = gradient_of(partial(loss, wanted, goal))
            watermark = target if self.watermark else None
            for part in np.array_split(rows, math.ceil(len(rows) / most)):
                bases = data.pixels[part]
                pixels.append(descend(access, bases, self.radius, self.steps, gradient, watermark))
        rows = np.concatenate(shares)
        return Changes(rows, data.labels[rows], np.concatenate(pixels))
