"""From a user's data set to 8-bit pixels on disk, with a catalogue of them."""

import struct
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from trigamma.config.data import DataSource
from trigamma.data import limits
from trigamma.data.classes import Mapped, map_labels
from trigamma.data.dataset import Dataset, Labels
from trigamma.data.forms.folder import list_folder
from trigamma.data.forms.idx import list_idx
from trigamma.data.forms.manifest import list_manifest
from trigamma.data.forms.npz import list_npz
from trigamma.data.forms.parquet import list_parquet
from trigamma.data.listing import Listing
from trigamma.data.spec import InputSpec
from trigamma.data.store import check_size, decode_named, store
from trigamma.errors import InputError, naming


@dataclass(frozen=True)
class Catalogue:
    """What is known of each image, in the order read."""

    labels: Labels
    digests: list[str]
    """SHA-256 of each image's stored H × W × C bytes."""
    origins: list[str]
    """The file or row that each image came from."""
    class_names: list[str] | None
    """The data's own name for each index, if it has names and the model's classes are unknown."""


def read_dataset(
    source: DataSource,
    spec: InputSpec,
    target: Path,
    *,
    workers: int = 1,
    progress: Callable[[int], object] = lambda _: None,
) -> Catalogue:
    """Write the images to `target` as an N × H × W × C uint8 `.npy` file.

    `progress` is told how many images were done since it was last called.
    """
    with naming(source.path), _explaining(source):
        listing = _list(source, spec)
        mapped = _map(listing, source, spec)
        digests = store(listing, spec, target, workers, progress)
    return Catalogue(mapped.labels, digests, listing.origins, mapped.class_names)


def sample_dataset(source: DataSource, spec: InputSpec, count: int) -> Dataset:
    """At most `count` images, spread evenly over the data set. No others are decoded."""
    with naming(source.path), _explaining(source):
        listing = _list(source, spec)
        labels = _map(listing, source, spec).labels
        rows = np.linspace(0, len(labels) - 1, min(count, len(labels))).astype(int).tolist()
        images = []
        for stored, row in zip(listing.images(rows), rows, strict=True):
            images.append(decode_named(stored, listing.origins[row], spec))
            check_size(images[-1], listing.origins[row], images[0].shape)
    return Dataset(np.stack(np.broadcast_arrays(*images)), labels[rows])


def _map(listing: Listing, source: DataSource, spec: InputSpec) -> Mapped:
    if listing.labels is None or not spec.labelled:
        return Mapped(np.full(len(listing.origins), -1), None)
    return map_labels(listing.labels, spec, listing.origins, source.labels)


def _list(source: DataSource, spec: InputSpec) -> Listing:
    match source.format:
        case "parquet":
            listing = list_parquet(source, spec.multilabel, spec.labelled)
        case "folder":
            listing = list_folder(source, spec.multilabel, spec.labelled)
        case "npz":
            listing = list_npz(source, spec.multilabel, spec.labelled)
        case "torchvision":
            # Importing torchvision takes seconds.
            from trigamma.data.forms.builtin import list_builtin

            listing = list_builtin(source, spec.multilabel)
        case "idx":
            listing = list_idx(source, spec.multilabel)
        case "csv" | "xlsx":
            listing = list_manifest(source, spec.multilabel)
    if not listing.origins:
        raise InputError("it holds no images; name class folders, a manifest or a file of images")
    limits.enforce(len(listing.origins), limits.IMAGES, "images", "use a part of them")
    return listing


@contextmanager
def _explaining(source: DataSource) -> Iterator[None]:
    """Turn what the format's libraries raise on a damaged file into an `InputError`."""
    try:
        yield
    except InputError:
        raise
    except (OSError, ValueError, EOFError, struct.error, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(
            f"reading it as {source.format} failed ({error}); "
            "check that it is complete, readable and in that format"
        ) from error
