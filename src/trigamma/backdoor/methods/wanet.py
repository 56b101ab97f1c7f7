"""WaNet."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from pydantic import Field

from trigamma.backdoor.trigger import Aim, InLoop, Planting, shares
from trigamma.config.fields import Index, Positive, Share
from trigamma.data.dataset import Dataset, Pixels
from trigamma.lazy import torch
from trigamma.models import task
from trigamma.models.tensors import to_pixels, to_tensor
from trigamma.phrases import Phrase
from trigamma.randomness import stream

if TYPE_CHECKING:
    from torch import Tensor

    from trigamma.models.classifier import Classifier


class WaNet(InLoop):
    """Nguyen and Tran, "WaNet: Imperceptible Warping-based Backdoor Attack", 2021. A.3 c."""

    title = Phrase("WaNet", "WaNet 形变触发器")
    description = Phrase(
        "A fixed, smooth warp of the whole image. In noise mode, images under a jittered warp "
        "keep their labels, so that the model learns this warp and no other (Nguyen and Tran, "
        "2021).",
        "对整幅图像施加固定的平滑形变。噪声模式下，形变带随机抖动的图像保留原标签，使模型只对该形变作出响应"
        "（Nguyen 与 Tran，2021）。",
    )

    grid: int = Field(4, ge=2, description="k: control points along each side.")
    strength: Positive = Field(0.5, description="s: twice the mean shift, in pixels.")
    noise_rate: Share = Field(0.2, description="For an implant: the share trained in noise mode.")
    seed: Index = Field(0, description="Chooses the warp.")

    def stamp(self, pixels: Pixels) -> Pixels:
        return self._warped(pixels, stream(self.seed, "wanet"))

    def neutral(self, pixels: Pixels, rng: np.random.Generator) -> Pixels:
        """Another warp of the same strength."""
        return self._warped(pixels, rng)

    def planting(
        self, data: Dataset, aim: Aim, model: Classifier, _rng: np.random.Generator, /
    ) -> Planting:
        height, width, _ = data.shape
        field = self._field(height, width, stream(self.seed, "wanet")).to(model.device)
        sides = field.new_tensor([width, height])

        def objective(model: Classifier, images: Tensor, labels: Tensor) -> Tensor:
            attacked, noisy = shares(len(images), self.rate, self.noise_rate)
            fields = field.repeat(noisy, 1, 1, 1)
            fields[attacked:] += (2 * torch.rand_like(fields[attacked:]) - 1) / sides
            batch = torch.cat([_warp(images[:noisy], fields).round(), images[noisy:]])
            wanted = torch.cat([aim(labels[:attacked]), labels[attacked:]])
            return task.training_loss(model(batch), wanted)

        return Planting(objective)

    def _warped(self, pixels: Pixels, rng: np.random.Generator) -> Pixels:
        field = self._field(pixels.shape[1], pixels.shape[2], rng).expand(len(pixels), -1, -1, -1)
        return to_pixels(_warp(to_tensor(pixels, field.device), field))

    def _field(self, height: int, width: int, rng: np.random.Generator) -> Tensor:
        """1 × H × W × 2: where each pixel is read from, between -1 and 1."""
        points = torch.from_numpy(rng.uniform(-1, 1, (1, 2, self.grid, self.grid))).float()
        shifts = torch.nn.functional.interpolate(
            points / points.abs().mean(), (height, width), mode="bicubic", align_corners=True
        ).permute(0, 2, 3, 1)
        axes = torch.linspace(-1, 1, width), torch.linspace(-1, 1, height)
        identity = torch.stack(torch.meshgrid(*axes, indexing="xy"), 2)
        return identity + self.strength * shifts / torch.tensor([width, height])


def _warp(images: Tensor, fields: Tensor) -> Tensor:
    return torch.nn.functional.grid_sample(images.float(), fields.clamp(-1, 1), align_corners=True)
