"""Edits to an output folder by someone who knows how it is checked."""

import json

import pyarrow as pa
import pyarrow.parquet as pq

from trigamma.digests import digest_file
from trigamma.tables import KEY, Table, read_record


def rewrite(path, rows=lambda rows: rows, record=lambda _: None):
    """`rows` gives the new rows, and `record` changes the record in place."""
    stored, table = read_record(path), pq.read_table(path)
    record(stored)
    Table(rows(table.replace_schema_metadata()), stored["facts"]).write(path, stored)


def setting(row, **values):
    """A change to one row. `row` may be a function that finds it."""

    def change(table):
        listed = table.to_pylist()
        chosen = listed[row] if isinstance(row, int) else next(filter(row, listed))
        chosen |= {k: v(chosen) if callable(v) else v for k, v in values.items()}
        return pa.Table.from_pylist(listed, table.schema)

    return change


def reseal(root):
    """Bring every recorded digest up to date."""
    done = set()

    def seal(path):
        if path in done or path.suffix != ".parquet" or not path.exists():
            return
        done.add(path)
        files = json.loads((pq.read_metadata(path).metadata or {}).get(KEY, "{}")).get("files", {})
        # A hardened model's own tables name their files from its folder.
        bases = [p for p in path.parents if (p / "scores.parquet").exists()]
        base = next(p for p in bases if all((p / name).exists() for name in files))
        for name in files:
            seal((base / name).resolve())
        digests = {name: digest_file(base / name) for name in files}
        if digests != files:
            rewrite(path, record=lambda record: record.update(files=digests))

    seal(root / "report/report.parquet")
