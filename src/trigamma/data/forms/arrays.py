"""Images in one array on disk, of any usual layout and type, read a block at a time."""

import math
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from io import BytesIO
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from trigamma.data import limits
from trigamma.data.dataset import Pixels
from trigamma.data.labels import from_flags, from_values
from trigamma.data.listing import Listing, pick
from trigamma.errors import InputError

BLOCK_BYTES = 4 * 2**20
# Undoing a normalisation in floating point leaves errors below this size.
SLACK = 1e-3


@dataclass(frozen=True)
class StoredArray:
    """An array of which only the header has been read."""

    name: str
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    open: Callable[[], AbstractContextManager[IO[bytes]]]
    start: int
    """Where the values begin in the stream."""
    fortran: bool = False

    @property
    def size(self) -> int:
        """In bytes."""
        return math.prod(self.shape) * self.dtype.itemsize

    def whole(self) -> NDArray[Any]:
        """All of the values."""
        mend = "save fewer images, in C order (numpy.ascontiguousarray)"
        limits.enforce(self.size, limits.IN_MEMORY_BYTES, f"bytes in {self.name}", mend)
        with self.open() as file:
            file.seek(self.start)
            return self._next(file, self.shape[0])

    def blocks(self) -> Iterator[NDArray[Any]]:
        """The values, some rows at a time."""
        count = self.shape[0]
        step = max(1, BLOCK_BYTES * count // self.size)
        if self.fortran:
            yield from np.split(self.whole(), range(step, count, step))
            return
        with self.open() as file:
            file.seek(self.start)
            for row in range(0, count, step):
                yield self._next(file, min(step, count - row))

    def _next(self, file: IO[bytes], rows: int) -> NDArray[Any]:
        size = self.size // self.shape[0] * rows
        if len(content := file.read(size)) < size:
            raise InputError(f"{self.name} ends before its header says; copy the file again")
        values = np.frombuffer(content, self.dtype)
        return values.reshape((rows, *self.shape[1:]), order="F" if self.fortran else "C")


def list_arrays(
    x: StoredArray, y: StoredArray | None, multilabel: bool, separator: str | None = None
) -> Listing:
    """The images in the order of the first axis."""
    axes = _axes(x)
    count = x.shape[0]
    limits.enforce(count, limits.IMAGES, "images", "use a part of them")
    limits.enforce(x.size, limits.UNPACKED_BYTES, f"bytes in {x.name}", "use fewer images")
    height, width = (x.shape[axis] for axis in axes[1:3])
    limits.enforce(height * width, limits.IMAGE_PIXELS, "pixels an image", "scale them down")
    if y and (len(y.shape) not in (1, 2) or y.shape[0] != count or not y.size):
        raise InputError(
            f"{x.name} holds {count:,} images but {y.name} has the shape {y.shape}; "
            "give one label, or one row of labels, for each image"
        )
    origins = [f"{x.name}[{row}]" for row in range(count)]
    if y is None:
        labels = None
    elif (values := y.whole()).ndim == 2 and values.shape[1] > 1:
        labels = from_flags(values.tolist(), origins)
    else:
        flat = values.ravel().tolist()
        labels = from_values(flat, origins, multilabel=multilabel, separator=separator)
    scale = _scale(x)

    def images() -> Iterator[Pixels]:
        for block in x.blocks():
            yield from scale(_arranged(block, axes))

    return Listing(origins, labels, lambda rows: pick(images(), rows))


def as_pixels(array: NDArray[Any]) -> Pixels:
    """An array in memory, read as a stored one would be."""
    content = array.tobytes()
    x = StoredArray("the array of images", array.shape, array.dtype, lambda: BytesIO(content), 0)
    axes = _axes(x)
    return np.ascontiguousarray(_scale(x)(_arranged(array, axes)))


def _arranged(images: NDArray[Any], axes: tuple[int, ...]) -> NDArray[Any]:
    """As N × H × W × C. Grey images may come without an axis for their channel."""
    return images.reshape(*images.shape[:3], -1).transpose(axes)


def _axes(x: StoredArray) -> tuple[int, ...]:
    """The order of axes that gives N × H × W × C."""
    shape = x.shape
    if x.dtype.kind in "buif" and x.size > 0 and min(shape, default=0) > 0:
        if len(shape) == 3 or (len(shape) == 4 and shape[3] in (1, 3)):
            return 0, 1, 2, 3
        if len(shape) == 4 and shape[1] in (1, 3):
            return 0, 2, 3, 1
        if len(shape) == 4 and shape[3] == 4:
            return 0, 1, 2, 3
    raise InputError(
        f"{x.name} is {x.dtype} of shape {shape}; save the pixels as N × H × W, "
        "N × H × W × C or N × C × H × W, with 1 or 3 channels"
    )


def _scale(x: StoredArray) -> Callable[[NDArray[Any]], Pixels]:
    """How to bring the values to 8 bits. The whole array decides, never one image."""
    if x.dtype == np.uint8:
        return lambda block: block
    fractional = x.dtype.kind in "fb"
    low, high, whole = math.inf, -math.inf, True
    for block in x.blocks():
        if not np.isfinite(block).all():
            raise InputError(f"{x.name} holds NaN or infinity; save the original 8-bit pixels")
        low, high = min(low, float(block.min())), max(high, float(block.max()))
        if whole and x.dtype.kind == "f":
            whole = bool(np.abs(block - block.round()).max() <= SLACK)
        if low < -SLACK:
            break
    if low >= -SLACK:
        if fractional and high <= 1 + SLACK:
            return lambda block: (block * np.float32(255)).round().astype(np.uint8)
        if whole and high <= 255 + SLACK:
            return lambda block: (block + np.float32(0.5)).astype(np.uint8)
        if x.dtype.kind == "u" and x.dtype.itemsize == 2:
            return lambda block: (block >> 8).astype(np.uint8)
    raise InputError(
        f"{x.name} has values from {low:.4g} to {high:.4g}, which are neither pixels in [0, 1] "
        "nor whole levels from 0 to 255. If it is already normalised, save "
        "((x * std + mean) * 255).round().astype('uint8') instead, and give the normalisation as "
        "`model.mean` and `model.std`: attack budgets are measured on pixels. "
        "Otherwise scale and round it to uint8"
    )
