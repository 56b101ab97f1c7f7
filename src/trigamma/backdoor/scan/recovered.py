"""A trigger that the scan found, and the table that keeps them."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

from trigamma.backdoor.stamping import blend, others, scrambled, to_levels
from trigamma.backdoor.trigger import Trigger
from trigamma.data import png
from trigamma.data.dataset import Pixels
from trigamma.phrases import Phrase
from trigamma.tables import Table

FormName = Literal["patch", "pattern"]
ZERO = 128
"""The level at which a pattern's picture adds nothing."""


class Recovered(Trigger):
    """A `patch` is pasted through its mask. A `pattern` is added, less `ZERO`."""

    title = Phrase("Recovered trigger", "逆向还原的触发器")
    description = Phrase(
        "For each candidate class, the scan seeks the smallest patch and the faintest whole-image "
        "pattern that send most images there. The most suspicious one is tested on images that "
        "the search did not see. This goes beyond the standard.",
        "扫描针对每个候选类别，搜索能使大多数图像被识别为该类别的最小图块和最微弱的全图图案，"
        "并在搜索未使用的图像上测试其中最可疑的一个。此项超出标准要求。",
    )

    method: str = "scan"
    target: int = 0
    form: FormName
    size: float
    """The share of the image that a patch covers, or a pattern's root mean square from 0 to 1."""
    evidence: dict[str, float] = {}
    """What `verdict.suspicion` weighs."""
    suspicion: float = 0

    @property
    def picture(self) -> Pixels:
        """H × W × C."""
        return self._state["picture"]

    @property
    def mask(self) -> Pixels:
        """H × W × 1. A pattern's is all zero."""
        return self._state["mask"]

    def layers(self) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """The opacity and offset with which an image becomes `image * (1 - opacity) + offset`."""
        opacity = np.divide(self.mask, 255, dtype=np.float32)
        picture = self.picture.astype(np.float32)
        return opacity, opacity * picture if self.form == "patch" else picture - ZERO

    def stamp(self, pixels: Pixels) -> Pixels:
        opacity, offset = self.layers()
        return to_levels(pixels * (1 - opacity) + offset)

    def neutral(self, pixels: Pixels, rng: np.random.Generator) -> Pixels:
        if self.form == "patch":
            return to_levels(blend(pixels, others(pixels, rng), self.layers()[0]))
        return scrambled(pixels, self.stamp(pixels), rng)


FIELDS = ("form", "target", "size", "suspicion", "evidence")
PICTURES = ("picture", "mask")


def to_table(triggers: list[Recovered], **facts: object) -> Table:
    """A row for each trigger."""
    columns = {key: [getattr(trigger, key) for trigger in triggers] for key in FIELDS}
    pictures = {key: png.to_column(getattr(t, key) for t in triggers) for key in PICTURES}
    return Table.of(columns | pictures, **facts)


def from_table(table: Table) -> list[Recovered]:
    """The reverse of `to_table`. A scan that was skipped has none."""
    if table.skipped:
        return []
    pictures = {key: png.from_column(table.rows[key]) for key in PICTURES}
    return [
        Recovered(**row).having({key: images[index] for key, images in pictures.items()})
        for index, row in enumerate(table.rows.select(FIELDS).to_pylist())
    ]
