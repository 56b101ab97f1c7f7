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
    return Cell(text, png=png.encode(np.repeat(np.repeat(image, factor, 0), factor, 1)))


def difference(original: Pixels, changed: Pixels, text: Text = "") -> Cell:
    """What changed, stretched to the whole range around mid-grey."""
    change = changed.astype(np.float32) - original
    return picture(
        np.rint(127.5 + 127.5 * change / max(1, np.abs(change).max())).astype(np.uint8), text
    )
