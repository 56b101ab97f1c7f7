"""BadNets."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from trigamma.backdoor.stamping import place
from trigamma.backdoor.trigger import Overlay
from trigamma.config.fields import Count, Index, Share
from trigamma.data.dataset import Pixels, Shape
from trigamma.errors import InputError
from trigamma.phrases import Phrase
from trigamma.randomness import stream


class BadNets(Overlay):
    """Gu et al., "BadNets", 2017. Annex A.3 c."""

    title = Phrase("BadNets", "BadNets 图块触发器")
    description = Phrase(
        "A small square patch at a fixed place in the image (Gu et al., 2017).",
        "在图像的固定位置放置方形小图块（Gu 等，2017）。",
    )

    size: Count | None = Field(
        None, description="The patch's side in pixels. Default: a tenth of the image's, at least 3."
    )
    pattern: Literal["chequer", "white", "random"] = Field(
        "chequer", description="What the patch shows."
    )
    position: tuple[Share, Share] = Field(
        (1, 1), description="Down and across: [0, 0] is the top left, [1, 1] the bottom right."
    )
    seed: Index | None = Field(None, description="Chooses a random pattern.")

    def overlay(self, shape: Shape) -> tuple[Pixels, NDArray[np.float32]]:
        side = self.size or max(3, round(min(shape[:2]) / 10))
        if side > min(shape[:2]):
            raise InputError(f"a patch of {side} pixels does not fit {shape[0]}×{shape[1]} images")
        where = place((side, side), shape, self.position)
        picture, opacity = np.zeros(shape, np.uint8), np.zeros((*shape[:2], 1), np.float32)
        picture[where], opacity[where] = 255 * self._patch(side, shape[2]), 1
        return picture, opacity

    def _patch(self, side: int, channels: int) -> NDArray[np.int64]:
        if self.pattern == "random":
            return stream(self.seed or 0, "badnets").integers(2, size=(side, side, channels))
        if self.pattern == "white":
            return np.ones((side, side, 1), np.int64)
        # Three cells along each side, with white corners.
        cells = np.arange(side) * min(3, side) // side
        return ((cells[:, None] + cells + 1) % 2)[..., None]
