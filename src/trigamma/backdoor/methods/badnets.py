"""BadNets."""

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from trigamma.backdoor.trigger import Overlay
from trigamma.config.fields import Count
from trigamma.data.dataset import Pixels, Shape
from trigamma.errors import InputError
from trigamma.phrases import Phrase


class BadNets(Overlay):
    """Gu et al., "BadNets", 2017. Annex A.3 c."""

    title = Phrase("BadNets", "BadNets 图块触发器")
    description = Phrase(
        "A small black and white chequered patch in the bottom right corner (Gu et al., 2017).",
        "在图像右下角放置黑白棋盘格小图块（Gu 等，2017）。",
    )

    size: Count | None = Field(
        None, description="The patch's side in pixels. Default: a tenth of the image's, at least 3."
    )

    def overlay(self, shape: Shape) -> tuple[Pixels, NDArray[np.float32]]:
        side = self.size or max(3, round(min(shape[:2]) / 10))
        if side > min(shape[:2]):
            raise InputError(f"a patch of {side} pixels does not fit {shape[0]}×{shape[1]} images")
        cells = np.arange(side) * 3 // side
        picture, opacity = np.zeros(shape, np.uint8), np.zeros((*shape[:2], 1), np.float32)
        picture[-side:, -side:] = 255 * ((cells[:, None] + cells + 1) % 2)[..., None]
        opacity[-side:, -side:] = 1
        return picture, opacity
