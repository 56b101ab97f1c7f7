"""NumPy's .npz archives."""

import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import numpy as np

from trigamma.config import columns
from trigamma.config.data import DataSource
from trigamma.data.forms.arrays import StoredArray, list_arrays
from trigamma.data.listing import Listing
from trigamma.errors import InputError


def list_npz(source: DataSource, multilabel: bool, labelled: bool = True) -> Listing:
    """The arrays `x` and `y`, or those of a split, such as `x_test` or `test_images`."""
    if isinstance(source.label_column, list):
        raise InputError("set `label_column` to the name of one array")
    with zipfile.ZipFile(source.path) as archive:
        names = [name.removesuffix(".npy") for name in archive.namelist() if name.endswith(".npy")]
    split = "" if source.image_column and source.label_column else _split(names, source.split)

    def find(given: str | None, usual: tuple[str, ...], key: str) -> StoredArray:
        usual = (*(name + split for name in usual), *(split + name for name in usual))
        return _header(source.path, names[columns.find_column(names, given, usual, key)])

    x = find(source.image_column, (*columns.IMAGE_NAMES, "data", "arr_0"), "image_column")
    if not labelled:
        return list_arrays(x, None, multilabel)
    y = find(source.label_column, (*columns.LABEL_NAMES, "arr_1"), "label_column")
    return list_arrays(x, y, multilabel, source.label_separator)


def _split(names: list[str], wanted: str | None) -> str:
    words = {word for name in names for word in re.split(r"[\W_]", name.lower())}
    splits = sorted(words & {*columns.SPLITS, wanted})
    chosen = columns.choose_split(splits or None, wanted)
    if chosen is None and len(splits) > 1:
        raise InputError(f"set `split` to one of {columns.quote(splits)}")
    return splits[chosen[0] if chosen else 0] if splits else ""


def _header(path: Path, name: str) -> StoredArray:
    @contextmanager
    def member() -> Iterator[IO[bytes]]:
        with zipfile.ZipFile(path) as archive, archive.open(f"{name}.npy") as file:
            yield file

    npy = np.lib.format
    with member() as file:
        first = npy.read_magic(file) == (1, 0)
        read_header = npy.read_array_header_1_0 if first else npy.read_array_header_2_0
        shape, fortran, dtype = read_header(file)
        if dtype.hasobject:
            raise InputError(
                f"{name} holds pickled objects, which could run code; save it as an array of "
                "numbers or of str, and images of mixed sizes as files"
            )
        return StoredArray(name, shape, dtype, member, file.tell(), fortran)
