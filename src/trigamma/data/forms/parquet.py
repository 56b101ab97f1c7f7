"""Parquet with encoded images in a column, as Hugging Face `datasets` writes it."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from trigamma.config import columns
from trigamma.config.data import DataSource
from trigamma.data import limits
from trigamma.data.labels import from_flags, from_values
from trigamma.data.listing import Listing, pick
from trigamma.errors import InputError

BATCH_ROWS = 64


def list_parquet(source: DataSource, multilabel: bool, labelled: bool = True) -> Listing:
    """The images of one file, in the order of its rows."""
    return _list(source, {"": source.path}, source.split, multilabel, labelled)


def list_shards(source: DataSource, shards: list[str], multilabel: bool, labelled: bool) -> Listing:
    """The images of the files in a folder. A file's path may show its split."""
    known = "|".join(map(re.escape, filter(None, [source.split, *columns.SPLITS])))
    words = [re.findall(rf"(?i)(?<![a-z])({known})(?![a-z])", shard) for shard in shards]
    split = source.split
    if any(words):
        chosen = columns.choose_split([found[-1] if found else "" for found in words], split)
        shards, split = [shards[i] for i in chosen or range(len(shards))], "all"
    if len(folders := sorted({str(Path(shard).parent) for shard in shards})) > 1:
        raise InputError(f"it has Parquet files in {columns.quote(folders)}; name one folder")
    files = {f"{shard} ": source.path / shard for shard in shards}
    return _list(source, files, split, multilabel, labelled)


def _list(
    source: DataSource, files: dict[str, Path], split: str | None, multilabel: bool, labelled: bool
) -> Listing:
    schema, counts = _survey(files)
    image = _image_column(schema, source.image_column)
    given = source.label_column
    wanted = [
        schema.names[columns.find_column(schema.names, name, columns.LABEL_NAMES, "label_column")]
        for name in (given if isinstance(given, list) else [given])
        if labelled
    ]

    def cells(column: str) -> Iterator[Any]:
        for path in files.values():
            # Without a buffer, Arrow reads a row group whole, and many files have only one.
            with pq.ParquetFile(path, buffer_size=2**20, pre_buffer=False) as file:
                for batch in file.iter_batches(BATCH_ROWS, columns=[column], use_threads=False):
                    yield from batch.column(0).to_pylist()

    origins = [f"{shard}{image}[{row}]" for shard in files for row in range(counts[shard])]
    marks = columns.matching(schema.names, columns.SPLIT_NAMES)
    splits = [str(cell) for cell in cells(schema.names[marks[0]])] if marks else None
    kept = columns.choose_split(splits, split) or range(len(origins))
    origins = [origins[row] for row in kept]
    values = [list(pick(cells(name), kept)) for name in wanted]
    if not labelled:
        labels = None
    elif isinstance(given, list) and origins:
        labels = from_flags(list(zip(*values, strict=True)), origins, wanted)
    else:
        names, separator = _class_names(schema, wanted[0]), source.label_separator
        labels = from_values(values[0], origins, names, multilabel=multilabel, separator=separator)

    def content(cell: Any, row: int) -> bytes:
        if (found := cell.get("bytes") if isinstance(cell, dict) else cell) is None:
            raise InputError(
                f"{origins[row]} holds no image bytes; embed the images, "
                "or list the files in a CSV manifest"
            )
        return found

    return Listing(
        origins,
        labels,
        lambda rows: map(content, pick(cells(image), (kept[row] for row in rows)), rows),
    )


def _survey(files: dict[str, Path]) -> tuple[pa.Schema, dict[str, int]]:
    """The schema that the files share, and the number of rows in each."""
    schemas, counts = [], {}
    for shard, path in files.items():
        with pq.ParquetFile(path) as file:
            schemas.append(schema := file.schema_arrow)
            counts[shard] = file.metadata.num_rows
            for group in range(file.num_row_groups):
                size = file.metadata.row_group(group).total_byte_size
                mend = "write it with a smaller row_group_size"
                limits.enforce(size, limits.IN_MEMORY_BYTES, "bytes in a row group", mend)
        if schema.names != schemas[0].names or _features(schema) != _features(schemas[0]):
            raise InputError(f"{shard}has other columns or classes than the first file; move it")
    limits.enforce(sum(counts.values()), limits.IMAGES, "images", "use a part of them")
    return schemas[0], counts


def _image_column(schema: pa.Schema, given: str | None) -> str:
    def encoded(kind: pa.DataType) -> bool:
        if pa.types.is_struct(kind):
            return kind.get_field_index("bytes") >= 0
        return kind in (pa.binary(), pa.large_binary(), pa.binary_view())

    names = [field.name for field in schema if encoded(field.type)]
    if not names:
        raise InputError(
            f"none of its columns {columns.quote(schema.names)} holds encoded images; store them "
            "as struct<bytes, path>, or use a CSV manifest for paths and .npz for arrays"
        )
    usual = names if len(names) == 1 else columns.IMAGE_NAMES
    return names[columns.find_column(names, given, usual, "image_column")]


def _features(schema: pa.Schema) -> dict[str, Any]:
    described = json.loads((schema.metadata or {}).get(b"huggingface", "{}"))
    return described.get("info", {}).get("features") or {}


def _class_names(schema: pa.Schema, column: str) -> list[str] | None:
    """The names of a ClassLabel, or of a list of them."""
    feature = _features(schema).get(column, {})
    feature = feature[0] if isinstance(feature, list) else feature.get("feature", feature)
    return [str(name) for name in feature.get("names") or ()] or None
