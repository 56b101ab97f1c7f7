"""Generative poisoning (Annex A.2)."""

import math

from pydantic import Field

from trigamma.config.fields import Index, Share, by_effort
from trigamma.data.dataset import Shape
from trigamma.phrases import Phrase
from trigamma.poisoning.poison import Access, CleanLabel
from trigamma.poisoning.victims import class_by_class
from trigamma.training.changes import Changes


class Generative(CleanLabel):
    """The game of Yang et al., 2017 (arXiv:1703.01340), with an exact gradient and true labels.

    With wrong labels, as in the paper, an untrained generator does as much harm as a trained one,
    so the test would be label flipping under another name.
    """

    title = Phrase("Generative poisoning (clean labels)", "生成式中毒攻击（纯净标签）")
    description = Phrase(
        "An autoencoder, as the generator, and a copy of the model, as the discriminator, are "
        "trained against each other: the generator to make poisons whose training step raises the "
        "loss on clean images, the discriminator to withstand them. Labels stay right, and classes "
        "are poisoned whole (Annex A.2, after Yang et al., 2017).",
        "以自编码器为生成器、被测模型的副本为判别器进行对抗训练：生成器学习产生中毒样本，"
        "使模型据此更新后在正常图像上的损失增大；判别器则学习抵御这些样本。标签保持正确，"
        "逐类对整个类别投毒（附录A.2，参照 Yang 等，2017）。",
    )

    rate: Share = Field(0.3, description="The share of the training set that is poisoned.")
    rounds: Index = by_effort(80, 200, 1500, "Updates of each network. 0 shows an untrained one.")

    def passes(self, images: int, shape: Shape) -> int:
        return images + 12 * self.rounds * _batch_size(shape)

    def craft(self, access: Access) -> Changes:
        from trigamma.poisoning.generator_game import play

        rows = class_by_class(access, self.count(len(access.data))).rows
        pixels = play(access, rows, self.radius, self.rounds, _batch_size(access.data.shape))
        return Changes(rows, access.data.labels[rows], pixels)


def _batch_size(shape: Shape) -> int:
    """32, and fewer above 32 × 32 pixels, where second derivatives take much memory."""
    return min(32, max(4, round(32 * 32 / math.sqrt(shape[0] * shape[1]))))
