"""From labels as a data set gives them to a model's outputs."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from trigamma.config.columns import fold, quote
from trigamma.data import limits
from trigamma.data.dataset import Labels
from trigamma.data.spec import InputSpec
from trigamma.errors import InputError

SET_CLASSES = "list `data.classes` in the order of the model's outputs"
EITHER_WAY = "beside its path, set `labels: names` or `labels: indices`"
SWITCHES = {"true": 1, "false": 0, "yes": 1, "no": 0, "是": 1, "否": 0}


@dataclass(frozen=True)
class GivenLabels:
    """Labels in the data's own terms."""

    names: list[str]
    codes: NDArray[Any]
    """N positions in `names`, or N × len(names) booleans."""
    kind: Literal["values", "folders", "indexed", "columns", "positions"] = "values"
    """`indexed` data numbers its own names. `columns` are named flags, `positions` unnamed."""

    @property
    def used(self) -> list[int]:
        """The positions of the names that must find an output."""
        return np.unique(self.codes).tolist() if self.codes.ndim == 1 else [*range(len(self.names))]


@dataclass(frozen=True)
class Mapped:
    """Labels as indices of the model's outputs. The names are as in `Catalogue`."""

    labels: Labels
    inferred_classes: list[str] | None
    class_names: list[str] | None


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
    flags = _no_flags(len(texts), len(names or found))
    for image, row in enumerate(texts):
        flags[image, [positions[text] for text in row]] = True
    return GivenLabels(names or found, flags, kind)


def from_flags(
    rows: Sequence[Sequence[Any]], origins: Sequence[str], columns: list[str] | None = None
) -> GivenLabels:
    """Labels from one 0 or 1 for each image and class."""
    names = columns or [str(i) for i in range(len(rows[0]))]
    meanings = {value: _flag(str(value)) for value in {value for row in rows for value in row}}
    flags = _no_flags(len(rows), len(names))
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


def _no_flags(images: int, classes: int) -> NDArray[np.bool_]:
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


def map_labels(
    given: GivenLabels, spec: InputSpec, origins: Sequence[str], way: str | None = None
) -> Mapped:
    """Give each label its output. `way` is the source's `labels` setting."""
    flagged = given.kind == "positions" or (given.kind == "columns" and spec.multilabel)
    if flagged and spec.classes and len(given.names) != len(spec.classes):
        raise InputError(
            f"it has {len(given.names)} label columns ({quote(given.names)}) for "
            f"{len(spec.classes)} classes; give one for each, and name them in `label_column`"
        )
    if given.codes.ndim == 2 and not spec.multilabel:
        given = replace(given, codes=_only_label(given.codes, origins))
    outputs, names = _outputs(given, spec.classes, way, origins)
    if given.codes.ndim == 1 and not spec.multilabel:
        table = np.array([outputs.get(i, -1) for i in range(len(given.names))], np.int64)
        labels = table[given.codes]
    else:
        width = len(spec.classes or names or ()) or max(outputs.values(), default=0) + 1
        labels = _no_flags(len(given.codes), width)
        for i, output in outputs.items():
            labels[:, output] |= given.codes[:, i] if given.codes.ndim == 2 else given.codes == i
    inferred = names if not spec.classes and given.kind != "indexed" else None
    return Mapped(labels, inferred, names)


def _only_label(flags: NDArray[np.bool_], origins: Sequence[str]) -> NDArray[np.int64]:
    counts = flags.sum(axis=1)
    if (odd := np.flatnonzero(counts != 1)).size:
        raise InputError(
            f"{origins[odd[0]]} has {counts[odd[0]]} labels; give it one, "
            "or set `model.task: multilabel`"
        )
    return flags.argmax(axis=1)


def _outputs(
    given: GivenLabels, classes: list[list[str]] | None, way: str | None, origins: Sequence[str]
) -> tuple[dict[int, int], list[str] | None]:
    """The output of each name in use, and the name of each output where the data shows it."""
    used = {i: given.names[i] for i in given.used}
    numbers = {i: n for i, name in used.items() if (n := whole_number(name)) is not None}
    numeric = len(numbers) == len(used)
    own_order = {i: i for i in used}
    ordered = given.kind in ("indexed", "columns")

    if given.kind == "positions":
        return own_order, None
    if ordered and way == "indices":
        return _in_range(own_order, classes), given.names
    if way == "indices" and not numeric:
        raise InputError(f"its labels {quote(used.values())} are no indices; remove `labels`")
    if not classes:
        if ordered and numeric and numbers != own_order:
            if way is None:
                raise InputError(
                    f"its classes are numbered in the order {quote(given.names)}; {EITHER_WAY}"
                )
            return _in_range(numbers, None), None
        if ordered:
            return own_order, given.names
        if numeric:
            return _in_range(numbers, None), None
        if numbers:
            words = [name for i, name in used.items() if i not in numbers]
            raise InputError(
                f"its labels mix numbers with {quote(words)}; mend them or {SET_CLASSES}"
            )
        _check_order(given.names)
        return own_order, given.names

    candidates = _candidates(used, classes)
    named = {i: found[0] for i, found in candidates.items() if len(found) == 1}
    all_named = len(named) == len(used)
    if numeric and not ordered and way != "names":
        if way == "indices" or not all_named:
            return _in_range(numbers, classes), None
        fits = all(0 <= number < len(classes) for number in numbers.values())
        if fits and named != numbers and given.kind != "folders":
            raise InputError(f"its labels are both names and indices of the classes; {EITHER_WAY}")
    if all_named:
        return named, [aliases[0] for aliases in classes]
    agree = all(not found or i in found for i, found in candidates.items())
    if given.kind == "indexed" and way is None and agree and len(given.names) == len(classes):
        if numeric and numbers != own_order:
            raise InputError(
                f"its classes are numbered in the order {quote(given.names)}; {EITHER_WAY}"
            )
        return own_order, given.names
    if numeric and ordered and not any(candidates.values()):
        return _in_range(numbers, classes), None
    raise _unmatched(given, candidates, classes, origins)


def _in_range(outputs: dict[int, int], classes: list[list[str]] | None) -> dict[int, int]:
    count = len(classes) if classes else limits.CLASSES
    if wrong := [number for number in outputs.values() if not 0 <= number < count]:
        raise InputError(
            f"the label {wrong[0]} is not an index from 0 to {count - 1}; count classes from 0, "
            f"or {SET_CLASSES}, written as the labels are"
        )
    return outputs


def _check_order(names: list[str]) -> None:
    """Sorted order stands for the model's order only where every way of sorting agrees."""

    def natural(name: str) -> list[Any]:
        parts = re.split(r"(\d+)", name.casefold())
        return [int(part) if i % 2 else part for i, part in enumerate(parts)]

    spellings = defaultdict(list)
    for name in names:
        if re.search(r"^[\d\s.,+-]+$|[\x00-\x1f]", name):
            raise InputError(f"{name!r} is no index and no plain name; mend it, or {SET_CLASSES}")
        spellings[fold(name)].append(name)
    for same in spellings.values():
        if len(same) > 1:
            raise InputError(f"{quote(same)} may be one class; spell it one way, or {SET_CLASSES}")
    for other in (sorted(names, key=str.casefold), sorted(names, key=natural)):
        for first, second in zip(names, other, strict=True):
            if first != second:
                raise InputError(
                    f"whether {first!r} or {second!r} comes first depends on how names are "
                    f"sorted; {SET_CLASSES}"
                )


def _candidates(used: dict[int, str], classes: list[list[str]]) -> dict[int, list[int]]:
    """For each name, the outputs that show exactly it, or else those that go by it."""

    def key(name: str) -> str | int:
        number = whole_number(name)
        return fold(name) if number is None else number

    shown, known = defaultdict(list), defaultdict(list)
    for output, aliases in enumerate(classes):
        shown[aliases[0]].append(output)
        for alias in {key(alias) for alias in aliases}:
            known[alias].append(output)
    return {i: shown[name] or known[key(name)] for i, name in used.items()}


def _unmatched(
    given: GivenLabels,
    candidates: dict[int, list[int]],
    classes: list[list[str]],
    origins: Sequence[str],
) -> InputError:
    unknown = [i for i, found in candidates.items() if not found]
    if not unknown:
        i, found = next((i, found) for i, found in candidates.items() if len(found) > 1)
        rivals = " and ".join(f"{output} ({quote(classes[output], 4)})" for output in found)
        return InputError(
            f"the label {given.names[i]!r} fits the outputs {rivals}; use a name that only one has"
        )
    bears = given.codes[:, unknown[0]] if given.codes.ndim == 2 else given.codes == unknown[0]
    mend = f"rename the labels, or {SET_CLASSES}"
    if given.kind in ("indexed", "columns"):
        mend += ", or set `labels: indices` if the data's own order is the model's"
    elif given.codes.ndim == 2:
        mend += ", or set the `label_separator`"
    return InputError(
        f"no output is called {quote([given.names[i] for i in unknown])} (see "
        f"{origins[int(bears.argmax())]}). The classes are "
        f"{quote([aliases[0] for aliases in classes])}; {mend}"
    )
