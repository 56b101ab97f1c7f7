"""Feature squeezing."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from trigamma.config.fields import Count
from trigamma.data.dataset import Pixels
from trigamma.hardening.measure import Screen
from trigamma.phrases import Phrase

if TYPE_CHECKING:
    from trigamma.models.classifier import Classifier


class FeatureSqueezing(Screen):
    """Xu, Evans and Qi, NDSS 2018, with its two local squeezers."""

    clause = "4.2 a"
    against = "adversarial"
    title = Phrase("Feature squeezing", "特征压缩")
    description = Phrase(
        "The input is shown again with fewer bits a pixel, and after a median filter. An answer "
        "that moves far points to an attack (Xu et al., 2018).",
        "对输入分别降低位深和进行中值滤波后再次识别；若模型的输出变化很大，"
        "则输入可能是攻击样本（Xu 等，2018）。",
    )

    bits: Count = Field(4, le=7, description="Bits left of each value.")
    median: Count = Field(2, ge=2, description="The side of the median filter.")

    def passes(self) -> int:
        return 3

    def suspicion(
        self,
        model: Classifier,
        images: Pixels,
        clean: Pixels,  # noqa: ARG002
        rng: np.random.Generator,  # noqa: ARG002
    ) -> NDArray[np.float64]:
        """The larger L1 distance between the probabilities before and after a squeezer."""
        from scipy.ndimage import median_filter
        from scipy.special import softmax

        step = 255 / (2**self.bits - 1)
        coarse = np.rint(np.rint(images / step) * step).astype(np.uint8)
        smooth = median_filter(images, (1, self.median, self.median, 1))
        plain, *squeezed = (
            softmax(model.score(x).astype(float), 1) for x in (images, coarse, smooth)
        )
        return np.abs(np.array(squeezed) - plain).sum(2).max(0)
