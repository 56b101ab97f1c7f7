"""A table of image files and their labels."""

import os

from trigamma.config import columns
from trigamma.config.data import DataSource
from trigamma.config.manifest import Manifest, read_manifest
from trigamma.data.labels import GivenLabels, from_flags, from_values
from trigamma.data.listing import Listing
from trigamma.errors import InputError


def list_manifest(source: DataSource, multilabel: bool) -> Listing:
    """The images in the order of the rows."""
    table = read_manifest(source)
    if not table.rows:
        raise InputError("it has no rows under its header; list the images")
    origins = [f"row {number} ({cells[table.image_column]})" for number, cells in table.rows]
    files = table.files
    # A Path for each of 50,000 files would double the cost.
    if missing := [i for i, file in enumerate(files) if not os.path.isfile(file)]:  # noqa: PTH113
        raise InputError(
            f"{len(missing):,} of the {len(files):,} files that it lists do not exist, first "
            f"{origins[missing[0]]}; mend or delete the row, or set `image_folder` to where the "
            f"paths start (now {source.image_folder})"
        )
    labels = _labels(table, source, origins, multilabel)
    first_rows: dict[str, int] = {}
    for row, file in enumerate(files):
        first = first_rows.setdefault(file, row)
        if first != row and (labels.codes[first] != labels.codes[row]).any():
            raise InputError(
                f"{origins[first]} and {origins[row]} label one image differently; give it one row"
            )
    return Listing(origins, labels, lambda rows: (files[row] for row in rows))


def _labels(
    table: Manifest, source: DataSource, origins: list[str], multilabel: bool
) -> GivenLabels:
    header, given = table.header, source.label_column
    taken = [table.image_column, *columns.matching(header, columns.SPLIT_NAMES)]
    others = [i for i, name in enumerate(header) if name and i not in taken]
    named = given is not None or columns.matching(header, columns.LABEL_NAMES)
    if isinstance(given, list):
        flags = [columns.find_column(header, name, (), "label_column") for name in given]
    elif not named and len(others) > 1:
        flags = others
    else:
        column = columns.find_column(header, given, columns.LABEL_NAMES, "label_column")
        values = [cells[column] for _, cells in table.rows]
        return from_values(values, origins, multilabel=multilabel, separator=source.label_separator)
    rows = [[cells[i] for i in flags] for _, cells in table.rows]
    return from_flags(rows, origins, [header[i] for i in flags])
