"""AdvGAN: a generator that learns to turn an image into its own perturbation."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from trigamma.adversarial.attack import LearnedAttack
from trigamma.config.fields import Count, NonNegative, Positive, by_effort
from trigamma.errors import InputError
from trigamma.lazy import torch
from trigamma.phrases import Phrase

if TYPE_CHECKING:
    from torch import Tensor

    from trigamma.adversarial.search import Search
    from trigamma.data.dataset import Dataset, Shape
    from trigamma.models.classifier import Classifier


class AdvGAN(LearnedAttack):
    """Xiao et al., "Generating Adversarial Examples with Adversarial Networks", IJCAI 2018."""

    family = "generative"
    tier = 2
    title = Phrase("AdvGAN", "生成对抗网络攻击（AdvGAN）")
    description = Phrase(
        "A generator is trained against the model and a discriminator, on images other than the "
        "seeds, with adversarial, GAN and hinge losses. It then perturbs each seed in one pass "
        "(Xiao et al., 2018).",
        "在种子样本之外的图像上，以对抗损失、GAN 损失和铰链损失，针对被测模型与判别器训练生成器；"
        "随后由生成器一次前向计算得到每个种子样本的扰动（Xiao 等，2018）。",
    )

    norm: Literal["linf", "l2"] = Field("linf", description="The norm of the budget.")
    training_passes: Count = by_effort(
        8_000,
        36_000,
        200_000,
        "Forward and backward passes of the model in training. Above 32 × 32 pixels, the number "
        "falls in proportion to the image's side.",
    )
    learning_rate: Positive = Field(3e-3, description="Adam's rate, for both networks.")
    gan_weight: NonNegative = Field(0.01, description="α, the weight of the GAN loss.")
    hinge_weight: NonNegative = Field(0.1, description="β, the weight of the hinge loss.")

    def passes(self, classes: int) -> int:  # noqa: ARG002
        return 1

    def learning_passes(self, shape: Shape) -> int:
        return int(self.training_passes / max(1, math.sqrt(math.prod(shape[:2])) / 32))

    def learn(
        self, model: Classifier, data: Dataset, seed: int
    ) -> tuple[dict[str, Tensor], list[dict[str, float]]]:
        from trigamma.adversarial.advgan_training import Recipe, train
        from trigamma.adversarial.balls import ball_of

        if not len(data):
            raise InputError("advgan: no images are left to train its generator; give `data.train`")
        passes = self.learning_passes(data.shape)
        recipe = Recipe(passes, self.learning_rate, self.gan_weight, self.hinge_weight)
        return train(model, data, ball_of(self.budget(data.shape), data.shape), recipe, seed)

    def run(self, search: Search) -> None:
        from trigamma.adversarial.advgan_networks import Generator, perturb

        rows = search.start()
        if not len(rows):
            return
        with torch.random.fork_rng(devices=[]):
            generator = Generator(rows.original.shape[1])
        generator.load_state_dict(search.learned)
        generator.to(rows.original.device).requires_grad_(False)
        change = torch.cat([generator(part) for part in rows.original.split(search.batch_size)])
        search.evaluate(rows, perturb(rows.original, change, search.ball))
