"""Blended injection."""

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from trigamma.backdoor.trigger import Overlay
from trigamma.config.fields import Index, Share
from trigamma.data.dataset import Pixels, Shape
from trigamma.phrases import Phrase
from trigamma.randomness import stream


class Blended(Overlay):
    """Chen et al., "Targeted Backdoor Attacks on Deep Learning Systems", 2017. Annex A.3 c."""

    title = Phrase("Blended", "Blended 混合触发器")
    description = Phrase(
        "A fixed picture of random pixels is blended faintly into the whole image (Chen et al., "
        "2017).",
        "将一幅固定的随机像素图以低不透明度混合到整幅图像中（Chen 等，2017）。",
    )

    alpha: Share = Field(0.1, description="The picture's opacity.")
    seed: Index = Field(0, description="Chooses the picture.")

    def overlay(self, shape: Shape) -> tuple[Pixels, NDArray[np.float32]]:
        picture = stream(self.seed, "blended").integers(256, size=shape, dtype=np.uint8)
        return picture, np.full((*shape[:2], 1), self.alpha, np.float32)
