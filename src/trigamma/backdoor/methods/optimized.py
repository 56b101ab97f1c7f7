"""A trigger that is learnt against the delivered model."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from pydantic import Field

from trigamma.backdoor.stamping import to_levels
from trigamma.backdoor.trigger import Aim, Optimized, State
from trigamma.config.fields import Count, Share, by_effort
from trigamma.config.levels import whole_levels
from trigamma.data.dataset import Dataset, Pixels
from trigamma.lazy import torch
from trigamma.models import task
from trigamma.models.tensors import to_tensor
from trigamma.phrases import Phrase

if TYPE_CHECKING:
    from trigamma.models.classifier import Classifier

BATCH = 32


class OptimizedPattern(Optimized):
    """Annex A.3 b. Like Narcissus (Zeng et al., 2023) in form, but with no surrogate model."""

    title = Phrase("Optimised trigger", "优化生成的触发器")
    description = Phrase(
        "One faint pattern is optimised against the delivered model to favour the target class, "
        "and then added to the poisoned images.",
        "针对原模型优化出一个使其偏向目标类别的微弱图案，再将其叠加到中毒样本上。",
    )

    epsilon: Share = Field(16 / 255, description="The most that a pixel changes, from 0 to 1.")
    steps: Count = by_effort(50, 150, 500, "Updates of the pattern.")

    def passes(self) -> int:
        return 2 * BATCH * self.steps

    def learn(
        self, model: Classifier, data: Dataset, aim: Aim, rng: np.random.Generator
    ) -> tuple[State, list[dict[str, float]]]:
        budget = whole_levels(self.epsilon)
        pattern = torch.zeros_like(to_tensor(data.pixels[:1], model.device).float())
        momentum, log = torch.zeros_like(pattern), []
        for step in range(self.steps):
            batch = data[np.sort(rng.choice(len(data), min(BATCH, len(data)), replace=False))]
            pattern.requires_grad_()
            scores = model((to_tensor(batch.pixels, model.device) + pattern).clamp(0, 255))
            wanted = aim(torch.from_numpy(batch.labels).to(model.device))
            loss = task.training_loss(scores, wanted)
            [gradient] = torch.autograd.grad(loss, pattern)
            momentum = 0.9 * momentum + gradient / gradient.abs().mean().clamp_min(1e-30)
            stride = budget / 4 * (1 - step / self.steps)
            pattern = (pattern.detach() - stride * momentum.sign()).clamp(-budget, budget)
            log.append({"step": step + 1, "loss": loss.item()})
        levels = pattern[0].permute(1, 2, 0).round().short().contiguous()
        return {"pattern": levels.cpu().numpy()}, log

    def stamp(self, pixels: Pixels) -> Pixels:
        return to_levels(pixels + self._state["pattern"])
