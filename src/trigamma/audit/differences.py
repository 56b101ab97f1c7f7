"""Where two trees of plain data differ."""

import math
from collections.abc import Iterator
from typing import Any

ABSENT = "absent"

Difference = tuple[str, Any, Any]
"""The dotted key, and its value in each tree."""


def differences(first: Any, second: Any, key: str = "") -> Iterator[Difference]:
    """Floats that differ only by rounding count as equal."""
    if isinstance(first, list) and isinstance(second, list) and len(first) == len(second):
        first, second = dict(enumerate(first)), dict(enumerate(second))
    if isinstance(first, dict) and isinstance(second, dict):
        for name in first | second:
            inner = f"{key}.{name}".lstrip(".")
            yield from differences(first.get(name, ABSENT), second.get(name, ABSENT), inner)
    elif isinstance(first, float) and isinstance(second, float):
        if not math.isclose(first, second, rel_tol=1e-9, abs_tol=1e-12):
            yield key, first, second
    elif first != second:
        yield key, first, second
