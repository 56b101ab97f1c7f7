"""IDX, the format of MNIST: two zero bytes, a type, a count of axes, their lengths, the values."""

import gzip
import struct
from pathlib import Path
from typing import IO, cast

import numpy as np

from trigamma.config.data import DataSource
from trigamma.data.forms.arrays import StoredArray, list_arrays
from trigamma.data.listing import Listing
from trigamma.errors import InputError

TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}
GZIP = b"\x1f\x8b"


def list_idx(source: DataSource, multilabel: bool) -> Listing:
    """A file of images and a file of labels, either of which may be gzipped."""
    assert source.label_file
    images, labels = _header(source.path, "images"), _header(source.label_file, "labels")
    return list_arrays(images, labels, multilabel)


def _header(path: Path, name: str) -> StoredArray:
    with path.open("rb") as raw:
        packed = raw.read(2) == GZIP

    def stream() -> IO[bytes]:
        return cast(IO[bytes], gzip.open(path) if packed else path.open("rb"))

    with stream() as file:
        zero, code, axes = struct.unpack(">HBB", file.read(4))
        if zero or code not in TYPES:
            raise InputError(f"{path.name} is not an IDX file; name the data set's own {name} file")
        shape = struct.unpack(f">{axes}I", file.read(4 * axes))
        return StoredArray(name, shape, np.dtype(TYPES[code]), stream, file.tell())
