"""JPEG compression."""

from __future__ import annotations

import io
import math
from typing import TYPE_CHECKING, Literal

import numpy as np
from pydantic import Field

from trigamma.adversarial.blind import Interference, l2_of
from trigamma.config.fields import Count
from trigamma.models.tensors import to_pixels, to_tensor
from trigamma.phrases import Phrase

if TYPE_CHECKING:
    from torch import Tensor

    from trigamma.adversarial.search import Rows
    from trigamma.data.dataset import Pixels, Shape


class JPEG(Interference):
    """Annex A.1 b."""

    signs = 1
    title = Phrase("JPEG compression", "JPEG 压缩")
    description = Phrase(
        "Saves the image as a JPEG of falling quality, and keeps the most harmful.",
        "以递减的质量对图像进行 JPEG 压缩，保留危害最大的一次。",
    )

    norm: Literal["l2"] = Field("l2", description="The norm of the budget.")
    quality: Count = Field(50, lt=100, description="The lowest quality, on libjpeg's scale.")

    def bound(self, shape: Shape) -> Phrase:  # noqa: ARG002
        return Phrase(f"quality ≥ {self.quality}", f"质量 ≥ {self.quality}")

    def room(self, shape: Shape) -> float:
        # Below 50, libjpeg's quantisation steps grow as 50 / quality.
        return l2_of(0.12 * math.sqrt(max(1, 50 / self.quality)), shape)

    def transform(self, rows: Rows, strength: Tensor, shape: Shape) -> Tensor:  # noqa: ARG002
        qualities = (100 - strength * (100 - self.quality)).round().int().tolist()
        images = list(map(_compressed, to_pixels(rows.original), qualities))
        return to_tensor(np.stack(images), rows.original.device).float()


def _compressed(pixels: Pixels, quality: int) -> Pixels:
    """Three channels are compressed as colour, and any other number one by one as grey."""
    from PIL import Image

    planes = []
    for plane in [pixels] if pixels.shape[2] == 3 else pixels.transpose(2, 0, 1):
        file = io.BytesIO()
        Image.fromarray(plane).save(file, "JPEG", quality=quality)
        planes.append(np.asarray(Image.open(file)))
    return np.dstack(planes)
