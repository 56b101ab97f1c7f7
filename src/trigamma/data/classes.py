"""Matching a data set's labels to a model's outputs. docs/data.md tabulates the rules."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from trigamma.config.columns import fold, quote
from trigamma.data import limits
from trigamma.data.dataset import Labels
from trigamma.data.labels import GivenLabels, no_flags, whole_number
from trigamma.data.spec import InputSpec
from trigamma.errors import InputError

SET_CLASSES = "list `data.classes` in the order of the model's outputs"
EITHER_WAY = "beside its path, set `labels: names` or `labels: indices`"

Outputs = dict[int, int]
"""For the position of each name that is in use, the index of its output."""


class Mapped(NamedTuple):
    """Labels as indices of the model's outputs. `class_names` is as in `Catalogue`."""

    labels: Labels
    class_names: list[str] | None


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
    if way == "indices" and not given.ordered and given.numbers is None:
        used = [given.names[i] for i in given.used]
        raise InputError(f"its labels {quote(used)} are no indices; remove `labels`")
    if given.kind == "positions":
        outputs, names = _own_order(given), None
    elif spec.classes:
        outputs, names = _with_classes(given, spec.classes, way, origins), None
    else:
        outputs, names = _without_classes(given, way)
    if not spec.multilabel:
        table = np.array([outputs.get(i, -1) for i in range(len(given.names))], np.int64)
        return Mapped(table[given.codes], names)
    width = len(spec.classes or names or ()) or max(outputs.values(), default=0) + 1
    labels = no_flags(len(given.codes), width)
    for i, output in outputs.items():
        labels[:, output] |= given.bearers(i)
    return Mapped(labels, names)


def _without_classes(given: GivenLabels, way: str | None) -> tuple[Outputs, list[str] | None]:
    """The data alone decides. Where its own order is taken, its names become the classes'."""
    numbers, own_order = given.numbers, _own_order(given)
    if given.ordered:
        if way == "indices" or numbers in (None, own_order):
            return _in_range(own_order, None), given.names
        if way is None:
            raise _numbered_otherwise(given)
    if numbers is not None:
        return _in_range(numbers, None), None
    words = [given.names[i] for i in given.used if whole_number(given.names[i]) is None]
    if len(words) < len(given.used):
        raise InputError(f"its labels mix numbers with {quote(words)}; mend them or {SET_CLASSES}")
    _check_order(given.names)
    return own_order, given.names


def _with_classes(
    given: GivenLabels, classes: list[list[str]], way: str | None, origins: Sequence[str]
) -> Outputs:
    """By name where every label names one output, and otherwise by number or by position."""
    numbers, own_order = given.numbers, _own_order(given)
    if given.ordered and way == "indices":
        return _in_range(own_order, classes)
    candidates = _candidates({i: given.names[i] for i in given.used}, classes)
    named = {i: found[0] for i, found in candidates.items() if len(found) == 1}
    all_named = len(named) == len(candidates)
    if numbers is not None and not given.ordered and way != "names":
        if way == "indices" or not all_named:
            return _in_range(numbers, classes)
        fits = all(0 <= number < len(classes) for number in numbers.values())
        if fits and named != numbers and given.kind != "folders":
            raise InputError(f"its labels are both names and indices of the classes; {EITHER_WAY}")
    if all_named:
        return named
    agree = all(not found or i in found for i, found in candidates.items())
    if given.kind == "indexed" and way is None and agree and len(given.names) == len(classes):
        if numbers not in (None, own_order):
            raise _numbered_otherwise(given)
        return own_order
    if numbers is not None and given.ordered and not any(candidates.values()):
        return _in_range(numbers, classes)
    raise _unmatched(given, candidates, classes, origins)


def _own_order(given: GivenLabels) -> Outputs:
    return {i: i for i in given.used}


def _numbered_otherwise(given: GivenLabels) -> InputError:
    return InputError(f"its classes are numbered in the order {quote(given.names)}; {EITHER_WAY}")


def _only_label(flags: NDArray[np.bool_], origins: Sequence[str]) -> NDArray[np.int64]:
    counts = flags.sum(axis=1)
    if (odd := np.flatnonzero(counts != 1)).size:
        raise InputError(
            f"{origins[odd[0]]} has {counts[odd[0]]} labels; give it one, "
            "or set `model.task: multilabel`"
        )
    return flags.argmax(axis=1)


def _in_range(outputs: Outputs, classes: list[list[str]] | None) -> Outputs:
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
    mend = f"rename the labels, or {SET_CLASSES}"
    if given.ordered:
        mend += ", or set `labels: indices` if the data's own order is the model's"
    elif given.codes.ndim == 2:
        mend += ", or set the `label_separator`"
    return InputError(
        f"no output is called {quote([given.names[i] for i in unknown])} (see "
        f"{origins[int(given.bearers(unknown[0]).argmax())]}). The classes are "
        f"{quote([aliases[0] for aliases in classes])}; {mend}"
    )
