"""Result tables: Parquet files that carry a record of how they were made."""

import itertools
import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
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
PIECE_ROWS = 256
GROUP_ROWS = 64 * PIECE_ROWS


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
    def of_log(cls, log: Sequence[Mapping[str, Any]], **facts: Any) -> "Table":
        """A table of rows that share their keys, as a training's log has them."""
        return cls.of({key: [row[key] for row in log] for key in log[0]}, **facts)

    @classmethod
    def skip(cls, reason: Phrase, **facts: Any) -> "Table":
        """What a job leaves when it turns out that it cannot be done."""
        return cls(pa.table({"sample_id": pa.array([], pa.int64())}), facts | {"skipped": reason})

    @classmethod
    def read(cls, path: Path, columns: list[str] | None = None) -> "Table":
        """A stored table, or some of its columns."""
        with pq.ParquetFile(path) as file:
            return cls(file.read(columns), json.loads(file.metadata.metadata[KEY])["facts"])

    @classmethod
    def pieces(cls, path: Path, columns: list[str] | None = None) -> Iterator["Table"]:
        """A stored table, a few rows at a time."""
        with pq.ParquetFile(path) as file:
            for batch in file.iter_batches(PIECE_ROWS, columns=columns):
                yield cls(pa.Table.from_batches([batch]))

    def part(self, rows: slice) -> "Table":
        """Some of the rows."""
        return Table(self.rows[rows], self.facts)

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
        write_parts([self], path, lambda: record)


def write_parts(parts: Iterable[Table], path: Path, record: Callable[[], dict[str, Any]]) -> int:
    """Store a table part by part, with the last part's facts. Gives the number of rows."""
    partial, count = path.with_name(f".{path.name}.partial"), 0
    parts = iter(parts)
    first = next(parts)
    try:
        with pq.ParquetWriter(partial, first.rows.schema, compression="zstd") as writer:
            for last in itertools.chain([first], parts):
                writer.write_table(last.rows.cast(writer.schema), GROUP_ROWS)
                count += len(last)
            stored = record() | {"format": FORMAT, "facts": last.facts}
            writer.add_key_value_metadata({KEY: json.dumps(stored)})
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
    return count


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
