"""Decoding a listing into one `.npy` file, a few images at a time."""

import hashlib
import math
import multiprocessing
import shutil
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
from PIL import Image

from trigamma.data import limits
from trigamma.data.dataset import Pixels, Shape
from trigamma.data.images import Stored, UnreadableError, decode
from trigamma.data.listing import Listing
from trigamma.data.spec import InputSpec
from trigamma.errors import InputError, naming

CHUNK_IMAGES = 128
CHUNK_BYTES = 4 * 2**20
FAULTS_SHOWN = 20


class ColourFoundError(Exception):
    """A data set that began with a grey image is not all grey."""


@dataclass(frozen=True)
class Chunk:
    """Consecutive images, and the place in the file where their pixels go."""

    images: list[Stored]
    origins: list[str]
    spec: InputSpec
    shape: Shape
    target: Path
    offset: int


Written = tuple[list[str], list[str]]
"""The digests of the images that were read, and the faults of the others."""


def store(
    listing: Listing, spec: InputSpec, target: Path, workers: int, progress: Callable[[int], object]
) -> list[str]:
    """Write the images of a listing, and return the digest of each."""
    reported = 0

    def reach(done: int) -> None:
        nonlocal reported
        if done > reported:
            progress(done - reported)
            reported = done

    try:
        return _store(listing, spec, target, workers, reach)
    except ColourFoundError:
        # Starting again is rare, and spares every other data set a pass over its headers.
        return _store(listing, spec.model_copy(update={"channels": 3}), target, workers, reach)


def _store(
    listing: Listing, spec: InputSpec, target: Path, workers: int, reach: Callable[[int], None]
) -> list[str]:
    count = len(listing.origins)
    shape = _first_shape(listing, spec)
    size = math.prod(shape)
    start = _begin_file(target, (count, *shape))
    step = max(1, min(CHUNK_IMAGES, CHUNK_BYTES // size))
    images = iter(listing.images(range(count)))
    chunks = (
        Chunk(
            list(islice(images, step)),
            listing.origins[row : row + step],
            spec,
            shape,
            target,
            start + row * size,
        )
        for row in range(0, count, step)
    )
    digests: list[str] = []
    faults: list[str] = []
    with closing(_in_order(chunks, min(workers, math.ceil(count / step)))) as results:
        for read, failed in results:
            digests += read
            faults += failed
            reach(len(digests))
            if len(faults) >= FAULTS_SHOWN:
                break
    if faults:
        raise _unreadable(faults)
    return digests


def _unreadable(faults: list[str]) -> InputError:
    which = f"these are the first {FAULTS_SHOWN}" if len(faults) >= FAULTS_SHOWN else "these"
    lines = "".join(f"\n  {fault}" for fault in faults[:FAULTS_SHOWN])
    return InputError(
        f"some images cannot be read; replace, convert or remove them ({which}):{lines}"
    )


def decode_named(stored: Stored, origin: str, spec: InputSpec) -> Pixels:
    """Decode an image, naming it in any error."""
    with naming(origin):
        return decode(stored, spec)


def check_size(image: Pixels, origin: str, shape: tuple[int, ...]) -> None:
    """Refuse an image whose size is not that of the first."""
    if image.shape[:2] != shape[:2]:
        raise InputError(
            f"{origin} is {image.shape[0]} × {image.shape[1]} pixels and the first image is "
            f"{shape[0]} × {shape[1]}; set `model.input_size` to the size that the model takes"
        )


def _first_shape(listing: Listing, spec: InputSpec) -> Shape:
    faults = []
    origins = listing.origins[:FAULTS_SHOWN]
    for stored, origin in zip(listing.images(range(len(origins))), origins, strict=True):
        try:
            height, width, channels = decode_named(stored, origin, spec).shape
            return height, width, channels
        except UnreadableError as error:
            faults.append(str(error))
    raise _unreadable(faults)


def _begin_file(target: Path, shape: tuple[int, ...]) -> int:
    """Write the header, and return where the pixels start."""
    size, mend = math.prod(shape), "use fewer images, or a smaller `model.input_size`"
    limits.enforce(size, limits.UNPACKED_BYTES, "bytes of pixels", mend)
    with target.open("wb") as file:
        if size > (free := shutil.disk_usage(target).free):
            raise InputError(
                f"its pixels take {size:,} bytes and {target.parent} has {free:,}; {mend}"
            )
        header = {"descr": "|u1", "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(file, header)
        return file.tell()


def _write(chunk: Chunk) -> Written:
    # Plain writes, since the pages of a memory map would count towards the job's memory.
    digests, faults = [], []
    # Otherwise Pillow frees each photograph's memory, and faulting it in again takes a quarter.
    Image.core.set_blocks_max(8)
    with chunk.target.open("r+b", buffering=2**18) as file:
        file.seek(chunk.offset)
        for stored, origin in zip(chunk.images, chunk.origins, strict=True):
            try:
                image = decode_named(stored, origin, chunk.spec)
            except UnreadableError as error:
                faults.append(str(error))
                continue
            check_size(image, origin, chunk.shape)
            if image.shape[2] > chunk.shape[2]:
                raise ColourFoundError
            pixels = (image if image.shape == chunk.shape else image.repeat(3, axis=2)).tobytes()
            file.write(pixels)
            digests.append(hashlib.sha256(pixels).hexdigest())
    return digests, faults


def _in_order(chunks: Iterable[Chunk], workers: int) -> Generator[Written, None, None]:
    if workers <= 1:
        yield from map(_write, chunks)
        return
    # Executor.map would take in every chunk at once.
    waiting: deque[Future[Written]] = deque()
    # Small images hold the GIL, so threads would not do. A spawned process runs the job again.
    with ProcessPoolExecutor(workers, multiprocessing.get_context("fork")) as pool:
        for chunk in chunks:
            waiting.append(pool.submit(_write, chunk))
            if len(waiting) > 3 * workers:
                yield waiting.popleft().result()
        yield from (future.result() for future in waiting)
