"""Images in the report's tables."""

import numpy as np

from trigamma.data import png
from trigamma.data.dataset import Pixels
from trigamma.report.document import Cell, Text

SIDE = 112
"""Smaller images are enlarged by whole pixels, since a word processor would blur them."""


def picture(image: Pixels, text: Text = "") -> Cell:
    """One H × W × C image, with text under it."""
    factor = max(1, -(-SIDE // max(image.shape[:2])))
    content = png.encode(np.repeat(np.repeat(image, factor, 0), factor, 1))
    return Cell(text, png=content, large=factor == 1)


def difference(original: Pixels, changed: Pixels, text: Text = "") -> Cell:
    """What changed, stretched around mid-grey. The largest hundredth of the changes saturate."""
    change = changed.astype(np.float32) - original
    scale = np.quantile(np.abs(change[change != 0]), 0.99) if change.any() else 1
    return picture(np.rint(127.5 + 127.5 * (change / scale).clip(-1, 1)).astype(np.uint8), text)
