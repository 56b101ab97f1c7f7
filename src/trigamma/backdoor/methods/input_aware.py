"""The input-aware dynamic backdoor."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from pydantic import Field

from trigamma.backdoor.stamping import others
from trigamma.backdoor.trigger import Aim, InLoop, Planting, State, shares
from trigamma.config.fields import Count, NonNegative, Share
from trigamma.data.dataset import Dataset, Pixels
from trigamma.lazy import torch
from trigamma.models import task
from trigamma.models.tensors import to_pixels, to_tensor
from trigamma.phrases import Phrase
from trigamma.randomness import draw_seed

if TYPE_CHECKING:
    from torch import Tensor

    from trigamma.backdoor.generators import TriggerGenerator
    from trigamma.models.classifier import Classifier

LEARNING_RATE = 0.01
BETAS = (0.5, 0.9)
MASK_BATCH = 32
SPARSITY_WEIGHT = 100


class InputAware(InLoop):
    """Nguyen and Tran, "Input-Aware Dynamic Backdoor Attack", 2020. Annex A.3 a."""

    family = "input_dependent"
    learns = True
    title = Phrase("Input-aware", "输入相关的动态触发器")
    description = Phrase(
        "A generator, trained with the model, gives each image a trigger of its own. Cross-trigger "
        "training teaches the model to ignore another image's trigger (Nguyen and Tran, 2020).",
        "与模型联合训练的生成器为每幅图像生成各自的触发器；交叉触发训练使模型忽略其他图像的触发器"
        "（Nguyen 与 Tran，2020）。",
    )

    cross_rate: Share = Field(0.1, description="The share trained with another image's trigger.")
    mask_density: Share = Field(0.032, description="The share of an image that a mask may cover.")
    diversity: NonNegative = Field(1, description="The weight of the diversity loss.")
    mask_steps: Count = Field(150, description="Updates of the mask generator, which learns first.")

    def stamp(self, pixels: Pixels) -> Pixels:
        return self._under(pixels, pixels)

    def neutral(self, pixels: Pixels, rng: np.random.Generator) -> Pixels:
        """The paper's cross-trigger test: each image with another's trigger."""
        return self._under(pixels, others(pixels, rng))

    def planting(
        self, data: Dataset, aim: Aim, model: Classifier, rng: np.random.Generator
    ) -> Planting:
        from trigamma.backdoor.generators import TriggerGenerator, sameness
        from trigamma.training.optimizers import Adam

        torch.manual_seed(draw_seed(rng))
        generator = TriggerGenerator(data.shape[2]).to(model.device)
        self._learn_masks(generator, data, model.device, rng)

        def objective(model: Classifier, images: Tensor, labels: Tensor) -> Tensor:
            attacked, crossed = shares(len(images), self.rate, self.cross_rate)
            if not crossed:
                return task.training_loss(model(images), labels)
            sources = torch.cat([images[:attacked], images.roll(-crossed, 0)[attacked:crossed]])
            stamped, patterns = generator(images[:crossed], sources)
            wanted = torch.cat([aim(labels[:attacked]), labels[attacked:]])
            loss = task.training_loss(model(torch.cat([stamped, images[crossed:]])), wanted)
            return loss + self.diversity * sameness(sources, patterns)

        def state() -> State:
            return {k: v.cpu().contiguous().numpy() for k, v in generator.state_dict().items()}

        optimizer = Adam(generator.patterns.parameters(), LEARNING_RATE / 5, BETAS)
        return Planting(objective, [optimizer], state)

    def _learn_masks(
        self,
        generator: TriggerGenerator,
        data: Dataset,
        device: torch.device,
        rng: np.random.Generator,
    ) -> None:
        from trigamma.backdoor.generators import sameness
        from trigamma.training.optimizers import Adam

        optimizer = Adam(generator.masks.parameters(), LEARNING_RATE, BETAS)
        for step in range(self.mask_steps):
            optimizer.lr = LEARNING_RATE * (1 - step / self.mask_steps)
            images = to_tensor(data.pixels[rng.integers(len(data), size=MASK_BATCH)], device)
            masks = generator.mask(images)
            excess = (masks.mean((1, 2, 3)) - self.mask_density).relu().mean()
            (sameness(images, masks) + SPARSITY_WEIGHT * excess).backward()
            optimizer.step()
        generator.masks.requires_grad_(False)

    def _under(self, pixels: Pixels, sources: Pixels) -> Pixels:
        from trigamma.backdoor.generators import TriggerGenerator

        generator, cpu = TriggerGenerator(pixels.shape[3]), torch.device("cpu")
        generator.load_state_dict({k: torch.tensor(v) for k, v in self._state.items()})
        with torch.no_grad():
            return to_pixels(generator(to_tensor(pixels, cpu), to_tensor(sources, cpu))[0])
