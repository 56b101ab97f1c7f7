"""Bring one split to the model's input size, once."""

from pathlib import Path

import numpy as np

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
    spec = open_card(card).input
    if classes:
        spec = spec.model_copy(update={"classes": [[name] for name in classes]})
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
        classes=stated or catalogue.inferred_classes or catalogue.class_names,
        classes_from="stated" if stated else "sorted" if catalogue.inferred_classes else "data",
    )


def _keep(file: Path, rows: np.ndarray) -> None:
    whole = np.load(file, mmap_mode="r")
    file.unlink()
    part = np.lib.format.open_memmap(file, "w+", np.uint8, (len(rows), *whole.shape[1:]))
    np.take(whole, rows, 0, part, "clip")
    part.flush()
