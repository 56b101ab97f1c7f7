"""Class-targeted adversarial poisons."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from pydantic import Field

from trigamma.config.fields import Count, Share, by_effort
from trigamma.data.dataset import Shape
from trigamma.lazy import torch
from trigamma.models import task
from trigamma.phrases import Phrase
from trigamma.poisoning.poison import Access, CleanLabel
from trigamma.poisoning.victims import class_by_class
from trigamma.training.changes import Changes, room_for

if TYPE_CHECKING:
    from torch import Tensor


class AdversarialPoison(CleanLabel):
    """Fowl et al., "Adversarial Examples Make Strong Poisons", 2021 (arXiv:2106.10807)."""

    title = Phrase("Adversarial poisons (clean labels)", "对抗中毒样本（纯净标签）")
    description = Phrase(
        "Labels stay right. Each image of a class is perturbed until the model reads it as the "
        "closest other class, so that training ties that class's features to the wrong label. "
        "Classes are poisoned whole, one after another (Fowl et al., 2021).",
        "标签保持正确。对某一类别的每幅图像添加扰动，使模型将其识别为最相近的另一类别，"
        "从而使训练把后者的特征与错误的标签相关联。逐类对整个类别投毒（Fowl 等，2021）。",
    )

    rate: Share = Field(0.3, description="The share of the training set that is poisoned.")
    steps: Count = by_effort(10, 30, 250, "Gradient steps on each image.")

    def passes(self, images: int, shape: Shape) -> int:  # noqa: ARG002
        return images + 2 * self.steps * self.count(images)

    def craft(self, access: Access) -> Changes:
        from trigamma.models.fast import accelerate
        from trigamma.poisoning.descent import descend, gradient_of

        data = access.data
        rows, goals = class_by_class(access, self.count(len(data)))
        fast = accelerate(access.model, data.pixels)

        def loss(goals: Tensor, levels: Tensor) -> Tensor:
            return task.log_odds(fast.model(levels), goals).sum()

        pixels = room_for(len(rows), data.shape)
        for start in range(0, len(rows), fast.batch_size):
            part = slice(start, start + fast.batch_size)
            gradient = gradient_of(partial(loss, torch.tensor(goals[part]).to(fast.model.device)))
            pixels[part] = descend(
                access, data.pixels[rows[part]], self.radius, self.steps, gradient
            )
        return Changes(rows, data.labels[rows], pixels)
