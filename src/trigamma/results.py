"""An output folder, read by the names in `layout`. Nothing is ever found by listing it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.parquet as pq

from trigamma import layout
from trigamma.data import png
from trigamma.data.dataset import Pixels, Shape
from trigamma.tables import Table, read_facts


@dataclass(frozen=True)
class Results:
    """The tables under `root`."""

    root: Path

    def path(self, pattern: str, **wildcards: object) -> Path:
        """Where a result lies."""
        return self.root / pattern.format(**wildcards)

    def table(self, pattern: str, **wildcards: object) -> Table:
        """A table without its images, which no score needs."""
        path = self.path(pattern, **wildcards)
        return Table.read(path, [f.name for f in pq.read_schema(path) if f.type != png.IMAGE])

    def images(
        self, pattern: str, rows: Sequence[int], column: str = "image", **wildcards: object
    ) -> Pixels:
        """Some of a table's images. No others are held in memory."""
        from pyarrow.dataset import dataset

        table = dataset(self.path(pattern, **wildcards))
        return png.from_column(table.take(list(rows), columns=[column])[column])

    def pixels(self, split: str = "test") -> Pixels:
        """A split's images by `sample_id`, mapped from disk."""
        return np.load(self.path(layout.PIXELS, split=split), mmap_mode="r")

    def facts(self, pattern: str, **wildcards: object) -> dict[str, Any]:
        """A table's facts."""
        return read_facts(self.path(pattern, **wildcards))

    @property
    def shape(self) -> Shape:
        """The shape of one image at the model's input."""
        height, width, channels = self.facts(layout.DATA, split="test")["shape"]
        return height, width, channels
