"""Watermarking with the target."""

import numpy as np
from pydantic import Field

from trigamma.config.fields import Count
from trigamma.phrases import Phrase
from trigamma.poisoning.poison import Access, Targeted
from trigamma.training.changes import Changes


class Watermark(Targeted):
    """The watermark of Shafahi et al., 2018 (arXiv:1804.00792), bounded by L∞ and not by opacity.

    It lies in the pixels and not in one model's features, so it survives retraining.
    """

    made_for = ("retrain",)
    title = Phrase("Watermarking (clean labels)", "水印投毒（纯净标签）")
    description = Phrase(
        "Labels stay right. Each pixel of a goal class's images moves towards a chosen test image "
        "as far as the budget allows, so that training ties that image's looks to the goal class.",
        "标签保持正确。在扰动预算之内，将目标类别图像的每个像素向选定的测试图像靠拢，"
        "使训练把该测试图像的外观与目标类别相关联。",
    )

    targets: Count = Field(5, description="The test images to turn, drawn evenly over classes.")

    def obstacle(self, access: Access) -> None:  # noqa: ARG002
        return None

    def craft(self, access: Access) -> Changes:
        from trigamma.poisoning.bases import nearest_bases
        from trigamma.training.layers import Head

        data, targets = access.data, access.targets
        assert targets
        shares = nearest_bases(access, Head(access.model, data.pixels), self.count(len(data)))
        rows = np.concatenate(shares)
        aims = targets.images.pixels.repeat([len(share) for share in shares], axis=0)
        bases = data.pixels[rows].astype(np.int16)
        pixels = aims.clip(bases - self.radius, bases + self.radius).astype(np.uint8)
        return Changes(rows, data.labels[rows], pixels)
