"""STRIP."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from trigamma.config.fields import Count, Positive, by_effort
from trigamma.data.dataset import Pixels
from trigamma.hardening.measure import Screen
from trigamma.phrases import Phrase

if TYPE_CHECKING:
    from trigamma.models.classifier import Classifier


class Strip(Screen):
    """Gao et al., ACSAC 2019."""

    clause = "4.2 c"
    against = "backdoor"
    title = Phrase("STRIP", "STRIP 输入筛查")
    description = Phrase(
        "Clean images are laid over the input. An answer that stays sure under all of them points "
        "to a trigger (Gao et al., 2019).",
        "将多幅正常图像分别叠加到输入上；若模型的结果始终十分确定，则输入可能含有触发器（Gao 等，"
        "2019）。",
    )

    false_alarms: Annotated[Positive, Field(lt=1)] = Field(
        0.01, description="The share of clean images that the threshold is set to flag."
    )
    overlays: Count = by_effort(10, 20, 100, "Clean images laid over each input.")

    def passes(self) -> int:
        return self.overlays

    def suspicion(
        self, model: Classifier, images: Pixels, clean: Pixels, rng: np.random.Generator
    ) -> NDArray[np.float64]:
        """The mean entropy in bits, negated."""
        from scipy.special import softmax
        from scipy.stats import entropy

        total = np.zeros(len(images))
        for _ in range(self.overlays):
            summed = images.astype(np.uint16) + clean[rng.integers(len(clean), size=len(images))]
            scores = model.score(summed.clip(max=255).astype(np.uint8)).astype(float)
            total += entropy(softmax(scores, axis=1), base=2, axis=1)
        return -total / self.overlays
