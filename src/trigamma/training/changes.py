"""A poisoned data set, held as only the rows in which it differs from the clean one."""

import math
import tempfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trigamma.data import png
from trigamma.data.dataset import Dataset, Labels, Pixels
from trigamma.tables import Table

MOST_BYTES_IN_MEMORY = 2**30


def room_for(count: int, shape: tuple[int, ...]) -> Pixels:
    """An array for so many images, mapped from a temporary file if it is large."""
    if count * math.prod(shape) <= MOST_BYTES_IN_MEMORY:
        return np.empty((count, *shape), np.uint8)
    with tempfile.TemporaryFile() as file:
        return np.asarray(np.memmap(file, np.uint8, "w+", shape=(count, *shape)))


@dataclass(frozen=True)
class Changes:
    """Rows that replace those at `rows` of a clean set. Positions past its end are added."""

    rows: NDArray[np.int64]
    labels: Labels
    pixels: Pixels | None = None
    """None where only labels change."""

    @classmethod
    def none(cls, data: Dataset) -> "Changes":
        """The clean set itself."""
        return cls(np.empty(0, np.int64), data.labels[:0])

    def __getitem__(self, part: slice) -> "Changes":
        pixels = None if self.pixels is None else self.pixels[part]
        return Changes(self.rows[part], self.labels[part], pixels)

    def size(self, data: Dataset) -> int:
        """The number of images once the changes are made."""
        return max(len(data), int(self.rows.max(initial=-1)) + 1)

    @cached_property
    def _order(self) -> NDArray[np.int64]:
        return np.argsort(self.rows)

    def batch(self, data: Dataset, rows: NDArray[np.int64]) -> Dataset:
        """Some rows of the changed set."""
        batch = data[np.minimum(rows, len(data) - 1)]
        if len(self.rows):
            slots = np.searchsorted(self.rows, rows, sorter=self._order)
            slots = self._order[np.minimum(slots, len(self.rows) - 1)]
            changed = self.rows[slots] == rows
            batch.labels[changed] = self.labels[slots[changed]]
            if self.pixels is not None:
                batch.pixels[changed] = self.pixels[slots[changed]]
        return batch

    def to_table(self, data: Dataset, sample_ids: NDArray[np.int64], **facts: Any) -> Table:
        """As stored. `sample_ids` gives each row of `data` its position in the split as read."""
        clean = np.minimum(self.rows, len(data) - 1)
        added = self.rows >= len(data)
        columns = {
            "row": self.rows,
            "sample_id": np.ma.masked_array(sample_ids[clean], added),
            "original_label": np.ma.masked_array(data.labels[clean], added),
            "label": self.labels,
        }
        images = {} if self.pixels is None else {"image": png.to_column(self.pixels)}
        return Table.of(columns | images, clean_images=len(data), **facts)

    @classmethod
    def from_table(cls, table: Table) -> "Changes":
        """The reverse of `to_table`."""
        has_images = "image" in table.rows.column_names and len(table)
        pixels = png.from_column(table.rows["image"]) if has_images else None
        return cls(table["row"], table["label"], pixels)

    @classmethod
    def read(cls, path: Path) -> "Changes":
        """A stored table, decoded a few rows at a time."""
        table, pixels, done = Table.read(path, ["row", "label"]), None, 0
        for piece in map(cls.from_table, Table.pieces(path)):
            if piece.pixels is None:
                break
            pixels = room_for(len(table), piece.pixels.shape[1:]) if pixels is None else pixels
            pixels[done : done + len(piece.rows)] = piece.pixels
            done += len(piece.rows)
        return cls(table["row"], table["label"], pixels)
