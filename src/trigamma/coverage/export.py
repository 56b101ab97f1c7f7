"""Step 5: the enlarged test set, as a Parquet file that `data.test` reads."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa

from trigamma.data import png
from trigamma.data.dataset import Dataset
from trigamma.tables import Table, write_parts

GROUP_BYTES = 2**24


def export(test: Dataset, mutants: pa.Table, classes: list[str] | None, path: Path) -> None:
    """The test images in order, then the mutants. Without `classes` there are no labels."""
    fields = {"image": png.IMAGE, "seed_id": pa.int64(), "mutator": pa.string()}
    features: dict[str, object] = {"image": {"_type": "Image"}}
    if classes:
        label = {"_type": "ClassLabel", "names": classes}
        several = test.labels.ndim == 2
        fields["label"] = pa.list_(pa.int64()) if several else pa.int64()
        features["label"] = {"_type": "Sequence", "feature": label} if several else label
    schema = pa.schema(fields, {"huggingface": json.dumps({"info": {"features": features}})})

    def tables() -> Iterator[Table]:
        for images, ids, mutators in _parts(test, mutants):
            columns = {"image": images, "seed_id": ids, "mutator": mutators}
            if classes:
                labels = test.labels[ids]
                columns["label"] = labels if labels.ndim == 1 else list(map(np.flatnonzero, labels))
            yield Table(pa.table(columns, schema))

    write_parts(tables(), path, dict)


def _parts(test: Dataset, mutants: pa.Table) -> Iterator[tuple[pa.Array, pa.Array, pa.Array]]:
    step = max(1, GROUP_BYTES // test.pixels[0].size)
    for start in range(0, len(test), step):
        ids = np.arange(start, min(start + step, len(test)))
        yield png.to_column(test.pixels[ids]), ids, pa.nulls(len(ids), pa.string())
    for part in mutants.to_batches(step):
        yield part["image"], part["sample_id"].to_numpy(), part["mutator"]
