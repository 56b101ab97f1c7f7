"""Result tables: Parquet files that carry a record of how they were made."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from trigamma.phrases import Phrase

FORMAT = 1
KEY = b"trigamma"


@dataclass(frozen=True)
class Table:
    """Rows, and the facts that hold for them all."""

    rows: pa.Table
    facts: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, columns: Mapping[str, Any], **facts: Any) -> "Table":
        """A table of arrays or lists. A matrix becomes a column of lists."""
        return cls(pa.table({name: _column(values) for name, values in columns.items()}), facts)

    @classmethod
    def skip(cls, reason: Phrase, **facts: Any) -> "Table":
        """What a job leaves when it turns out that it cannot be done."""
        return cls(pa.table({"sample_id": pa.array([], pa.int64())}), facts | {"skipped": reason})

    @classmethod
    def read(cls, path: Path, columns: list[str] | None = None) -> "Table":
        """A stored table, or some of its columns."""
        with pq.ParquetFile(path) as file:
            return cls(file.read(columns), json.loads(file.metadata.metadata[KEY])["facts"])

    @property
    def skipped(self) -> Phrase | None:
        """Why the job was not done, if it was not."""
        return Phrase(*self.facts["skipped"]) if "skipped" in self.facts else None

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, name: str) -> NDArray[Any]:
        column = self.rows[name].combine_chunks()
        if pa.types.is_fixed_size_list(column.type):
            flat = column.flatten().to_numpy(zero_copy_only=False)
            return flat.reshape(len(column), column.type.list_size)
        return column.to_numpy(zero_copy_only=False)

    def write(self, path: Path, record: dict[str, Any]) -> None:
        """Store the table so that it appears whole or not at all."""
        metadata = {KEY: json.dumps(record | {"format": FORMAT, "facts": self.facts})}
        partial = path.with_name(f".{path.name}.partial")
        pq.write_table(self.rows.replace_schema_metadata(metadata), partial, compression="zstd")
        partial.replace(path)


def read_record(path: Path) -> dict[str, Any]:
    """A table's record: `format`, `facts`, `stamp`, `files`, `machine`, `seconds`, `finished`."""
    return json.loads(pq.read_metadata(path).metadata[KEY])


def read_facts(path: Path) -> dict[str, Any]:
    """A table's facts, without its rows."""
    return read_record(path)["facts"]


def _column(values: Any) -> Any:
    if isinstance(values, np.ndarray) and values.ndim == 2:
        return pa.FixedSizeListArray.from_arrays(pa.array(values.ravel()), values.shape[1])
    return values
