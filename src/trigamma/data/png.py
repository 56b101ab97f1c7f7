"""Images inside Parquet, as `struct<bytes, path>`: the Hugging Face `datasets` convention."""

import zlib
from collections.abc import Iterable
from io import BytesIO

import numpy as np
import pyarrow as pa
from PIL import Image

from trigamma.data.dataset import Pixels

IMAGE = pa.struct([("bytes", pa.binary()), ("path", pa.string())])


def encode(image: Pixels) -> bytes:
    """One H × W × C image as a PNG."""
    buffer = BytesIO()
    picture = Image.fromarray(image[..., 0] if image.shape[2] == 1 else image)
    # Run lengths alone make photographs a quarter smaller than the quickest level, and as fast.
    picture.save(buffer, "PNG", compress_type=zlib.Z_RLE)
    return buffer.getvalue()


def to_column(images: Iterable[Pixels]) -> pa.Array:
    """A column of PNGs."""
    return pa.array([{"bytes": encode(image), "path": None} for image in images], IMAGE)


def from_column(column: pa.ChunkedArray) -> Pixels:
    """The pixels of a column that holds at least one PNG."""
    images = (Image.open(BytesIO(cell["bytes"])) for cell in column.to_pylist())
    return np.stack([np.atleast_3d(np.asarray(image)) for image in images])
