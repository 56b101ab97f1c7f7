"""Bring one split to the model's input size, once."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from trigamma.config.data import DataSource
from trigamma.data.halves import set_aside
from trigamma.data.read import read_dataset
from trigamma.steps.progress import Progress
from trigamma.steps.stored import open_card
from trigamma.tables import Table


def run(
    source: DataSource,
    classes: list[str] | None,
    card: Path,
    pixels: Path,
    workers: int = 1,
    half: bool = False,
) -> Table:
    """A row for each image, or for each of the `half` that is not set aside.

    The pixels go in an array file beside the table.
    """
    spec = open_card(card).input.with_classes(classes)
    catalogue = read_dataset(
        source, spec, pixels, workers=workers, progress=Progress(None, "images")
    )
    stated = [names[0] for names in spec.classes] if spec.classes else None
    columns = {
        "sample_id": np.arange(len(catalogue.labels)),
        "sample_digest": catalogue.digests,
        "label": catalogue.labels,
        "origin": catalogue.origins,
    }
    if half:
        kept = np.flatnonzero(~set_aside(catalogue.digests))
        _keep(pixels, kept)
        columns = {key: np.asarray(values)[kept] for key, values in columns.items()}
        columns["sample_id"] = np.arange(len(kept))
    return Table.of(
        columns,
        shape=np.load(pixels, mmap_mode="r").shape[1:],
        classes=stated or catalogue.class_names,
        classes_from="stated" if stated else "data",
    )


def _keep(file: Path, rows: NDArray[np.int64]) -> None:
    """Cut an array file down to some rows. The old one stays readable while it is mapped."""
    whole = np.load(file, mmap_mode="r")
    file.unlink()
    part = np.lib.format.open_memmap(file, "w+", np.uint8, (len(rows), *whole.shape[1:]))
    np.take(whole, rows, axis=0, out=part, mode="clip")
    part.flush()
