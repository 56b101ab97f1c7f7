"""Labels as a data set gives them: values, lists of values, or a flag for each class."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from trigamma.data import limits
from trigamma.errors import InputError

SWITCHES = {"true": 1, "false": 0, "yes": 1, "no": 0, "是": 1, "否": 0}


@dataclass(frozen=True)
class GivenLabels:
    """Labels in the data's own terms."""

    names: list[str]
    codes: NDArray[Any]
    """N positions in `names`, or N × len(names) booleans."""
    kind: Literal["values", "folders", "indexed", "columns", "positions"] = "values"
    """`indexed` data numbers its own names. `columns` are named flags, `positions` unnamed."""

    @cached_property
    def used(self) -> list[int]:
        """The positions of the names that must find an output."""
        return np.unique(self.codes).tolist() if self.codes.ndim == 1 else [*range(len(self.names))]

    @property
    def ordered(self) -> bool:
        """Whether the data itself puts its names in an order."""
        return self.kind in ("indexed", "columns")

    @property
    def numbers(self) -> dict[int, int] | None:
        """The number that each name in use spells, or None unless they all spell one."""
        found = {i: n for i in self.used if (n := whole_number(self.names[i])) is not None}
        return found if len(found) == len(self.used) else None

    def bearers(self, position: int) -> NDArray[np.bool_]:
        """Which images have the label at this position of `names`."""
        return self.codes[:, position] if self.codes.ndim == 2 else self.codes == position


def whole_number(text: str) -> int | None:
    """The number in '7', '007', a spreadsheet's '7.0' or numpy.savetxt's '7.00e+00'."""
    if not re.fullmatch(r"[+-]?\d{1,15}(\.0*|(\.\d*)?[eE][+-]\d\d?)?", text.strip()):
        return None
    return int(number) if (number := float(text)).is_integer() else None


def from_values(
    values: Sequence[Any],
    origins: Sequence[str],
    names: list[str] | None = None,
    *,
    multilabel: bool = False,
    separator: str | None = None,
) -> GivenLabels:
    """Labels from a value or a list for each image. With `names`, values are positions in it."""
    if multilabel:
        values = [_split(value, separator) if isinstance(value, str) else value for value in values]
    listed = any(isinstance(value, list) for value in values)
    rows = [value if isinstance(value, list) else [value] for value in values]
    texts = [[_text(v, origin) for v in row] for row, origin in zip(rows, origins, strict=True)]
    found = sorted({text for row in texts for text in row})
    limits.enforce(len(found), limits.CLASSES, "different labels", "is this the label column?")
    widths = {len(row) for row in texts}
    if not names and len(widths) == 1 and max(widths) > 1 and _are_flags(found):
        return from_flags(texts, origins)
    positions = {text: _position(text, names) if names else i for i, text in enumerate(found)}
    kind: Literal["indexed", "values"] = "indexed" if names else "values"
    if not listed or widths == {1}:
        codes = np.array([positions[row[0]] for row in texts], np.int64)
        return GivenLabels(names or found, codes, kind)
    flags = no_flags(len(texts), len(names or found))
    for image, row in enumerate(texts):
        flags[image, [positions[text] for text in row]] = True
    return GivenLabels(names or found, flags, kind)


def from_flags(
    rows: Sequence[Sequence[Any]], origins: Sequence[str], columns: list[str] | None = None
) -> GivenLabels:
    """Labels from one 0 or 1 for each image and class."""
    names = columns or [str(i) for i in range(len(rows[0]))]
    meanings = {value: _flag(str(value)) for value in {value for row in rows for value in row}}
    flags = no_flags(len(rows), len(names))
    for image, row in enumerate(rows):
        meant = [meanings[value] for value in row]
        if None in meant:
            column = meant.index(None)
            raise InputError(
                f"{origins[image]} has {row[column]!r} for the class {names[column]!r}; write 0 "
                "or 1, or set `label_column` to what holds the labels"
            )
        flags[image] = meant
    return GivenLabels(names, flags, "columns" if columns else "positions")


def no_flags(images: int, classes: int) -> NDArray[np.bool_]:
    """A row of False for each image, unless that would not fit in memory."""
    limits.enforce(images * classes, limits.IN_MEMORY_BYTES, "label flags", "use fewer images")
    return np.zeros((images, classes), bool)


def _flag(text: str) -> int | None:
    number = SWITCHES.get(text.lower(), whole_number(text))
    return number if number in (0, 1) else None


def _are_flags(texts: list[str]) -> bool:
    return all(_flag(text) is not None for text in texts)


def _split(text: str, separator: str | None) -> list[str]:
    # pandas writes a list as Python prints it.
    text = text.removeprefix("[").removesuffix("]")
    usual = r"[,;|，；、]" if re.search(r"[^\d\s]", text) else r"\s"
    parts = re.split(re.escape(separator) if separator else usual, text)
    return [name for part in parts if (name := part.strip().strip("'\""))]


def _text(value: Any, origin: str) -> str:
    if isinstance(value, bytes):
        value = value.decode(errors="backslashreplace")
    if value is None or value == "" or value != value:
        raise InputError(f"{origin} has no label; give it one, or remove it")
    if isinstance(value, float) and not value.is_integer():
        raise InputError(f"{origin} has the label {value}, which is no class; give whole numbers")
    return str(int(value)) if isinstance(value, bool | float) else str(value).strip()


def _position(text: str, names: list[str]) -> int:
    number = whole_number(text)
    if number is None or not 0 <= number < len(names):
        raise InputError(
            f"the label {text} is none of its {len(names)} classes (-1 marks a split whose "
            "labels are withheld); use a labelled split"
        )
    return number
