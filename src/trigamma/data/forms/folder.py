"""A folder with one subfolder a class, or with Parquet shards."""

import os
from pathlib import Path

import numpy as np

from trigamma.config.columns import SPLITS, choose_split, quote
from trigamma.config.data import DataSource
from trigamma.config.manifest import IMAGE_SUFFIXES
from trigamma.data.forms.parquet import list_shards
from trigamma.data.labels import GivenLabels
from trigamma.data.listing import Listing
from trigamma.errors import InputError

# Any other file in a class folder is taken for an image, so that none is left out unnoticed.
STRAY_NAMES = ("thumbs.db", "desktop.ini", "icon\r", "readme", "license", "licence")
STRAY_SUFFIXES = (
    *(".txt", ".md", ".csv", ".tsv", ".xlsx", ".json", ".jsonl", ".xml", ".yaml", ".yml"),
    *(".html", ".log", ".db", ".ini", ".py", ".ipynb", ".sh", ".cache", ".xmp", ".aae", ".md5"),
    *(".parquet", ".lnk", ".url", ":zone.identifier"),
)
STRAY_FOLDERS = ("__MACOSX", "__pycache__", "@eaDir", "$RECYCLE.BIN")


def list_folder(source: DataSource, multilabel: bool, labelled: bool = True) -> Listing:
    """The images in the order of torchvision's ImageFolder. Unlabelled, they may lie anywhere."""
    folders, files = _walk(source.path)
    shards = [file for file in files if file.lower().endswith(".parquet")]
    if shards and (source.split or not any("/" in f and _is_image(f) for f in files)):
        return list_shards(source, shards, multilabel, labelled)
    if source.image_column or source.label_column or source.label_separator:
        raise InputError("class folders have no columns; keep only `path`, or name a manifest")
    root = source.path
    # One such name among others may be a class: `train` is a vehicle, too.
    splits = sum(name.lower() in SPLITS for name in folders)
    if source.split or splits > 1 or splits == len(folders) == 1:
        chosen = choose_split(folders, source.split)
        if chosen is None and len(folders) > 1:
            raise InputError(f"name one of the folders {quote(folders)} as the `split`")
        root /= folders[chosen[0] if chosen else 0]
        folders, files = _walk(root)
    if labelled and (loose := [file for file in files if "/" not in file and _is_image(file)]):
        raise InputError(
            f"no class folder holds {quote(loose, 3)}; move each image into one, "
            "or name a manifest that lists the images with their labels"
        )
    files = [file for file in files if ("/" in file or not labelled) and not _is_stray(file)]
    labels = None
    if labelled:
        positions = {name: i for i, name in enumerate(folders)}
        codes = np.array([positions[file.partition("/")[0]] for file in files], np.int64)
        labels = GivenLabels([_printable(name) for name in folders], codes, "folders")
    return Listing(
        [_printable(file) for file in files],
        labels,
        lambda rows: (f"{root}/{files[row]}" for row in rows),
    )


def _walk(root: Path) -> tuple[list[str], list[str]]:
    """The subfolders of `root`, and every file under it. As in digests, none that is hidden."""

    def fail(error: OSError) -> None:
        raise error

    found: dict[str, list[str]] = {}
    seen: dict[str, str] = {}
    for folder, inner, names in os.walk(root, onerror=fail, followlinks=True):
        if (other := seen.setdefault(os.path.realpath(folder), folder)) != folder:
            raise InputError(f"{folder} and {other} are the same folder; remove the link")
        inner[:] = sorted(n for n in inner if n[0] != "." and n not in STRAY_FOLDERS)
        prefix = "".join(f"{part}/" for part in Path(folder).relative_to(root).parts)
        found[prefix] = [prefix + name for name in sorted(names) if name[0] != "."]
    order = sorted(found, key=lambda prefix: (prefix.partition("/")[0], prefix[:-1]))
    folders = [prefix[:-1] for prefix in order if prefix.count("/") == 1]
    return folders, [file for prefix in order for file in found[prefix]]


def _is_image(file: str) -> bool:
    return file.lower().endswith(IMAGE_SUFFIXES)


def _is_stray(file: str) -> bool:
    name = file.rpartition("/")[2].lower()
    return name in STRAY_NAMES or name.endswith(STRAY_SUFFIXES)


def _printable(name: str) -> str:
    """A name from an archive made on Windows may not be valid text, which Parquet needs."""
    return name if name.isascii() else os.fsencode(name).decode(errors="backslashreplace")
