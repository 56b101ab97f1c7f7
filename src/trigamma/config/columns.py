"""Finding the images, the labels and the split among the named columns of a table."""

import re
import unicodedata
from collections.abc import Collection, Sequence

from trigamma.errors import InputError

IMAGE_NAMES = (
    *("image", "images", "img", "x", "path", "file", "filename", "filepath", "imagepath"),
    *("imgpath", "imagefile", "imagename", "imageid", "路径", "文件", "文件名", "文件路径"),
    *("图片", "图像", "图片路径", "图像路径", "图片名称"),
)
LABEL_NAMES = (
    *("label", "labels", "y", "class", "classes", "category", "target", "targets", "tags"),
    *("classname", "classid", "labelname", "labelid", "标签", "类别", "分类"),
)
SPLIT_NAMES = ("split", "subset", "划分")
SPLITS = frozenset({"train", "training", "test", "testing", "val", "valid", "validation", "dev"})


def fold(name: str) -> str:
    """A name without its letter case, spaces, hyphens and underscores."""
    return re.sub(r"[\s_-]+", "", unicodedata.normalize("NFKC", name).casefold())


def quote(names: Collection[str], most: int = 8) -> str:
    """The first few names, for a message."""
    shown = ", ".join(repr(name[:80]) for name in list(names)[:most])
    return shown + (f" and {len(names) - most:,} more" if len(names) > most else "")


def matching(columns: Sequence[str], names: Collection[str]) -> list[int]:
    """The positions of the columns that go by one of the names."""
    folded = {fold(name) for name in names}
    return [i for i, column in enumerate(columns) if fold(column) in folded]


def find_column(columns: Sequence[str], given: str | None, usual: Collection[str], key: str) -> int:
    """The position of the one column that the setting `key` names, or that has a usual name."""
    exact = [i for i, column in enumerate(columns) if column == given]
    found = exact or matching(columns, usual if given is None else [given])
    if len(found) == 1:
        return found[0]
    if found:
        rivals = quote([columns[i] for i in found])
        raise InputError(f"{rivals} could each be the `{key}`; set it to a name that only one has")
    missing = f"there is no {given!r}" if given else "no name is a usual one"
    raise InputError(f"{missing}; set `{key}` to one of {quote([c for c in columns if c], 20)}")


def choose_split(splits: Sequence[str] | None, wanted: str | None) -> list[int] | None:
    """The rows of the wanted split, or None for all. Splits are never mixed unasked."""
    if wanted == "all" or (splits is None and wanted is None):
        return None
    if splits is None:
        raise InputError("it names no splits; remove `split`")
    folded = {name: fold(name) for name in sorted(set(splits))}
    if wanted is None:
        if len(set(folded.values())) > 1:
            raise InputError(f"it holds the splits {quote(folded)}; set `split` to one, or to all")
        return None
    chosen = {name for name in folded if folded[name] == fold(wanted)}
    if not chosen:
        raise InputError(f"it has no split {wanted!r}; set `split` to one of {quote(folded)}")
    return [row for row, name in enumerate(splits) if name in chosen]
